/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planning methods. */
#pragma once

#include "src/shetero/planner/plan.h"

typedef enum {
	HT_METHOD_BEST,
	HT_METHOD_HCMMS,
	HT_METHOD_HEFT,
	HT_METHOD_PEFT,
	HT_METHOD_UMDA,
	HT_METHOD_GA,
	HT_METHOD_COUNT
} ht_method_t;

/* By ht_method_t, and then NULL. */
extern const char *const ht_method_names[];

typedef struct {
	ht_method_t method;
	double alpha;
	uint64_t seed;
	/*
	 * Searches make a number of trials that depends only on the input, so a
	 * seed gives one plan, unless this many seconds cut them short.
	 */
	double time_limit;
	/* May be NULL. "done" rises from 0 to 1. */
	void (*progress)(const char *label, double done);
} ht_planning_t;

#define HT_PLANNING_DEFAULTS \
	((ht_planning_t){ .alpha = 1.01, .seed = 1, .time_limit = 10 })

/*
 * Fills the slots. Workflows are planned in their order, each in the resources
 * that the earlier ones leave. Gives whether the time limit cut a search short.
 */
bool ht_plan_make(ht_plan_t *plan, const ht_planning_t *planning);
