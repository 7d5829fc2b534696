/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/one_node.h"

#include <math.h>
#include <stdlib.h>

/* A task slot is a part of a node that runs one task of a shape at a time. */
typedef struct {
	uint32_t *nodes;
	double *factors;
	double *speeds;
	double *starts;
	ht_resources_t *holds;
	size_t count;
} task_slots_t;

static task_slots_t _find_slots(const draft_plan_t *draft, const shape_t *shape)
{
	const run_nodes_t *nodes = draft->nodes;
	size_t total = 0;
	task_slots_t slots;

	for (size_t i = 0; i < nodes->count; i++)
		total += run_node_ready_slots(&nodes->items[i], shape);
	slots = (task_slots_t){ ht_alloc(total, sizeof(uint32_t)),
				ht_alloc(total, sizeof(double)),
				ht_alloc(total, sizeof(double)),
				ht_alloc(total, sizeof(double)),
				ht_alloc(total, sizeof(ht_resources_t)),
				0 };
	for (size_t i = 0; i < nodes->count; i++) {
		ht_timeline_t *timeline = &draft->timelines[i];
		size_t first = slots.count;

		/* Take each slot for ever, to find when the next one starts. */
		for (uint32_t n = run_node_ready_slots(&nodes->items[i], shape);
		     n; n--) {
			ht_resources_t *holds = &slots.holds[slots.count];
			double start =
				draft_plan_earliest(draft, i, shape, holds);

			if (isinf(start))
				break;
			ht_timeline_take(timeline, holds, start, INFINITY);
			slots.nodes[slots.count] = i;
			slots.factors[slots.count] = run_node_planned_factor(
				&nodes->items[i], shape, holds);
			slots.speeds[slots.count] = draft_plan_speed(
				draft, i, shape, slots.factors[slots.count]);
			slots.starts[slots.count++] = start;
		}
		for (size_t slot = first; slot < slots.count; slot++)
			ht_timeline_give_back(timeline, &slots.holds[slot],
					      slots.starts[slot], INFINITY);
	}
	return slots;
}

static void _book_slots(draft_plan_t *draft, const batch_t *batch,
			const task_slots_t *slots, const uint32_t *assignment)
{
	double *ends = ht_alloc(slots->count, sizeof(*ends));

	for (size_t i = 0; i < batch->count; i++) {
		uint32_t slot = assignment[i];
		double start = fmax(ends[slot], slots->starts[slot]);

		ends[slot] = start + (batch->sizes[i] / slots->speeds[slot]);
		draft_plan_book(draft, batch->tasks[i], batch->shape,
				&slots->nodes[slot], slots->factors[slot],
				start, ends[slot]);
	}
	for (size_t slot = 0; slot < slots->count; slot++)
		ht_timeline_take(&draft->timelines[slots->nodes[slot]],
				 &slots->holds[slot], slots->starts[slot],
				 ends[slot]);
	free(ends);
}

void plan_one_node_tasks(draft_plan_t *draft, const batch_t *batch)
{
	task_slots_t slots = _find_slots(draft, batch->shape);
	ht_balance_problem_t problem = {
		.sizes = batch->sizes,
		.task_count = batch->count,
		.speeds = slots.speeds,
		.loads = slots.starts,
		.node_count = slots.count,
		.method = draft->method,
		.weights = ht_relation_weights(
			&draft->nodes->allocation->site.settings),
	};
	ht_balance_t result;
	ht_error_t error;

	/* If the problem is too large for the relation method, fall back. */
	if (ht_balance(&problem, &result, &error)) {
		problem.method = HT_BALANCE_PERFORMANCE;
		ht_balance(&problem, &result, &error);
	}
	if (result.assignment)
		_book_slots(draft, batch, &slots, result.assignment);
	ht_balance_free(&result);
	free(slots.nodes);
	free(slots.factors);
	free(slots.speeds);
	free(slots.starts);
	free(slots.holds);
}
