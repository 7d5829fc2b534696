/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plans jobs of several nodes, and the components of heterogeneous jobs. */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/pass.h"

/*
 * Backfill plans by time limits, so a job that cannot do without a booked node
 * would have its start put off by the whole wait, and later jobs let in first.
 */
static void _contest_bookings(pass_t *pass, const job_t *job)
{
	int count = (int) pass->engine->site.cluster->node_count;
	uint32_t needed = job->facts.demand.nodes, booked = 0, others = 0;

	for (int node = 0; (node < count) && (others < needed); node++)
		if (room_fits_ever(pass->room, job, node))
			*(room_is_booked(pass->room, node) ? &booked
							   : &others) += 1;
	if ((others >= needed) || (others + booked < needed))
		return;
	pass->contested = true;
	for (int node = 0; node < count; node++)
		pass->unbookable[node] |= room_fits_ever(pass->room, job, node);
}

/* Takes free nodes tier by tier. Gives the run time, or 0 for too few. */
static double _take_nodes(pass_t *pass, const job_t *job)
{
	ht_class_set_t usable = cost_usable_classes(pass->engine, job);
	uint32_t missing = job->facts.demand.nodes;
	double run_time = 0;

	for (int tier = 0;
	     missing && (tier < pass->engine->site.cluster->class_count);
	     tier++) {
		HT_EACH_CLASS(usable, c) {
			while (missing && (job->advice.tier[c] == tier)) {
				spot_t spot =
					room_free_in_class(pass->room, job, c);

				if (spot.node == HT_NO_NODE)
					break;
				pass_start(pass, job, &spot);
				run_time =
					fmax(run_time, cost_run_time(job, c));
				missing--;
			}
		}
	}
	if (missing && pass->booking_count)
		_contest_bookings(pass, job);
	return missing ? 0 : run_time;
}

static int _heaviest_first(const void *left, const void *right)
{
	const job_t *a = *(job_t *const *) left, *b = *(job_t *const *) right;

	return (a->work != b->work) ? HT_COMPARE(b->work, a->work)
				    : HT_COMPARE(a->facts.id, b->facts.id);
}

/* The heaviest sets the pace; each other takes the slowest nodes that keep it.
 */
static void _place_components(pass_t *pass, const job_t *group)
{
	job_t **components = ht_alloc(group->parent_count, sizeof(*components));
	double pace = 0;

	for (uint32_t i = 0; i < group->parent_count; i++)
		components[i] = parent_edge(group, i)->parent;
	qsort(components, group->parent_count, sizeof(*components),
	      _heaviest_first);
	for (uint32_t i = 0; i < group->parent_count; i++) {
		job_t *job = components[i];

		if (!job_is_pending(job))
			continue;
		cost_set_tiers(pass->engine, job, pace);
		pace = fmax(pace, fmax(_take_nodes(pass, job),
				       cost_least_time(pass->engine, job)));
	}
	free(components);
}

void wide_place(pass_t *pass, job_t *job)
{
	if (!job->facts.het_id)
		_take_nodes(pass, job);
	else if (job->group && (job->facts.id == job->facts.het_id))
		_place_components(pass, job->group);
}
