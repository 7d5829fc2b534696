/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the task graph that the planner works on. */
#include "src/shetero/planner/dag.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"

uint32_t ht_dag_add_task(ht_dag_t *dag, ht_task_variant_t variant)
{
	uint32_t offsets = dag->first_variant ? (dag->graph.task_count + 1) : 0,
		 task = graph_add_task(&dag->graph);

	while (offsets < task + 2)
		HT_PUSH(dag->first_variant, offsets, dag->variant_count);
	ht_dag_add_variant(dag, variant);
	return task;
}

void ht_dag_add_variant(ht_dag_t *dag, ht_task_variant_t variant)
{
	HT_PUSH(dag->variants, dag->variant_count, variant);
	dag->first_variant[dag->graph.task_count]++;
}

void ht_dag_add_parent(ht_dag_t *dag, uint32_t parent, double bytes)
{
	graph_add_parent(&dag->graph,
			 (graph_edge_t){ .task = parent, .bytes = bytes });
}

void ht_dag_end_workflow(ht_dag_t *dag)
{
	uint32_t first = dag->workflow_count
				 ? dag->workflows[dag->workflow_count - 1].end
				 : 0;

	HT_PUSH(dag->workflows, dag->workflow_count,
		(ht_span_t){ first, dag->graph.task_count });
}

void ht_dag_free(ht_dag_t *dag)
{
	free(dag->first_variant);
	free(dag->variants);
	free(dag->workflows);
	graph_free(&dag->graph);
	memset(dag, 0, sizeof(*dag));
}
