/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The generations of a site's CPUs, or its GPU types, and their factors by a
 * history.
 */
#pragma once

#include "src/shetero/advise/speed_fit.h"
#include "src/shetero/formats/config/conf.h"
#include "src/shetero/formats/history/trace.h"

#define NO_KIND UINT32_MAX
/* The intervals hold the truth 95 times in 100. */
#define STANDARD_ERRORS 1.96

typedef enum {
	FACTOR_UNKNOWN, /* it counts as 1 */
	FACTOR_STATED, /* by slurm.conf; the history cannot tell */
	FACTOR_FOUND,
} factor_source_t;

typedef struct {
	char *name; /* "n[1-8],m[1-4]", or "gpu:a100" */
	uint32_t example; /* a node */
	size_t units; /* nodes, or GPUs */
	size_t runs; /* that were compared */
	double stated; /* 0 if slurm.conf states none */
	factor_source_t source;
	double factor;
	double error; /* of its logarithm, against the reference's */
} generation_t;

typedef struct {
	bool of_gpus;
	generation_t *items;
	size_t count;
	size_t reference;
	uint32_t *of_node; /* for CPUs */
	size_t jobs; /* of the trace, that use this sort of hardware */
	/*
	 * Where users chose the nodes, their jobs there were of another size.
	 */
	bool choices_mislead;
	speed_fit_t fit;
	uint32_t *kind_of_job; /* the fit's; NO_KIND if it has none */
	uint32_t *job_of_kind; /* the first */
} generations_t;

/* By node, the index of its NodeName line. The caller frees it. */
size_t *generations_node_lines(const conf_t *conf, const ht_cluster_t *cluster);

/* These end the program if there are too many. */
generations_t generations_of_cpus(const trace_t *trace, const conf_t *conf);
generations_t generations_of_gpus(const trace_t *trace);
void generations_free(generations_t *generations);

/* The index of the GPU type. It must be one of the cluster's. */
size_t generations_find_type(const generations_t *gpus, const char *type);
/* Its generation on the node of that index; -1 if that is not known. */
int generations_of_run(const generations_t *generations,
		       const ht_cluster_t *cluster,
		       const trace_record_t *record, uint32_t index);
/* Whether shetero calibrate should measure it. */
bool generation_needs_calibrating(const generations_t *generations,
				  size_t index);
