/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/several_nodes.h"

#include <math.h>
#include <stdlib.h>

/* A step tries a slower set of nodes only if it is slower by this much. */
#define DISTINCT_SPEED 0.95

/* Among nodes that are free together, the slowest that will do come first. */
static int _by_start(const void *left, const void *right)
{
	const step_candidate_t *a = left, *b = right;

	if (a->component != b->component)
		return HT_COMPARE(a->component, b->component);
	if (a->start != b->start)
		return HT_COMPARE(a->start, b->start);
	return (a->speed != b->speed) ? HT_COMPARE(a->speed, b->speed)
				      : HT_COMPARE(a->node, b->node);
}

/*
 * Tries the nodes that are free first, among those of at least speed "least".
 */
static void _try_speed(const step_candidate_t *candidates, size_t count,
		       uint32_t nodes, double size, double least,
		       step_choice_t *best)
{
	uint32_t *trial = ht_alloc(nodes, sizeof(*trial));
	double slowest = INFINITY;
	uint32_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (i &&
		    (candidates[i].component != candidates[i - 1].component)) {
			found = 0;
			slowest = INFINITY;
		}
		if ((found == nodes) || (candidates[i].speed < least))
			continue;
		trial[found++] = candidates[i].node;
		slowest = fmin(slowest, candidates[i].speed);
		if ((found == nodes) &&
		    (candidates[i].start + (size / slowest) < best->end)) {
			best->start = candidates[i].start;
			best->end = best->start + (size / slowest);
			memcpy(best->nodes, trial, nodes * sizeof(uint32_t));
		}
	}
	free(trial);
}

void choose_step_nodes(step_candidate_t *candidates, size_t count,
		       uint32_t nodes, double size, step_choice_t *best)
{
	best->end = INFINITY;
	qsort(candidates, count, sizeof(*candidates), _by_start);
	for (double least = INFINITY; least > 0;) {
		double next = 0;

		for (size_t i = 0; i < count; i++)
			if (candidates[i].speed < least)
				next = fmax(next, candidates[i].speed);
		if ((least = next * DISTINCT_SPEED) > 0)
			_try_speed(candidates, count, nodes, size, least, best);
	}
}

void plan_several_node_tasks(draft_plan_t *draft, const batch_t *batch)
{
	const run_nodes_t *nodes = draft->nodes;
	const shape_t *shape = batch->shape;
	step_choice_t best = {
		.nodes = ht_alloc(shape->request.nodes, sizeof(uint32_t)),
	};
	step_candidate_t *candidates =
		ht_alloc(nodes->count, sizeof(*candidates));
	size_t count = 0;

	for (size_t i = 0; i < nodes->count; i++)
		if (run_node_ready_slots(&nodes->items[i], shape))
			candidates[count++] = (step_candidate_t){
				i, nodes->items[i].allocated->component,
				draft_plan_speed(
					draft, i, shape,
					run_node_factor(&nodes->items[i],
							shape)),
				0
			};
	for (size_t i = 0; i < batch->count; i++) {
		ht_resources_t holds;

		for (size_t n = 0; n < count; n++)
			candidates[n].start = draft_plan_earliest(
				draft, candidates[n].node, shape, &holds);
		choose_step_nodes(candidates, count, shape->request.nodes,
				  batch->sizes[i], &best);
		if (isinf(best.end))
			break;
		draft_plan_book(draft, batch->tasks[i], shape, best.nodes, 0,
				best.start, best.end);
		for (uint32_t n = 0; n < shape->request.nodes; n++) {
			draft_plan_earliest(draft, best.nodes[n], shape,
					    &holds);
			ht_timeline_take(&draft->timelines[best.nodes[n]],
					 &holds, best.start, best.end);
		}
	}
	free(candidates);
	free(best.nodes);
}
