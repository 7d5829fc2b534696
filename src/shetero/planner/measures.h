/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures that describe graphs and plans. */
#pragma once

#include "src/shetero/planner/plan.h"

typedef struct {
	/* No plan ends sooner: the larger of the critical path and the work. */
	double lower_bound;
	/* The longest path, with each task at its fastest and no transfers. */
	double critical_seconds;
	uint32_t *critical_path;
	uint32_t critical_count;
	uint32_t levels;
	uint32_t width; /* tasks on the fullest level */
	/* The share of the possible edges from one level to the next. */
	double density;
	/* Paths from an entry to an exit. Only the count can overflow. */
	double paths;
	double log10_paths;

	double start;
	double end;
	/* From the last parent's end to a task's start. */
	double mean_wait;
	double max_wait;
	/* The share of the machine's CPUs in use, from start to end. */
	double quality;
	uint32_t hosts_used;
	uint64_t distance;
} ht_measures_t;

/* For one workflow or, by ht_plan_tasks(), for the whole queue. */
ht_measures_t ht_plan_measure(const ht_plan_t *plan, ht_span_t tasks);
void ht_measures_free(ht_measures_t *measures);

/* From the last parent's end to the task's start. */
double ht_plan_wait(const ht_plan_t *plan, uint32_t task);
