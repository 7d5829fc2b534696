/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One walk down the queue, shared by the files that decide during it. */
#pragma once

#include "src/common/policy/candidates.h"

typedef struct {
	ht_decision_t decision;
	ht_class_set_t accept;
	candidate_t awaited;
	uint32_t waiting_tasks;
	int first_node;
	double gain;
} placement_plan_t;

typedef struct {
	uint32_t uid;
	candidate_t place;
} waiter_booking_t;

typedef struct {
	double held[HT_MAX_CLASSES]; /* nodes, by running jobs */
	double wanted; /* CPUs, by ready jobs */
} usage_t;

/* All zero is a census that has yet to be taken. */
typedef struct {
	bool taken;
	ht_map_t users; /* uid to usage_t */
	usage_t everyone;
} user_usage_t;

typedef struct {
	double own; /* the share of a class that a job's user holds */
	/* Of all that the job can use, the share that other users hold, plus
	 * the share that they are ready to take. Each is at most 1. */
	double others;
} class_usage_t;

typedef struct {
	ht_engine_t *engine;
	user_usage_t *usage;
	availability_t *availability;
	double now;
	bool several_users; /* have jobs ready */
	waiter_booking_t *bookings;
	size_t booking_count;
	size_t waiters;
	size_t startable;
	bool *unbookable; /* by node; outlasts the walk */
	bool contested; /* a later job needs a booked node, so walk again */
} pass_t;

/* census.c: the first question takes the census. */
class_usage_t user_usage_of(user_usage_t *usage, const ht_engine_t *engine,
			    const job_t *job, int class);
void user_usage_free(user_usage_t *usage);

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

/*
 * waiting.c: books "tasks" of the job's tasks on busy nodes, and fills in the
 * verdict, if each is better off there than on "free".
 */
bool waiting_books(pass_t *pass, const job_t *job, uint32_t tasks,
		   const candidate_t *free, placement_plan_t *plan);
/* Whether one more job may be kept pending at all. */
bool waiting_is_allowed(const pass_t *pass, const job_t *job);
/* The classes that the job likes at least as well as the given one. */
ht_class_set_t waiting_accepts(const ht_engine_t *engine, const job_t *job,
			       int class);

/* components.c: plans all components of a heterogeneous job. */
void components_place(pass_t *pass, const job_t *group);
