/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What completed jobs have taught about run times. Nothing here locks or does
 * I/O, and an estimate takes constant time.
 */
#pragma once

#include "src/common/base/store.h"
#include "src/common/learn/identity.h"
#include "src/common/model/cluster.h"

/* The stored form: its file in StateSaveLocation, its name and version. */
#define HT_HISTORY_FILE "hetero_history.json"
#define HT_HISTORY_FORMAT "hetero-history"
#define HT_HISTORY_VERSION 2

/* Past these limits, what was used longest ago is forgotten. */
#define HT_HISTORY_MAX_USERS 2048
#define HT_HISTORY_MAX_USER_KINDS 256
#define HT_HISTORY_MAX_KINDS 8192
#define HT_HISTORY_MAX_NODES 8192

typedef struct ht_history ht_history_t;

typedef enum {
	HT_SOURCE_NONE, /* no hint, no history and no time limit */
	HT_SOURCE_LIMIT,
	/* the limit, scaled by how this user's limits compare */
	HT_SOURCE_HABIT,
	HT_SOURCE_LEARNED,
	HT_SOURCE_HINT,
} ht_source_t;

/* All that an estimate may depend on. */
typedef struct {
	uint32_t uid;
	const char *kind;
	const char *gpu; /* as for ht_class_factor(); NULL for a CPU job */
	double hint; /* seconds at factor 1; 0 if none */
	double input; /* its input's size, in any unit; 0 if unknown */
	double limit; /* seconds; 0 if unlimited */
	uint32_t size; /* the CPUs that it asks for, or the GPUs of a GPU job */
	bool input_is_relative; /* 1 is the usual size, so it needs no history
				 */
	bool placed_by_size; /* its size may have decided its class */
} ht_subject_t;

/*
 * "c16:align" or "g2:train": a kind's run times on other numbers of CPUs, or
 * with GPUs, are unrelated. Version 1 stored no sizes, which read as 0.
 */
typedef struct {
	char text[HT_KIND_SIZE + sizeof("c4294967295:")];
} ht_kind_key_t;

typedef struct {
	double work; /* seconds at factor 1; above 0 */
	/* Its input over its kind's usual one; 0 if that is not known. */
	float relative_input;
	/* The deviation to expect of log(run time / estimate); 1 if unknown. */
	float spread;
	ht_source_t source;
	uint32_t samples;
	bool is_guess; /* it rests on too little to leave a node idle for */
	/*
	 * The classes on which history says that the job would hit its limit.
	 */
	ht_class_set_t overruns;
	/* The run time on class c is work / speed[c]; 0 where it cannot run. */
	float speed[HT_MAX_CLASSES];
	/* The deviation of log(speed); 0 unless the kind is noisy. */
	float doubt[HT_MAX_CLASSES];
} ht_estimate_t;

typedef struct {
	int node;
	double ratio; /* observed speed over the configured factor */
	uint32_t samples;
} ht_drift_t;

ht_history_t *ht_history_create(void);
void ht_history_destroy(ht_history_t *history);

ht_kind_key_t ht_kind_key(const char *kind, bool gpu, uint32_t size);

/* With a NULL history, the estimate comes from the hint or the limit. */
void ht_history_estimate(const ht_history_t *history,
			 const ht_cluster_t *cluster,
			 const ht_subject_t *subject, ht_estimate_t *estimate);

/* The mean work of its kind, whatever the input; 0 until two have run. */
double ht_history_usual_work(const ht_history_t *history,
			     const ht_subject_t *subject);

/* A job completed; "node" is its slowest node. */
void ht_history_observe(ht_history_t *history, const ht_cluster_t *cluster,
			const ht_subject_t *subject, int node, double seconds);

/* The job was submitted because one of the "earlier" kind had completed. */
void ht_history_observe_successor(ht_history_t *history,
				  const ht_kind_key_t *earlier,
				  const ht_subject_t *subject);

/*
 * The work, in seconds at factor 1, that follows such a job on its longest
 * path. "relative_input" is as in its estimate.
 */
double ht_history_tail(const ht_history_t *history, const ht_subject_t *subject,
		       double relative_input);

/* A job was killed at its time limit there. */
void ht_history_observe_timeout(ht_history_t *history,
				const ht_cluster_t *cluster,
				const ht_subject_t *subject, int node);

/* Lists every kind, in an array that the caller frees. The names are lent. */
size_t ht_history_kinds(const ht_history_t *history, ht_subject_t **kinds);

/* Fills in the drifted nodes, worst first, and gives how many it wrote. */
size_t ht_history_drift(const ht_history_t *history,
			const ht_cluster_t *cluster, ht_drift_t *drifts,
			size_t most);

/* The stored form, for store.h. Loading gives NULL if it is damaged. */
extern const ht_store_t ht_history_store; /* without a path */
json_object *ht_history_to_json(const ht_history_t *history);
ht_history_t *ht_history_from_json(const json_object *json, ht_error_t *error);

/* "none", "limit", "habit", "learned" or "hint". */
const char *ht_source_name(ht_source_t source);
