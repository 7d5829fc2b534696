/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One walk down the queue, shared by the files that decide during it. */
#pragma once

#include "src/common/policy/room.h"

typedef struct {
	ht_decision_t decision;
	ht_class_set_t accept;
	spot_t awaited;
	uint32_t waiting_tasks;
	int near_node;
	double gain;
} placement_plan_t;

typedef struct {
	uint32_t uid;
	int class;
	int node;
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
	room_t *room;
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

/* pass.c: plans the job onto a free node. */
void pass_start(pass_t *pass, const job_t *job, const spot_t *spot);

/*
 * waiting.c: books "tasks" of the job's tasks on busy nodes, and fills in the
 * verdict, if each is better off there than on "free".
 */
bool waiting_books(pass_t *pass, const job_t *job, uint32_t tasks,
		   const spot_t *free, const ceiling_t *ceiling,
		   placement_plan_t *verdict);
/* Whether one more job may be kept pending at all. */
bool waiting_is_allowed(const pass_t *pass, const job_t *job);
/* The classes that the job likes at least as well as the given one. */
ht_class_set_t waiting_accepts(const ht_engine_t *engine, const job_t *job,
			       int class);

/* wide.c: plans a job of several nodes, or a heterogeneous job's components. */
void wide_place(pass_t *pass, job_t *job);
