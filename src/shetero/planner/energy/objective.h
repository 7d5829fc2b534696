/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cost of a plan during annealing: log energy plus a penalty on lateness
 * (an augmented Lagrangian). A changed plan and the current one are compared on
 * the same random runs, a batch at a time, and the change is rejected once it
 * clearly costs too much. Most fail at once, which leaves time to test the
 * close ones on many runs.
 */
#pragma once

#include "src/shetero/planner/energy/search.h"

#define HT_OBJECTIVE_BATCHES 48

typedef struct {
	double planned_joules; /* if the estimates hold */
	double joules; /* the mean of the random runs */
	double lateness; /* a logarithm; positive if a limit is broken */
	ht_runs_t runs[HT_OBJECTIVE_BATCHES];
} ht_evaluation_t;

typedef struct {
	ht_energy_search_t *search;
	double last_batches; /* from 6 to HT_OBJECTIVE_BATCHES */
	double effort; /* spent so far, in batches of random runs */
	ht_evaluation_t current;
	ht_evaluation_t trial;

	/* Set for each epoch. */
	uint32_t first_batch;
	uint32_t batches;
	double deviations; /* standard deviations from the mean to "quantile" */
	double quantile; /* the makespan that only the allowed runs exceed */
	double multiplier; /* the Lagrange multiplier of lateness */
	double penalty;
	double refused; /* the least lateness that the search turned down */
} ht_objective_t;

/*
 * Begins an epoch with this plan and fresh runs. As "left" falls from 1 to 0,
 * the number of runs and the penalty on lateness grow.
 */
void ht_objective_begin(ht_objective_t *objective, ht_scaling_t *scaling,
			double left);

/*
 * Whether the cost rises by no more than "allowance". If so, this becomes the
 * current plan, and is offered to the energy search if it may be the best.
 */
bool ht_objective_accepts(ht_objective_t *objective, ht_scaling_t *scaling,
			  double allowance);
