/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/availability.h"
#include "src/common/policy/candidates.h"
#include "src/common/policy/components.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/walk.h"

/* Gives its run time, or 0 if it does not fit now. */
static double _start(pass_t *pass, const job_t *job)
{
	bookings_met_t met;
	candidate_t free = candidate_to_start_on(pass->availability, job, &met);

	if (free.node == HT_NO_NODE)
		return 0;
	pass_start(pass, job, &free, met);
	return cost_run_time(job, free.class);
}

static int _heaviest_first(const void *left, const void *right)
{
	const job_t *a = *(job_t *const *) left, *b = *(job_t *const *) right;

	return (a->work != b->work) ? HT_COMPARE(b->work, a->work)
				    : HT_COMPARE(a->facts.id, b->facts.id);
}

/*
 * The heaviest sets the pace; each other takes the slowest nodes that keep it.
 */
void components_place(pass_t *pass, const job_t *group)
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
		cost_order_classes(pass->engine, job, pace, NULL);
		pace = fmax(pace, fmax(_start(pass, job),
				       cost_least_time(pass->engine, job)));
	}
	free(components);
}
