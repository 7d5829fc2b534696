/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cost of a plan during annealing: log energy plus a penalty on lateness
 * (an augmented Lagrangian). A change races the current plan through the same
 * random runs, and drops out once it is clearly too costly. Most do so at once,
 * which leaves time to judge the close ones on many runs.
 */
#pragma once

#include "src/shetero/planner/energy/search.h"

#define HT_JUDGE_BATCHES 48

typedef struct {
	double planned_joules; /* if the estimates hold */
	double joules; /* the mean of the random runs */
	double lateness; /* a logarithm; positive if a limit is broken */
	ht_runs_t runs[HT_JUDGE_BATCHES];
} ht_verdict_t;

typedef struct {
	ht_saver_t *saver;
	double last_batches; /* from 6 to HT_JUDGE_BATCHES */
	double effort; /* spent so far, in batches of random runs */
	ht_verdict_t current;
	ht_verdict_t trial;

	/* Set for each epoch. */
	uint32_t first_batch;
	uint32_t batches;
	double deviations; /* from the mean makespan to the one that must fit */
	double bad_case; /* that makespan, for the current plan */
	double price; /* of lateness */
	double stiffness;
	double refused; /* the least lateness that the saver turned down */
} ht_judge_t;

/*
 * Begins an epoch with this plan and fresh runs. As "left" falls from 1 to 0,
 * the runs become more and the limits harder.
 */
void ht_judge_begin(ht_judge_t *judge, ht_pacing_t *pacing, double left);

/*
 * Whether the cost rises by no more than "allowance". If so, this becomes the
 * current plan, and is offered to the saver if it may be the best.
 */
bool ht_judge_admits(ht_judge_t *judge, ht_pacing_t *pacing, double allowance);
