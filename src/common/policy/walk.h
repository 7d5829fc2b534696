/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One walk down the queue, shared by the files that decide during it. */
#pragma once

#include "src/common/policy/candidates.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/demand.h"
#include "src/common/policy/user_usage.h"

typedef struct {
	ht_decision_t decision;
	ht_class_set_t accept;
	candidate_t awaited;
	uint32_t waiting_tasks;
	int first_node;
	double gain;
	double max_wait;
	bool reserves;
	bool refuses_nothing_yet; /* so the bound on its wait does not run */
	bool cannot_start_yet;
} placement_plan_t;

typedef struct {
	uint32_t uid;
	candidate_t place;
} waiter_booking_t;

typedef struct {
	ht_engine_t *engine;
	user_usage_t *usage;
	availability_t *availability;
	demand_t demand;
	surcharge_t surcharge; /* of the job that is being placed */
	double now;
	bool several_users; /* have jobs ready */
	waiter_booking_t *bookings;
	size_t booking_count;
	size_t waiters; /* for one node */
	size_t parallel_choices; /* jobs that have weighed a wait */
	size_t unmixed; /* jobs that were looked at for parallel_keep_unmixed()
			 */
	bool blocked; /* a job ahead cannot start, and backfill may reserve for
			 it */
	size_t startable;
	bool *unbookable; /* by node; outlasts the walk */
	bool contested; /* a later job needs a booked node, so walk again */
} pass_t;

/* Plans the job that candidate_to_start_on() has just placed onto its nodes. */
static inline void pass_start(pass_t *pass, const job_t *job,
			      const candidate_t *candidate, bookings_met_t met)
{
	const ht_allocation_t *allocation = &pass->availability->allocation;

	for (uint32_t i = 0;
	     (met == BOOKINGS_CONTESTED) && (i < allocation->count); i++)
		pass->unbookable[allocation->grants[i].node] = true;
	pass->contested |= (met == BOOKINGS_CONTESTED);
	availability_start(pass->availability, allocation,
			   cost_run_time(job, candidate->class));
	pass->startable++;
}
