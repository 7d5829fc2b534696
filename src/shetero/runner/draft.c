/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/draft.h"

#include <math.h>
#include <stdlib.h>

/* A running task is expected to need at least this part of its time again. */
#define LEAST_REMAINING 0.02

/* Until a task has ended, the one furthest on is taken to be half done. */
static double _guess_scale(const run_nodes_t *nodes, double now)
{
	double scale = 0;

	for (size_t i = 0; i < nodes->count; i++) {
		const run_node_t *node = &nodes->items[i];

		for (uint32_t slot = 0; slot < node->allocated->cpus; slot++) {
			const attempt_t *attempt = node->cpus[slot];

			if (attempt)
				scale = fmax(scale,
					     2 * (now - attempt->started) *
						     run_node_held_factor(
							     node, attempt) /
						     attempt->task->size);
		}
	}
	return scale ? scale : 1;
}

double draft_plan_speed(const draft_plan_t *draft, uint32_t index,
			const shape_t *shape, double factor)
{
	const run_node_t *node = &draft->nodes->items[index];
	resource_t resource = shape_resource(shape);

	return factor * run_nodes_correction(draft->nodes, node, resource) /
	       draft->scale[resource];
}

/* An overdue task is expected to need as long again as it is late. */
static double _remaining(const draft_plan_t *draft, const attempt_t *attempt)
{
	double speed = INFINITY, expected;

	if (!attempt)
		return 0;
	for (uint32_t i = 0; i < attempt->shape->request.nodes; i++) {
		uint32_t index = attempt->nodes[i];
		double factor = run_node_held_factor(
			&draft->nodes->items[index], attempt);

		speed = fmin(speed, draft_plan_speed(draft, index,
						     attempt->shape, factor));
	}
	expected = attempt->task->size / speed;
	return fmax(fabs(expected - (draft->now - attempt->started)),
		    LEAST_REMAINING * expected);
}

static double _last_end(const ht_timeline_t *timeline)
{
	return timeline->periods[timeline->count - 1].start;
}

static void _book_running(draft_plan_t *draft, uint32_t index)
{
	const run_node_t *node = &draft->nodes->items[index];
	const ht_node_t *hardware = &node->hardware;
	ht_timeline_t *timeline = &draft->timelines[index];
	ht_resources_t idle = ht_node_capacity(hardware);

	ht_timeline_reset(timeline, &idle);
	for (uint32_t i = 0; i < hardware->cpus;) {
		const attempt_t *holder = node->cpus[i];
		ht_resources_t cpus = { 0 };

		for (; (i < hardware->cpus) && (node->cpus[i] == holder); i++)
			cpus.of[HT_CPUS]++;
		ht_timeline_take(timeline, &cpus, 0, _remaining(draft, holder));
	}
	for (size_t i = 0; i < node->allocated->gpu_count; i++) {
		int type = run_node_gpu_type(node, i);
		ht_resources_t gpu = { 0 };

		if (type >= 0)
			gpu.of[HT_FIRST_GPU + type] = 1;
		ht_timeline_take(timeline, &gpu, 0,
				 _remaining(draft, node->gpus[i]));
	}
	if (node->runs_steps)
		draft->steps_end[index] = _last_end(timeline);
}

double draft_plan_earliest(const draft_plan_t *draft, uint32_t index,
			   const shape_t *shape, ht_resources_t *holds)
{
	static const ht_select_rules_t plain_cpus;
	ht_request_t part = shape->request;

	part.nodes = part.max_nodes = 1;
	return ht_timeline_earliest_job(
		&draft->timelines[index], &plain_cpus, &part,
		&draft->nodes->items[index].hardware, draft->not_before[index],
		INFINITY, holds);
}

void draft_plan_separate_steps(draft_plan_t *draft, const shape_t *shape)
{
	for (size_t i = 0; i < draft->nodes->count; i++) {
		const run_node_t *node = &draft->nodes->items[i];
		double *not_before = &draft->not_before[i];

		if (!shape->step)
			*not_before = fmax(*not_before, draft->steps_end[i]);
		else if (!node->runs_steps && !node->queue_length &&
			 run_node_task_slots(node, shape))
			*not_before = _last_end(&draft->timelines[i]);
	}
}

void draft_plan_book(draft_plan_t *draft, uint32_t task, const shape_t *shape,
		     const uint32_t *indexes, double factor, double start,
		     double end)
{
	run_nodes_t *nodes = draft->nodes;
	run_booking_t booking = { start, shape_picks_gpus(shape) ? factor : 0,
				  task, nodes->booked_count };

	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		run_node_t *node = &nodes->items[indexes[i]];

		HT_PUSH(nodes->booked_nodes, nodes->booked_count, indexes[i]);
		HT_PUSH(node->queue, node->queue_length, booking);
		if (shape->step)
			draft->steps_end[indexes[i]] =
				fmax(draft->steps_end[indexes[i]], end);
	}
}

/* All nodes sort alike, so that two multi-node steps cannot deadlock. */
static int _queue_order(const void *left, const void *right)
{
	const run_booking_t *a = left, *b = right;

	return (a->start != b->start)
		       ? HT_COMPARE(a->start, b->start)
		       : HT_COMPARE(a->first_node, b->first_node);
}

void draft_plan_begin(draft_plan_t *draft, run_nodes_t *nodes,
		      ht_balance_method_t method, double now)
{
	*draft = (draft_plan_t){
		.nodes = nodes,
		.method = method,
		.now = now,
		.timelines = ht_alloc(nodes->count, sizeof(ht_timeline_t)),
		.not_before = ht_alloc(nodes->count, sizeof(double)),
		.steps_end = ht_alloc(nodes->count, sizeof(double)),
	};
	for (resource_t resource = 0; resource < RESOURCES; resource++)
		if (!(draft->scale[resource] =
			      run_nodes_scale(nodes, resource)))
			draft->scale[resource] = _guess_scale(nodes, now);
	nodes->booked_count = 0;
	for (size_t i = 0; i < nodes->count; i++) {
		nodes->items[i].queue_length = nodes->items[i].queue_head = 0;
		_book_running(draft, i);
	}
}

void draft_plan_finish(draft_plan_t *draft)
{
	for (size_t i = 0; i < draft->nodes->count; i++) {
		run_node_t *node = &draft->nodes->items[i];

		if (node->queue_length)
			qsort(node->queue, node->queue_length,
			      sizeof(run_booking_t), _queue_order);
		ht_timeline_free(&draft->timelines[i]);
	}
	free(draft->timelines);
	free(draft->not_before);
	free(draft->steps_end);
}
