/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/dag.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"

static void _append_offset(uint32_t **first, size_t count, uint32_t offset)
{
	*first = ht_grow(*first, count, sizeof(**first));
	(*first)[count] = offset;
}

uint32_t ht_dag_add_task(ht_dag_t *dag, ht_way_t way)
{
	if (!dag->task_count) {
		_append_offset(&dag->first_way, 0, 0);
		_append_offset(&dag->parents.first, 0, 0);
		/* HT_EACH_LINK may not count from NULL. */
		dag->parents.links = ht_grow(NULL, 0, sizeof(ht_link_t));
	}
	dag->task_count++;
	_append_offset(&dag->first_way, dag->task_count, dag->way_count);
	_append_offset(&dag->parents.first, dag->task_count, dag->edge_count);
	ht_dag_add_way(dag, way);
	return dag->task_count - 1;
}

void ht_dag_add_way(ht_dag_t *dag, ht_way_t way)
{
	HT_PUSH(dag->ways, dag->way_count, way);
	dag->first_way[dag->task_count]++;
}

void ht_dag_add_parent(ht_dag_t *dag, uint32_t parent, double bytes)
{
	HT_PUSH(dag->parents.links, dag->edge_count,
		(ht_link_t){ parent, bytes });
	dag->parents.first[dag->task_count]++;
}

void ht_dag_end_graph(ht_dag_t *dag)
{
	uint32_t first =
		dag->graph_count ? dag->graphs[dag->graph_count - 1].end : 0;

	HT_PUSH(dag->graphs, dag->graph_count,
		(ht_span_t){ first, dag->task_count });
}

static void _link_children(ht_dag_t *dag)
{
	uint32_t *first = ht_alloc(dag->task_count + 2, sizeof(*first));
	ht_link_t *links = ht_alloc(dag->edge_count, sizeof(*links));

	/* Counted two places on, so that filling moves each to its own. */
	for (uint32_t i = 0; i < dag->edge_count; i++)
		first[dag->parents.links[i].task + 2]++;
	for (uint32_t task = 0; task < dag->task_count; task++)
		first[task + 2] += first[task + 1];
	for (uint32_t task = 0; task < dag->task_count; task++)
		for (HT_EACH_LINK(&dag->parents, task, parent))
			links[first[parent->task + 1]++] =
				(ht_link_t){ task, parent->bytes };
	dag->children = (ht_links_t){ first, links };
}

static bool _sort_graph(ht_dag_t *dag, ht_span_t graph, uint32_t *waiting)
{
	uint32_t sorted = graph.first;

	for (uint32_t task = graph.first; task < graph.end; task++) {
		waiting[task] =
			dag->parents.first[task + 1] - dag->parents.first[task];
		if (!waiting[task])
			dag->order[sorted++] = task;
	}
	for (uint32_t at = graph.first; at < sorted; at++)
		for (HT_EACH_LINK(&dag->children, dag->order[at], child))
			if (!--waiting[child->task])
				dag->order[sorted++] = child->task;
	return sorted == graph.end;
}

bool ht_dag_finish(ht_dag_t *dag)
{
	uint32_t *waiting = ht_alloc(dag->task_count, sizeof(*waiting));
	bool acyclic = true;

	_link_children(dag);
	dag->order = ht_alloc(dag->task_count, sizeof(*dag->order));
	for (size_t i = 0; acyclic && (i < dag->graph_count); i++)
		acyclic = _sort_graph(dag, dag->graphs[i], waiting);
	free(waiting);
	return acyclic;
}

void ht_dag_free(ht_dag_t *dag)
{
	free(dag->first_way);
	free(dag->ways);
	free(dag->parents.first);
	free(dag->parents.links);
	free(dag->children.first);
	free(dag->children.links);
	free(dag->graphs);
	free(dag->order);
	memset(dag, 0, sizeof(*dag));
}
