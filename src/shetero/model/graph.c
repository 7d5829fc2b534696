/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/model/graph.h"

#include <stdlib.h>

#include "src/common/base/alloc.h"

typedef enum {
	UNSEEN,
	ON_PATH,
	SORTED
} visit_state_t;

typedef struct {
	uint32_t task;
	uint32_t next_edge;
} visit_t;

uint32_t graph_add_task(graph_t *graph)
{
	graph_side_t *parents = &graph->parents;

	if (!graph->task_count) {
		parents->first = ht_grow(NULL, 0, sizeof(*parents->first));
		parents->first[0] = 0;
		/* GRAPH_EACH_EDGE may not count from NULL. */
		parents->edges = ht_grow(NULL, 0, sizeof(*parents->edges));
	}
	parents->first = ht_grow(parents->first, ++graph->task_count,
				 sizeof(*parents->first));
	parents->first[graph->task_count] = graph->edge_count;
	return graph->task_count - 1;
}

void graph_add_parent(graph_t *graph, graph_edge_t parent)
{
	HT_PUSH(graph->parents.edges, graph->edge_count, parent);
	graph->parents.first[graph->task_count]++;
}

static void _link_children(graph_t *graph)
{
	uint32_t *first = ht_alloc(graph->task_count + 2, sizeof(*first));
	graph_edge_t *edges = ht_alloc(graph->edge_count, sizeof(*edges));

	/* Counted two places on, so that filling moves each to its own. */
	for (uint32_t i = 0; i < graph->edge_count; i++)
		first[graph->parents.edges[i].task + 2]++;
	for (uint32_t task = 0; task < graph->task_count; task++)
		first[task + 2] += first[task + 1];
	for (uint32_t task = 0; task < graph->task_count; task++) {
		for (GRAPH_EACH_EDGE(&graph->parents, task, parent)) {
			graph_edge_t *child = &edges[first[parent->task + 1]++];

			*child = *parent;
			child->task = task;
		}
	}
	graph->children = (graph_side_t){ first, edges };
}

/* The path leads from child to parent, and its last task waits for "start". */
static void _keep_cycle(graph_t *graph, const visit_t *path, size_t depth,
			uint32_t start)
{
	HT_PUSH(graph->cycle, graph->cycle_length, start);
	while (path[--depth].task != start)
		HT_PUSH(graph->cycle, graph->cycle_length, path[depth].task);
}

bool graph_finish(graph_t *graph)
{
	const graph_side_t *parents = &graph->parents;
	uint8_t *states = ht_alloc(graph->task_count, sizeof(*states));
	visit_t *path = ht_alloc(graph->task_count, sizeof(*path));
	size_t depth = 0;

	_link_children(graph);
	graph->order = ht_alloc(graph->task_count, sizeof(*graph->order));
	for (uint32_t root = 0, sorted = 0; sorted < graph->task_count;) {
		visit_t *top = depth ? &path[depth - 1] : NULL;
		uint32_t next;

		if (top && (top->next_edge == parents->first[top->task + 1])) {
			states[top->task] = SORTED;
			graph->order[sorted++] = top->task;
			depth--;
			continue;
		}
		next = top ? parents->edges[top->next_edge++].task : root++;
		if ((states[next] == ON_PATH) && !graph->cycle) {
			_keep_cycle(graph, path, depth, next);
		} else if (states[next] == UNSEEN) {
			states[next] = ON_PATH;
			path[depth++] = (visit_t){ next, parents->first[next] };
		}
	}
	free(states);
	free(path);
	return !graph->cycle;
}

void graph_free(graph_t *graph)
{
	free(graph->parents.first);
	free(graph->parents.edges);
	free(graph->children.first);
	free(graph->children.edges);
	free(graph->order);
	free(graph->cycle);
	*graph = (graph_t){ 0 };
}
