/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of "shetero calibrate". */
#pragma once

#include "src/shetero/report/table.h"
#include "src/shetero/slurm/site.h"

#define CALIBRATE_MAX_RUNS 100
/* Starts each result line of --local, apart from whatever a prolog prints. */
#define CALIBRATE_MARK "seconds "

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

/* Targets of nearly one speed share a factor, so that classes stay few. */
typedef struct {
	calibrate_target_t **members;
	size_t count;
	double seconds;
	double spread;
} calibrate_group_t;

typedef struct {
	calibrate_target_t **sorted; /* those measured, slowest first */
	calibrate_group_t *groups;
	size_t count;
} calibrate_groups_t;

/* One run of the built-in benchmark on this CPU, in seconds. */
double calibrate_benchmark(void);

/* Times the runs on this machine, and prints a line for each. */
void calibrate_here(const calibrate_options_t *options);

void calibrate_choose_targets(calibration_t *calibration, const site_t *site);

/* Runs a job on each target, and fills in its seconds or its failure. */
void calibrate_measure(calibration_t *calibration);

/* Fills in the targets' factors. The caller frees both arrays. */
calibrate_groups_t calibrate_find_factors(calibration_t *calibration);

table_t *calibrate_table(const table_style_t *style);

/* Derives the factors, and prints them in the table, or as JSON without one. */
void calibrate_report(calibration_t *calibration, table_t *table,
		      bool with_lines);
