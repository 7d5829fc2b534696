/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A draft plan: when each CPU and GPU is free, as pending tasks are booked. */
#pragma once

#include "src/common/balance/balance.h"
#include "src/common/model/timeline.h"
#include "src/shetero/runner/nodes.h"

typedef struct {
	run_nodes_t *nodes;
	ht_balance_method_t method;
	double now;
	double scale[RESOURCES];
	/* By node. */
	ht_timeline_t *timelines;
	double *not_before; /* for the shape that is being planned */
	double *steps_end;
} draft_plan_t;

/* The pending tasks of one shape. */
typedef struct {
	const shape_t *shape;
	uint32_t *tasks;
	double *sizes;
	size_t count;
} batch_t;

static inline uint32_t run_node_ready_slots(const run_node_t *node,
					    const shape_t *shape)
{
	return (node->state == NODE_READY) ? run_node_task_slots(node, shape)
					   : 0;
}

/* Empties the nodes' queues, and books the tasks that run now. */
void draft_plan_begin(draft_plan_t *draft, run_nodes_t *nodes,
		      ht_balance_method_t method, double now);
/* Sorts the nodes' queues by start, and frees the draft. */
void draft_plan_finish(draft_plan_t *draft);

/* The expected speed there at that factor, in units of task size a second. */
double draft_plan_speed(const draft_plan_t *draft, uint32_t index,
			const shape_t *shape, double factor);
/*
 * Sets not_before so that a node never runs steps and its worker's tasks at
 * once. The caller plans the steps first.
 */
void draft_plan_separate_steps(draft_plan_t *draft, const shape_t *shape);
/*
 * When the node could start its part of a task, given what is booked there.
 * "holds" gets the resources, which the caller takes from the node's timeline.
 */
double draft_plan_earliest(const draft_plan_t *draft, uint32_t index,
			   const shape_t *shape, ht_resources_t *holds);
void draft_plan_book(draft_plan_t *draft, uint32_t task, const shape_t *shape,
		     const uint32_t *indexes, double factor, double start,
		     double end);
