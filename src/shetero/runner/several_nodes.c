/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Books each step of several nodes on those where it ends first. */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/runner/draft.h"

/* A step tries a slower set of nodes only if it is slower by this much. */
#define DISTINCT_SPEED 0.95

typedef struct {
	uint32_t host;
	unsigned component;
	double speed;
	double start;
} offer_t;

/* Among nodes that are free together, the slowest that will do come first. */
static int _by_start(const void *left, const void *right)
{
	const offer_t *a = left, *b = right;

	if (a->component != b->component)
		return HT_COMPARE(a->component, b->component);
	if (a->start != b->start)
		return HT_COMPARE(a->start, b->start);
	return (a->speed != b->speed) ? HT_COMPARE(a->speed, b->speed)
				      : HT_COMPARE(a->host, b->host);
}

typedef struct {
	uint32_t *hosts;
	uint32_t *trial;
	double start;
	double end;
} choice_t;

/* Tries the first nodes to be free of those that are at least so fast. */
static void _try_speed(const offer_t *offers, size_t count, uint32_t nodes,
		       double size, double least, choice_t *best)
{
	double slowest = INFINITY;
	uint32_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (i && (offers[i].component != offers[i - 1].component)) {
			found = 0;
			slowest = INFINITY;
		}
		if ((found == nodes) || (offers[i].speed < least))
			continue;
		best->trial[found++] = offers[i].host;
		slowest = fmin(slowest, offers[i].speed);
		if ((found == nodes) &&
		    (offers[i].start + (size / slowest) < best->end)) {
			best->start = offers[i].start;
			best->end = best->start + (size / slowest);
			memcpy(best->hosts, best->trial,
			       nodes * sizeof(uint32_t));
		}
	}
}

/* A step on several nodes of one component runs at the slowest one's pace. */
static void _choose_nodes(const draft_plan_t *draft, const shape_t *shape,
			  double size, offer_t *offers, size_t count,
			  choice_t *best)
{
	ht_resources_t holds;

	best->end = INFINITY;
	for (size_t i = 0; i < count; i++)
		offers[i].start = draft_plan_earliest(draft, offers[i].host,
						      shape, &holds);
	qsort(offers, count, sizeof(*offers), _by_start);
	for (double least = INFINITY; least > 0;) {
		double next = 0;

		for (size_t i = 0; i < count; i++)
			if (offers[i].speed < least)
				next = fmax(next, offers[i].speed);
		if ((least = next * DISTINCT_SPEED) > 0)
			_try_speed(offers, count, shape->request.nodes, size,
				   least, best);
	}
}

void plan_several_node_tasks(draft_plan_t *draft, const batch_t *batch)
{
	const run_nodes_t *nodes = draft->nodes;
	const shape_t *shape = batch->shape;
	choice_t best = {
		.hosts = ht_alloc(shape->request.nodes, sizeof(uint32_t)),
		.trial = ht_alloc(shape->request.nodes, sizeof(uint32_t))
	};
	offer_t *offers = ht_alloc(nodes->host_count, sizeof(*offers));
	size_t count = 0;

	for (size_t i = 0; i < nodes->host_count; i++)
		if (host_ready_task_slots(&nodes->hosts[i], shape))
			offers[count++] =
				(offer_t){ i, nodes->hosts[i].node->component,
					   draft_plan_speed(draft, i, shape),
					   0 };
	for (size_t i = 0; i < batch->count; i++) {
		_choose_nodes(draft, shape, batch->sizes[i], offers, count,
			      &best);
		if (isinf(best.end))
			break;
		draft_plan_book(draft, batch->tasks[i], shape, best.hosts,
				best.start, best.end);
		for (uint32_t n = 0; n < shape->request.nodes; n++) {
			ht_resources_t holds;

			draft_plan_earliest(draft, best.hosts[n], shape,
					    &holds);
			ht_timeline_take(&draft->timelines[best.hosts[n]],
					 &holds, best.start, best.end);
		}
	}
	free(offers);
	free(best.hosts);
	free(best.trial);
}
