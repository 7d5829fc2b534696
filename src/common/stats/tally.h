/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Totals of jobs, workflows and node use: overall, and by partition, node
 * class, mode, user and size. It does no I/O, and its memory does not grow with
 * the number of jobs. doc/statistics.md defines each figure.
 */
#pragma once

#include "src/common/base/json.h"
#include "src/common/model/cluster.h"
#include "src/common/stats/record.h"

#define HT_STATS_FORMAT "hetero-stats"
#define HT_STATS_VERSION 1

typedef struct ht_tally ht_tally_t;

HT_NEVER_NULL ht_tally_t *ht_tally_create(void);
void ht_tally_free(ht_tally_t *tally);

/*
 * From now on, keeps this many users apart, and further ones together as
 * "(other)". With 0, the default, users are neither counted nor shown.
 */
void ht_tally_count_users(ht_tally_t *tally, size_t limit);

/* Takes H and the classes' sizes, and lists idle partitions and classes too. */
void ht_tally_cluster(ht_tally_t *tally, const ht_cluster_t *cluster);

/*
 * The group of jobs of that size, such as "cpu=2-8". The names sort by
 * strverscmp().
 */
const char *ht_size_name(double cpus, double gpus);

/* A record whose partition, class or mode is NULL is in no such group. */
void ht_tally_job(ht_tally_t *tally, const ht_job_record_t *job);
void ht_tally_workflow(ht_tally_t *tally, const ht_workflow_record_t *workflow);

/* In the rest, "mode" may be NULL. */

/*
 * The nodes' mean use over "seconds": busy[i] is the share, from 0 to 1, of
 * node i that jobs held, or NAN if it was down throughout.
 */
void ht_tally_usage(ht_tally_t *tally, const char *mode,
		    const ht_cluster_t *cluster, const double *busy,
		    double seconds);

/* Instead, where only a class's CPU time is known, and not each node's. */
void ht_tally_class_usage(ht_tally_t *tally, const char *class_name,
			  double factor, double busy_cpu_seconds,
			  double available_cpu_seconds);

void ht_tally_decisions(ht_tally_t *tally, const char *mode,
			const char *decision, uint64_t count);
void ht_tally_lock_time(ht_tally_t *tally, const char *mode, double seconds);

/* What "shetero stats --json" prints. */
json_object *ht_tally_json(const ht_tally_t *tally);

/* Prometheus's text format, which the caller frees; NULL if memory ran out. */
char *ht_tally_metrics(const ht_tally_t *tally, const char *mode, double now);

/* The whole tally, for a state file. Decoding gives NULL and the reason. */
json_object *ht_tally_encode(const ht_tally_t *tally);
ht_tally_t *ht_tally_decode(const json_object *json, ht_error_t *error);
