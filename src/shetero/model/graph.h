/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fixed graph of tasks or jobs, numbered from 0: a workflow file's, a plan's,
 * a trace's or the live queue's. The plugin keeps a graph of its own, since its
 * jobs come and go one at a time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GRAPH_MAX_LABEL ((1U << 29) - 1)

typedef struct {
	uint32_t task; /* at the other end */
	/* The graph only carries the rest. */
	unsigned type : 2; /* an ht_link_type_t */
	/* the parent stands for all its array's tasks */
	unsigned whole_array : 1;
	unsigned label : 29; /* a delay in seconds, or a workflow's stage-in */
	double bytes;
} graph_edge_t;

/* Task t has edges[first[t]] up to edges[first[t + 1]]. */
typedef struct {
	uint32_t *first;
	graph_edge_t *edges;
} graph_side_t;

/* All zero is an empty graph. */
typedef struct {
	uint32_t task_count;
	uint32_t edge_count;
	graph_side_t parents;

	/* Set by graph_finish(). */
	graph_side_t children;
	uint32_t *order; /* parents first, and otherwise by number */
	/* The first cycle that was found: each task is a parent of the next. */
	uint32_t *cycle;
	size_t cycle_length;
} graph_t;

/* The head of a loop: for (GRAPH_EACH_EDGE(&graph->parents, task, parent)). */
#define GRAPH_EACH_EDGE(side, of, edge) \
	const graph_edge_t *(edge) = (side)->edges + (side)->first[of]; \
	(edge) < (side)->edges + (side)->first[(of) + 1]; \
	(edge)++

static inline uint32_t graph_degree(const graph_side_t *side, uint32_t task)
{
	return side->first[task + 1] - side->first[task];
}

/* Gives the new task's number. */
uint32_t graph_add_task(graph_t *graph);
/* To the newest task. The parent may be added later. */
void graph_add_parent(graph_t *graph, graph_edge_t parent);
/*
 * Call it once, after the last task. It gives false if there is a cycle, and
 * then "order" has one task of each cycle before a parent of its own.
 */
bool graph_finish(graph_t *graph);
void graph_free(graph_t *graph);
