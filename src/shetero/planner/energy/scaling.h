/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One placement of the tasks, while their frequencies are being chosen. */
#pragma once

#include <math.h>

#include "src/shetero/planner/energy/energy.h"
#include "src/shetero/planner/energy/replay.h"

/* Random runs are made this many at a time, which compilers vectorize. */
#define HT_LANES 32

typedef struct {
	float lane[HT_LANES];
} ht_lanes_t;

/* Random factors on the run times: one row of tasks for each batch of runs. */
typedef struct {
	ht_lanes_t *factors;
	uint32_t batches; /* 0 if run times are exact */
} ht_noise_t;

/* One batch of random runs. */
typedef struct {
	ht_lanes_t makespans;
	ht_lanes_t joules;
} ht_runs_t;

/* The random runs that end late, and all the energy that they take. */
typedef struct {
	uint32_t runs;
	double joules;
} ht_misses_t;

#define HT_ANY_MISSES ((ht_misses_t){ UINT32_MAX, INFINITY })

typedef struct {
	double joules; /* if the estimates hold */
	double mean_joules; /* the same, if there are no random runs */
	ht_misses_t misses;
} ht_outcome_t;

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

/* The rest is in runs.c. */

/* Large dags get fewer runs. Free the factors. */
ht_noise_t ht_noise_create(const ht_dag_t *dag, double spread, uint64_t seed);

/* After ht_scaling_run(), and before the first sample at these speeds. */
void ht_scaling_prepare(ht_scaling_t *scaling);
ht_runs_t ht_scaling_sample(ht_scaling_t *scaling, const ht_noise_t *noise,
			    uint32_t batch);

static inline bool ht_misses_within(ht_misses_t misses, ht_misses_t most)
{
	return (misses.runs <= most.runs) && (misses.joules <= most.joules);
}

/* Makes all the runs, but stops once the misses are not within "most". */
ht_outcome_t ht_scaling_outcome(ht_scaling_t *scaling, const ht_noise_t *noise,
				ht_misses_t most);
