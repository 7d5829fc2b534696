/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One placement of the tasks, while their frequencies are being chosen. */
#pragma once

#include "src/common/plan/energy.h"
#include "src/common/plan/replay.h"

/* Random factors on the run times: one row of tasks for each run. */
typedef struct {
	float *factors;
	uint32_t runs;
} ht_noise_t;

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
} ht_pacing_t;

/* As many runs as "most", or fewer for a large dag. Free the factors. */
ht_noise_t ht_noise_create(const ht_dag_t *dag, double spread, uint32_t most,
			   uint64_t seed);

/* Starts at the plan's own speeds. */
ht_pacing_t ht_pacing_create(const ht_plan_t *plan, const ht_goal_t *goal);
void ht_pacing_free(ht_pacing_t *pacing);

/* Gives the makespan. "factors", by task, may be NULL; so may "joules". */
double ht_pacing_run(ht_pacing_t *pacing, const float *factors, double *joules);

/* The runs that miss the deadline; it stops counting above "enough". */
uint32_t ht_pacing_misses(ht_pacing_t *pacing, const ht_noise_t *noise,
			  uint32_t enough);

/* Writes the placement, with its speeds and the times that follow. */
void ht_pacing_write(ht_pacing_t *pacing, ht_slot_t *slots);
