/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a list of commands, each with an optional "# hetero:" comment. */
#pragma once

#include <stdio.h>

#include "src/common/model/cluster.h"

#define TASKS_MAX 10000000
#define TASKS_MAX_SHAPES 1000

/* What a task needs. */
typedef struct {
	bool step;
	/* Only nodes, tasks per node, CPUs per task and GPUs are set. */
	ht_request_t request;
} shape_t;

typedef enum {
	TASK_PENDING,
	TASK_RUNNING,
	TASK_DONE,
	TASK_FAILED,
	TASK_SKIPPED /* done in an earlier run */
} task_state_t;

typedef struct {
	char *command;
	size_t line;
	uint64_t key; /* stays the same when other lines change */
	double size;
	uint32_t shape;

	task_state_t state;
	uint32_t failures;
	uint32_t interruptions; /* by the loss of a node */
	/* Of the last attempt that ran to its end. */
	uint32_t node;
	double seconds;
} task_t;

/* All zero is an empty list. */
typedef struct {
	task_t *tasks;
	size_t count;
	shape_t *shapes;
	size_t shape_count;
} task_list_t;

/*
 * "usual" holds the needs of a task that names none. A task without a size gets
 * the mean of the others, or 1. Call tasks_free() whether or not it succeeds.
 */
int tasks_read(task_list_t *list, FILE *file, const char *name,
	       const shape_t *usual, ht_error_t *error);
void tasks_free(task_list_t *list);

shape_t shape_default(void);
/* Sets "cpus" to "4", "gpus" to "a100:2", and so on. */
int shape_set(shape_t *shape, const char *key, const char *value,
	      ht_error_t *error);

static inline uint32_t shape_node_cpus(const shape_t *shape)
{
	return (uint32_t) shape->request.tasks_per_node *
	       shape->request.cpus_per_task;
}
