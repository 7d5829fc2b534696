/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Books every pending task on the ready nodes, from what runs now and from the
 * speeds seen so far. Planning again is what moves work that has not started.
 */
#pragma once

#include "src/common/balance/balance.h"
#include "src/shetero/runner/nodes.h"

typedef struct {
	run_nodes_t *nodes;
	ht_balance_method_t method;
	/* The tasks that may still run: by shape, then largest first. */
	uint32_t *order;
	size_t count;
} planner_t;

void planner_init(planner_t *planner, run_nodes_t *nodes,
		  ht_balance_method_t method);
/* Replaces the queue of every node. */
void planner_plan(planner_t *planner, double now);
void planner_free(planner_t *planner);
