/* SPDX-License-Identifier: GPL-2.0-or-later */
/* While planning: in how many seconds each CPU and GPU of a node is free. */
#pragma once

#include "src/shetero/runner/nodes.h"

typedef struct {
	const allocated_node_t *node;
	double *cpus; /* rising */
	double *gpus; /* by slot */
} agenda_t;

/* Everything is free now. */
agenda_t agenda_create(const allocated_node_t *node);
agenda_t agenda_copy(const agenda_t *agenda);
void agenda_free(agenda_t *agenda);

/* Call it after changing the times of the CPUs. */
void agenda_sort(agenda_t *agenda);
/* Nothing is free before that time. */
void agenda_block(agenda_t *agenda, double until);

/* When a task of the shape, which the node can hold, could start. */
double agenda_earliest(const agenda_t *agenda, const shape_t *shape);
/* Takes what such a task needs until agenda_release(), and gives its start. */
double agenda_claim(agenda_t *agenda, const shape_t *shape);
void agenda_release(agenda_t *agenda, const shape_t *shape, double end);
