/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three first allocations of Velarde's array method. */
#pragma once

#include "src/shetero/planner/planner.h"

#define HT_SEED_COUNT 3

/* The nodes worth using for a workflow, in the order of their switches. */
typedef struct {
	uint32_t *hosts;
	uint32_t count;
} ht_shortlist_t;

/* No more nodes than tasks: those that would finish one soonest. */
ht_shortlist_t ht_shortlist_create(const ht_planner_t *planner);

/*
 * Sets the planner's pins path by path (0), level by level (1) or by halving
 * (2). The planner must hold HEFT's ranks.
 */
void ht_seed_pins(ht_planner_t *planner, const ht_shortlist_t *shortlist,
		  int seed);
