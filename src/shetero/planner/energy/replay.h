/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's order of tasks, for running it again with other run times. */
#pragma once

#include "src/shetero/planner/plan.h"

/* A task waits until "lag" seconds after the end of an earlier one. */
typedef struct {
	uint32_t earlier; /* a position */
	double lag;
} ht_wait_t;

/*
 * Tasks stand at positions, in the order of their starts. Each waits for its
 * inputs, and for the tasks whose CPUs, memory and GPUs it takes over, so any
 * run times give a valid plan.
 */
typedef struct {
	uint32_t count;
	uint32_t *tasks; /* by position */
	uint32_t *first_wait; /* like graph_side_t's "first" */
	ht_wait_t *waits;
	uint32_t wait_count;
} ht_replay_t;

#define HT_EACH_WAIT(replay, at, wait) \
	const ht_wait_t *(wait) = (replay)->waits + (replay)->first_wait[at]; \
	(wait) < (replay)->waits + (replay)->first_wait[(at) + 1]; \
	(wait)++

ht_replay_t ht_replay_create(const ht_plan_t *plan);
void ht_replay_free(ht_replay_t *replay);

/* The arrays go by position. */
static inline double ht_replay_start(const ht_replay_t *replay, uint32_t at,
				     const double *ends)
{
	double start = 0;

	for (HT_EACH_WAIT(replay, at, wait)) {
		double time = ends[wait->earlier] + wait->lag;

		start = HT_MAX(start, time);
	}
	return start;
}

/* Fills "ends", and gives the last of them. */
double ht_replay_run(const ht_replay_t *replay, const double *seconds,
		     double *ends);

/* Sets the longest path from each task's start to the plan's end. */
void ht_replay_paths(const ht_replay_t *replay, const double *seconds,
		     double *paths);

/*
 * Sets how critical each task is, as a logarithm: the share of the paths that
 * pass through it, where each "softness" seconds shorter counts e times less.
 */
void ht_replay_criticality(const ht_replay_t *replay, const double *seconds,
			   double softness, double *log_shares);
