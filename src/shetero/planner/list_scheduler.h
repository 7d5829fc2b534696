/* SPDX-License-Identifier: GPL-2.0-or-later */
/* List scheduling. Every method builds its plans with it, by its own rule. */
#pragma once

#include "src/shetero/planner/host_index.h"

/*
 * Among the tasks whose parents are placed, the one of highest priority goes
 * next, to where its end + tail + joule_seconds x energy is least.
 */
typedef struct {
	const double *priority; /* by task */
	const double *tails; /* by task and group; may be NULL */
	const uint32_t *pins; /* by task: a host or HT_NOTHING; may be NULL */
	const ht_slot_t *fixed; /* by task: host, variant, speed; or NULL */
	double joule_seconds;
	bool insertion;
	bool backward; /* children first, on empty nodes, in reversed time */
} ht_list_rule_t;

/* Works through a plan's queue, one workflow at a time. */
typedef struct {
	ht_plan_t *plan;
	ht_span_t workflow;
	double release; /* no task starts before the previous workflow did */
	ht_host_index_t *index; /* bookings of the earlier workflows */
	ht_host_index_t *empty;
	uint32_t *waiting;
} ht_list_scheduler_t;

/* Starts at the first workflow. */
void ht_list_scheduler_init(ht_list_scheduler_t *scheduler, ht_plan_t *plan);
void ht_list_scheduler_free(ht_list_scheduler_t *scheduler);

/* Fills the workflow's slots, books nothing, and gives the last end. */
double ht_list_scheduler_try(ht_list_scheduler_t *scheduler,
			     const ht_list_rule_t *rule, ht_slot_t *slots);

/* Books the plan's own slots for this workflow, and turns to the next. */
void ht_list_scheduler_advance(ht_list_scheduler_t *scheduler, ht_span_t next);
