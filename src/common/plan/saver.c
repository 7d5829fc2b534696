/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/plan/saver.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"

#define FITTED_RUNS 4000

static void _set_limits(ht_saver_t *saver, const ht_plan_t *fastest)
{
	const ht_goal_t *goal = saver->goal;
	ht_pacing_t pacing = ht_pacing_create(fastest, goal);
	double late = goal->risk * saver->noise.batches * HT_LANES;

	/* Two standard errors less, as the search fits itself to these runs. */
	late -= 2 * sqrt(late * (1 - goal->risk));
	saver->misses = (uint32_t) fmax(
		late, ht_pacing_misses(&pacing, &saver->noise, UINT32_MAX));
	saver->longest = fmax(goal->deadline * (1 - goal->margin),
			      ht_pacing_run(&pacing, &saver->best_joules));
	ht_pacing_write(&pacing, saver->best.slots);
	ht_pacing_free(&pacing);
}

ht_saver_t ht_saver_create(const ht_plan_t *fastest, const ht_goal_t *goal,
			   const ht_planning_t *planning)
{
	ht_saver_t saver = {
		.goal = goal,
		.planning = planning,
		.began = ht_monotonic(),
		.noise = ht_noise_create(fastest->dag, goal->spread,
					 FITTED_RUNS, planning->seed),
		.best = ht_plan_clone(fastest),
	};

	_set_limits(&saver, fastest);
	return saver;
}

void ht_saver_free(ht_saver_t *saver)
{
	ht_plan_free(&saver->best);
	free(saver->noise.factors);
}

bool ht_saver_continues(ht_saver_t *saver)
{
	if (saver->planning->progress)
		saver->planning->progress("energy", saver->done);
	saver->cut_short |=
		ht_monotonic() - saver->began > saver->planning->time_limit;
	return !saver->cut_short;
}

bool ht_saver_accepts(const ht_saver_t *saver, ht_pacing_t *pacing)
{
	return (ht_pacing_run(pacing, NULL) <= saver->longest) &&
	       ((saver->misses >= saver->noise.batches * HT_LANES) ||
		(ht_pacing_misses(pacing, &saver->noise, saver->misses) <=
		 saver->misses));
}

bool ht_saver_offer(ht_saver_t *saver, ht_pacing_t *pacing)
{
	double joules;

	ht_pacing_run(pacing, &joules);
	if ((joules >= saver->best_joules * (1 - HT_PLAN_ROUNDING)) ||
	    !ht_saver_accepts(saver, pacing))
		return false;
	saver->best_joules = joules;
	ht_pacing_write(pacing, saver->best.slots);
	return true;
}
