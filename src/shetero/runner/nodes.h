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
	uint32_t hosts[];
} attempt_t;

/* Finished work, in seconds by size and factor, and the seconds that it took.
 */
typedef struct {
	double expected;
	double actual;
	double tasks;
} pace_t;

/* A task that waits for a node, or for the several nodes of a step. */
typedef struct {
	double start;
	uint32_t task;
	uint32_t first_host; /* in the fleet's booked_hosts */
} booking_t;

typedef enum {
	HOST_STARTING,
	HOST_READY,
	HOST_LOST
} host_state_t;

typedef struct {
	const allocated_node_t *node;
	host_state_t state;
	attempt_t **cpus; /* each slot's holder */
	attempt_t **gpus;
	uint32_t free_cpus;
	bool runs_steps; /* what the holders are, if there are any */

	booking_t *queue; /* by start */
	size_t queue_length;
	size_t queue_head;

	pace_t recent[RESOURCES];
	pace_t overall[RESOURCES];
	double busy[RESOURCES]; /* seconds x slots */
	size_t finished;
} host_t;

typedef struct {
	const allocation_t *allocation;
	task_list_t *list;
	host_t *hosts; /* as the allocation's nodes */
	size_t host_count;
	uint32_t *booked_hosts;
	size_t booked_count;
	pace_t overall[RESOURCES];
} fleet_t;

void fleet_init(fleet_t *fleet, const allocation_t *allocation,
		task_list_t *list);
void fleet_free(fleet_t *fleet);

static inline resource_t shape_resource(const shape_t *shape)
{
	return shape->gpus ? ON_GPUS : ON_CPUS;
}

/* How many tasks of the shape the node can hold at once. */
uint32_t host_lanes(const host_t *host, const shape_t *shape);
/* Whether the nodes that are not lost could ever run the shape. */
bool fleet_can_run(const fleet_t *fleet, const shape_t *shape);

/* The configured factor: the CPUs', or that of the slowest suitable GPU. */
double host_factor(const host_t *host, const shape_t *shape);
/* Seconds that a size of 1 takes at factor 1, or 0 before any task ended. */
double fleet_scale(const fleet_t *fleet, resource_t resource);
/* How much faster the host has lately been than its factor says. */
double fleet_correction(const fleet_t *fleet, const host_t *host,
			resource_t resource);
/* The same over the whole run. */
double fleet_overall_correction(const fleet_t *fleet, const host_t *host,
				resource_t resource);

/* Starts the host's next task if it fits now; else gives NULL. */
attempt_t *fleet_start_next(fleet_t *fleet, host_t *host, double now);
/* The configured factor of its slowest node. */
double fleet_attempt_factor(const fleet_t *fleet, const attempt_t *attempt);
/* Counts an attempt that ran to its end. Only a success tells of speed. */
void fleet_record(fleet_t *fleet, const attempt_t *attempt, double seconds,
		  bool succeeded);
/* Frees the attempt, and its CPUs and GPUs. */
void fleet_release(fleet_t *fleet, attempt_t *attempt);
