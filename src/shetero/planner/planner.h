/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state and the functions that all methods share while they plan. */
#pragma once

#include "src/common/base/random.h"
#include "src/shetero/planner/list_scheduler.h"
#include "src/shetero/planner/methods.h"
#include "src/shetero/planner/ranks.h"

typedef struct {
	const ht_planning_t *planning;
	const char *label; /* for the progress bar */
	ht_list_scheduler_t scheduler;
	ht_ranks_t ranks;
	ht_random_t random;
	/* Scratch, by task. */
	ht_slot_t *trial;
	ht_slot_t *current;
	double *keys;
	uint32_t *pins;

	double began;
	bool cut_short;
} ht_planner_t;

/* Ranks the workflow by HCMMS, HEFT or PEFT, and gives that method's rule. */
ht_list_rule_t ht_planner_rank(ht_planner_t *planner, ht_method_t method);

/* Reports the share of this workflow that is done; false if its time is up. */
bool ht_planner_continues(ht_planner_t *planner, double done);
