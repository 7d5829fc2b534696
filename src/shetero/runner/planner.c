/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/planner.h"
#include "src/shetero/runner/one_node.h"
#include "src/shetero/runner/several_nodes.h"

#include <stdlib.h>

/* The tasks that are hardest to fit go first. */
static int _planning_order(const void *left, const void *right, void *context)
{
	const task_list_t *list = context;
	const task_t *a = &list->tasks[*(const uint32_t *) left];
	const task_t *b = &list->tasks[*(const uint32_t *) right];
	const shape_t *p = &list->shapes[a->shape],
		      *q = &list->shapes[b->shape];
	const int orders[] = {
		HT_COMPARE(q->step, p->step),
		HT_COMPARE(q->request.nodes, p->request.nodes),
		HT_COMPARE(q->request.gpus, p->request.gpus),
		HT_COMPARE(q->request.gpu[strlen("gpu")],
			   p->request.gpu[strlen("gpu")]),
		HT_COMPARE(shape_node_cpus(q), shape_node_cpus(p)),
		HT_COMPARE(a->shape, b->shape),
		HT_COMPARE(b->size, a->size),
	};

	for (size_t i = 0; i < HT_COUNT(orders); i++)
		if (orders[i])
			return orders[i];
	return HT_COMPARE(a->line, b->line);
}

void planner_init(planner_t *planner, run_nodes_t *nodes,
		  ht_balance_method_t method)
{
	size_t count = nodes->list->count;

	*planner = (planner_t){ nodes, method,
				ht_alloc(count, sizeof(uint32_t)), count };
	for (size_t i = 0; i < count; i++)
		planner->order[i] = i;
	qsort_r(planner->order, count, sizeof(uint32_t), _planning_order,
		nodes->list);
}

void planner_free(planner_t *planner)
{
	free(planner->order);
}

/* Plans shape by shape, and drops the finished tasks from the order. */
static void _plan_batches(planner_t *planner, draft_plan_t *draft)
{
	const task_list_t *list = planner->nodes->list;
	batch_t batch = { .tasks = ht_alloc(planner->count, sizeof(uint32_t)),
			  .sizes = ht_alloc(planner->count, sizeof(double)) };
	size_t kept = 0;

	for (size_t i = 0; i < planner->count; i++) {
		uint32_t index = planner->order[i];
		const task_t *task = &list->tasks[index];

		if (task->state <= TASK_RUNNING)
			planner->order[kept++] = index;
		if (task->state == TASK_PENDING) {
			batch.tasks[batch.count] = index;
			batch.sizes[batch.count++] = task->size;
		}
		if (!batch.count ||
		    ((i + 1 < planner->count) &&
		     (list->tasks[planner->order[i + 1]].shape == task->shape)))
			continue;
		batch.shape = &list->shapes[task->shape];
		draft_plan_separate_steps(draft, batch.shape);
		((batch.shape->request.nodes > 1)
			 ? plan_several_node_tasks
			 : plan_one_node_tasks)(draft, &batch);
		batch.count = 0;
	}
	planner->count = kept;
	free(batch.tasks);
	free(batch.sizes);
}

void planner_plan(planner_t *planner, double now)
{
	draft_plan_t draft;

	draft_plan_begin(&draft, planner->nodes, planner->method, now);
	_plan_batches(planner, &draft);
	draft_plan_finish(&draft);
}
