/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Frequency scaling: one placement of tasks, whose speeds a search varies. */
#pragma once

#include "src/shetero/planner/energy/energy.h"
#include "src/shetero/planner/energy/replay.h"

/* Random runs are made this many at a time, which compilers vectorize. */
#define HT_LANES 32

typedef struct {
	float lane[HT_LANES];
} ht_lanes_t;

/* The arrays go by the replay's positions. */
typedef struct {
	const ht_plan_t *plan;
	const ht_goal_t *goal;
	ht_replay_t replay;
	double idle_watts; /* of all the nodes in use */
	double *full_seconds; /* at full speed */
	double *watts; /* above idle, at full speed */
	const ht_frequency_levels_t **levels;
	double *speeds; /* as shares of full speed */
	/* These three are set by ht_scaling_run(). */
	double *seconds;
	double *ends;
	double makespan;
	ht_catch_up_t *catch_ups; /* set by ht_scaling_prepare() */
	double *paths; /* scratch */
	ht_lanes_t *lanes; /* scratch */
} ht_scaling_t;

/* Starts at the plan's own speeds. */
ht_scaling_t ht_scaling_create(const ht_plan_t *plan, const ht_goal_t *goal);
void ht_scaling_free(ht_scaling_t *scaling);

/* Gives the makespan if the estimates hold. "joules" may be NULL. */
double ht_scaling_run(ht_scaling_t *scaling, double *joules);

/* Writes the placement, with its speeds and the times that follow. */
void ht_scaling_write(ht_scaling_t *scaling, ht_slot_t *slots);
