/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Monte Carlo runs of a plan, which estimate its mean energy and its risk. */
#pragma once

#include <math.h>

#include "src/shetero/planner/energy/scaling.h"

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
