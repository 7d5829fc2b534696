/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Balances tasks of one node over all the places that could run them. */
#include <stdlib.h>

#include "src/shetero/runner/draft.h"

/* Room for one task at a time. */
typedef struct {
	uint32_t *hosts;
	double *speeds;
	double *starts;
	size_t count;
} lanes_t;

static lanes_t _find_lanes(const sketch_t *sketch, const shape_t *shape)
{
	const fleet_t *fleet = sketch->fleet;
	size_t total = 0;
	lanes_t lanes;

	for (size_t i = 0; i < fleet->host_count; i++)
		total += host_ready_lanes(&fleet->hosts[i], shape);
	lanes = (lanes_t){ ht_alloc(total, sizeof(uint32_t)),
			   ht_alloc(total, sizeof(double)),
			   ht_alloc(total, sizeof(double)), 0 };
	for (size_t i = 0; i < fleet->host_count; i++) {
		agenda_t trial = agenda_copy(&sketch->agendas[i]);
		double speed = sketch_speed(sketch, i, shape);

		for (uint32_t n = host_ready_lanes(&fleet->hosts[i], shape); n;
		     n--) {
			lanes.hosts[lanes.count] = i;
			lanes.speeds[lanes.count] = speed;
			lanes.starts[lanes.count++] =
				agenda_claim(&trial, shape);
		}
		agenda_free(&trial);
	}
	return lanes;
}

static void _book_lanes(sketch_t *sketch, const batch_t *batch, lanes_t *lanes,
			const uint32_t *assignment)
{
	bool *used = ht_alloc(lanes->count, sizeof(*used));

	for (size_t i = 0; i < batch->count; i++) {
		uint32_t lane = assignment[i];
		double start = lanes->starts[lane];

		if (!used[lane])
			agenda_claim(&sketch->agendas[lanes->hosts[lane]],
				     batch->shape);
		used[lane] = true;
		lanes->starts[lane] += batch->sizes[i] / lanes->speeds[lane];
		sketch_book(sketch, batch->tasks[i], batch->shape,
			    &lanes->hosts[lane], start, lanes->starts[lane]);
	}
	for (size_t lane = 0; lane < lanes->count; lane++)
		if (used[lane])
			agenda_release(&sketch->agendas[lanes->hosts[lane]],
				       batch->shape, lanes->starts[lane]);
	free(used);
}

void narrow_plan(sketch_t *sketch, const batch_t *batch)
{
	lanes_t lanes = _find_lanes(sketch, batch->shape);
	ht_balance_problem_t problem = {
		.sizes = batch->sizes,
		.task_count = batch->count,
		.speeds = lanes.speeds,
		.loads = lanes.starts,
		.node_count = lanes.count,
		.method = sketch->method,
		.weights = ht_relation_weights(
			&sketch->fleet->allocation->site.settings),
	};
	ht_balance_t result;
	ht_error_t error;

	/* Past the relation-aware method's limit, the other one stands in. */
	if (ht_balance(&problem, &result, &error)) {
		problem.method = HT_BALANCE_PERFORMANCE;
		ht_balance(&problem, &result, &error);
	}
	if (result.assignment)
		_book_lanes(sketch, batch, &lanes, result.assignment);
	ht_balance_free(&result);
	free(lanes.hosts);
	free(lanes.speeds);
	free(lanes.starts);
}
