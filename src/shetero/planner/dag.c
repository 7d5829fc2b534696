/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/dag.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"

uint32_t ht_dag_add_task(ht_dag_t *dag, ht_way_t way)
{
	uint32_t offsets = dag->first_way ? (dag->graph.task_count + 1) : 0,
		 task = graph_add_task(&dag->graph);

	while (offsets < task + 2)
		HT_PUSH(dag->first_way, offsets, dag->way_count);
	ht_dag_add_way(dag, way);
	return task;
}

void ht_dag_add_way(ht_dag_t *dag, ht_way_t way)
{
	HT_PUSH(dag->ways, dag->way_count, way);
	dag->first_way[dag->graph.task_count]++;
}

void ht_dag_add_parent(ht_dag_t *dag, uint32_t parent, double bytes)
{
	graph_add_parent(&dag->graph,
			 (graph_edge_t){ .task = parent, .bytes = bytes });
}

void ht_dag_end_graph(ht_dag_t *dag)
{
	uint32_t first =
		dag->graph_count ? dag->graphs[dag->graph_count - 1].end : 0;

	HT_PUSH(dag->graphs, dag->graph_count,
		(ht_span_t){ first, dag->graph.task_count });
}

void ht_dag_free(ht_dag_t *dag)
{
	free(dag->first_way);
	free(dag->ways);
	free(dag->graphs);
	graph_free(&dag->graph);
	memset(dag, 0, sizeof(*dag));
}
