/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of "shetero calibrate", its targets and their results. */
#pragma once

#include "src/shetero/slurm/site.h"

#define CALIBRATE_MAX_RUNS 100
typedef struct {
	char **command; /* NULL: the built-in benchmark */
	unsigned runs;
	bool self_timed;
	bool gres;
	bool shared;
	const char *nodelist;
	const char *partition;
	const char *reference;
	unsigned parallel;
	unsigned minutes;
	unsigned wait_seconds;
	double tolerance;
	const char **srun_options;
	size_t srun_option_count;
} calibrate_options_t;

/* A node's CPUs, or one gres type on a node that has it. */
typedef struct {
	const char *name; /* the node's, or the type */
	const ht_node_t *node;
	char *partition;
	double configured;
	char *failure; /* why it was not measured, or NULL */
	double seconds[CALIBRATE_MAX_RUNS];
	double median;
	double spread; /* standard deviation over the mean */
	double factor;
} calibrate_target_t;

typedef struct {
	calibrate_options_t options;
	calibrate_target_t *targets;
	size_t target_count;
	const calibrate_target_t *reference; /* NULL: the slowest are 1 */
} calibration_t;
