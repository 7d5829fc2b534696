/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which task holds which CPUs and GPUs, and how fast each node has proved. */
#pragma once

#include "src/shetero/runner/allocation.h"
#include "src/shetero/runner/tasks.h"

typedef enum {
	ON_CPUS,
	ON_GPUS,
	RESOURCES
} resource_t;

/* A task that is running. */
typedef struct {
	task_t *task;
	const shape_t *shape;
	double started;
	uint32_t nodes[];
} attempt_t;

/*
 * Finished tasks: their sum of size / factor, and the seconds that they took.
 */
typedef struct {
	double expected;
	double actual;
	double tasks;
} timing_t;

/* A task that waits for a node, or for the several nodes of a step. */
typedef struct {
	double start;
	double gpu_factor; /* the least that its GPUs must have */
	uint32_t task;
	uint32_t first_node; /* index into booked_nodes */
} run_booking_t;

typedef enum {
	NODE_STARTING,
	NODE_READY,
	NODE_LOST
} run_node_state_t;

typedef struct {
	const allocated_node_t *allocated;
	ht_node_t hardware; /* its CPUs and GPUs, for grants and timelines */
	run_node_state_t state;
	attempt_t **cpus; /* each slot's holder */
	attempt_t **gpus;
	uint32_t free_cpus;
	bool runs_steps; /* its running tasks, if any, are job steps */

	run_booking_t *queue; /* by start */
	size_t queue_length;
	size_t queue_head;

	timing_t recent[RESOURCES];
	timing_t overall[RESOURCES];
	double busy[RESOURCES]; /* seconds x slots */
	size_t finished;
} run_node_t;

typedef struct {
	const allocation_t *allocation;
	task_list_t *list;
	run_node_t *items; /* in the order of the allocation's nodes */
	size_t count;
	uint32_t *booked_nodes;
	size_t booked_count;
	timing_t overall[RESOURCES];
} run_nodes_t;

void run_nodes_init(run_nodes_t *nodes, const allocation_t *allocation,
		    task_list_t *list);
void run_nodes_free(run_nodes_t *nodes);

static inline resource_t shape_resource(const shape_t *shape)
{
	return shape->request.gpus ? ON_GPUS : ON_CPUS;
}

/* A worker's task gets the GPUs that were planned. Slurm picks a step's. */
static inline bool shape_picks_gpus(const shape_t *shape)
{
	return shape->request.gpus && !shape->step;
}

/* The index in "hardware" of the type of one of the node's GPUs; or -1. */
int run_node_gpu_type(const run_node_t *node, size_t slot);
/* How many tasks of the shape the node can hold at once. */
uint32_t run_node_task_slots(const run_node_t *node, const shape_t *shape);
/* Whether the nodes that are not lost could ever run the shape. */
bool run_nodes_can_run(const run_nodes_t *nodes, const shape_t *shape);

/* The configured factor: the CPUs', or that of the slowest suitable GPU. */
double run_node_factor(const run_node_t *node, const shape_t *shape);
/* The same for a task that has the GPUs in "holds", or those of an attempt. */
double run_node_planned_factor(const run_node_t *node, const shape_t *shape,
			       const ht_resources_t *holds);
double run_node_held_factor(const run_node_t *node, const attempt_t *attempt);
/* Seconds that a size of 1 takes at factor 1, or 0 before any task ended. */
double run_nodes_scale(const run_nodes_t *nodes, resource_t resource);
/* How much faster the node has lately been than its factor says. */
double run_nodes_correction(const run_nodes_t *nodes, const run_node_t *node,
			    resource_t resource);
/* The same over the whole run. */
double run_nodes_overall_correction(const run_nodes_t *nodes,
				    const run_node_t *node,
				    resource_t resource);

/* Starts the node's next task if it fits now; else gives NULL. */
attempt_t *run_nodes_start_next(run_nodes_t *nodes, run_node_t *node,
				double now);
/* The configured factor of its slowest node. */
double run_nodes_attempt_factor(const run_nodes_t *nodes,
				const attempt_t *attempt);
/* Counts an attempt that ran to its end. Only a success updates the speeds. */
void run_nodes_record(run_nodes_t *nodes, const attempt_t *attempt,
		      double seconds, bool succeeded);
/* Frees the attempt, and its CPUs and GPUs. */
void run_nodes_release(run_nodes_t *nodes, attempt_t *attempt);
