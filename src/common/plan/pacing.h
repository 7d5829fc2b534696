/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One placement of the tasks, while their frequencies are being chosen. */
#pragma once

#include <math.h>

#include "src/common/plan/energy.h"
#include "src/common/plan/replay.h"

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

/* The random runs that end late, and all the energy that they take. */
typedef struct {
	uint32_t runs;
	double joules;
} ht_misses_t;

#define HT_ANY_MISSES ((ht_misses_t){ UINT32_MAX, INFINITY })

/* The arrays go by the replay's positions. */
typedef struct {
	const ht_plan_t *plan;
	const ht_goal_t *goal;
	ht_replay_t replay;
	double idle_watts; /* of all the nodes in use */
	double *full_seconds; /* at full speed */
	double *watts; /* above idle, at full speed */
	const ht_steps_t **steps;
	double *speeds; /* as shares of full speed */
	double *seconds; /* scratch */
	double *ends; /* set by ht_pacing_run() */
	ht_lanes_t *lanes; /* scratch */
} ht_pacing_t;

/* Large dags get fewer runs. Free the factors. */
ht_noise_t ht_noise_create(const ht_dag_t *dag, double spread, uint64_t seed);

/* Starts at the plan's own speeds. */
ht_pacing_t ht_pacing_create(const ht_plan_t *plan, const ht_goal_t *goal);
void ht_pacing_free(ht_pacing_t *pacing);

/* Gives the makespan if the estimates hold. "joules" may be NULL. */
double ht_pacing_run(ht_pacing_t *pacing, double *joules);

/* The makespans of one batch of random runs. */
ht_lanes_t ht_pacing_sample(ht_pacing_t *pacing, const ht_noise_t *noise,
			    uint32_t batch);

/* The energy of the runs that gave these makespans. */
ht_lanes_t ht_pacing_joules(const ht_pacing_t *pacing, const ht_noise_t *noise,
			    uint32_t batch, const ht_lanes_t *makespans);

static inline bool ht_misses_within(ht_misses_t misses, ht_misses_t most)
{
	return (misses.runs <= most.runs) && (misses.joules <= most.joules);
}

/* It stops counting once they are not within "most". */
ht_misses_t ht_pacing_misses(ht_pacing_t *pacing, const ht_noise_t *noise,
			     ht_misses_t most);

/* A step as a share of full speed; 1 if there are no steps. */
double ht_step_speed(const ht_steps_t *steps, size_t index);
/* The step nearest to a speed, or "offset" steps from it if there is one. */
double ht_step_near(const ht_steps_t *steps, double speed, int offset);

/* Writes the placement, with its speeds and the times that follow. */
void ht_pacing_write(ht_pacing_t *pacing, ht_slot_t *slots);
