/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tasks to be planned: one acyclic graph, or a queue of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No task, node or pin. */
#define HT_NOTHING UINT32_MAX

/* One way to do a task. */
typedef struct {
	double work; /* seconds at pace 1 */
	uint32_t demand; /* see ht_machine_fit() */
} ht_way_t;

typedef struct {
	uint32_t task; /* at the other end */
	double bytes;
} ht_link_t;

/* Task t has links[first[t]] up to links[first[t + 1]]. */
typedef struct {
	uint32_t *first;
	ht_link_t *links;
} ht_links_t;

/* One graph of the queue: the tasks from "first" up to "end". */
typedef struct {
	uint32_t first;
	uint32_t end;
} ht_span_t;

/* All zero is an empty queue. */
typedef struct {
	uint32_t task_count;
	uint32_t edge_count;
	uint32_t way_count;
	uint32_t *first_way; /* like ht_links_t's "first" */
	ht_way_t *ways;
	ht_links_t parents;
	ht_span_t *graphs;
	size_t graph_count;

	/* Set by ht_dag_finish(). */
	ht_links_t children;
	uint32_t *order; /* parents first; a graph fills its own span */
} ht_dag_t;

/* The heads of loops: for (HT_EACH_LINK(&dag->parents, task, parent)). */
#define HT_EACH_LINK(side, of, link) \
	const ht_link_t *(link) = (side)->links + (side)->first[of]; \
	(link) < (side)->links + (side)->first[(of) + 1]; \
	(link)++
#define HT_EACH_WAY(dag, of, way) \
	uint32_t(way) = (dag)->first_way[of]; \
	(way) < (dag)->first_way[(of) + 1]; \
	(way)++

/* Gives the new task's index. */
uint32_t ht_dag_add_task(ht_dag_t *dag, ht_way_t way);
/* These two add to the newest task. A parent must be in the same graph. */
void ht_dag_add_way(ht_dag_t *dag, ht_way_t way);
void ht_dag_add_parent(ht_dag_t *dag, uint32_t parent, double bytes);

/* The tasks since the last call, at least one, form a graph. */
void ht_dag_end_graph(ht_dag_t *dag);

/* Call it once, after the last graph. Gives false if there is a cycle. */
bool ht_dag_finish(ht_dag_t *dag);
void ht_dag_free(ht_dag_t *dag);
