/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/energy/search.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"

/* Two standard errors less, as the search fits itself to these runs. */
static double _cautious_share(double risk, double runs)
{
	return (risk * runs > 0)
		       ? fmax(0, 1 - (2 * sqrt((1 - risk) / (risk * runs))))
		       : 0;
}

static void _set_limits(ht_saver_t *saver, const ht_plan_t *fastest,
			const ht_energy_t *reckless)
{
	const ht_goal_t *goal = saver->goal;
	ht_pacing_t pacing = ht_pacing_create(fastest, goal);
	ht_outcome_t outcome =
		ht_pacing_outcome(&pacing, &saver->noise, HT_ANY_MISSES);
	ht_misses_t least = outcome.misses;
	double runs = saver->noise.batches * HT_LANES;

	saver->allowed.runs = (uint32_t) fmax(
		least.runs,
		runs * goal->risk * _cautious_share(goal->risk, runs));
	saver->allowed.joules = INFINITY;
	if (reckless) {
		/* A plan with a margin takes more energy, so is late less. */
		double risk = goal->overhead * reckless->risk / 2;

		saver->allowed.joules =
			fmax(least.joules, runs * goal->overhead *
						   reckless->failure_joules *
						   _cautious_share(risk, runs));
	}
	saver->longest =
		fmax(goal->deadline * (1 - goal->margin), pacing.makespan);
	saver->best_joules = outcome.mean_joules;
	saver->most_joules = outcome.joules;
	ht_pacing_write(&pacing, saver->best.slots);
	ht_pacing_free(&pacing);
}

ht_saver_t ht_saver_create(const ht_plan_t *fastest, const ht_goal_t *goal,
			   const ht_planning_t *planning,
			   const ht_energy_t *reckless)
{
	double spread = ht_goal_limits_misses(goal) ? goal->spread : 0;
	ht_saver_t saver = {
		.goal = goal,
		.planning = planning,
		.began = ht_monotonic(),
		.noise = ht_noise_create(fastest->dag, spread, planning->seed),
		.best = ht_plan_clone(fastest),
	};

	_set_limits(&saver, fastest, reckless);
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

/* Infinite if these speeds break a limit. */
static double _mean_joules(const ht_saver_t *saver, ht_pacing_t *pacing)
{
	ht_outcome_t outcome;

	if (ht_pacing_run(pacing, NULL) > saver->longest)
		return INFINITY;
	outcome = ht_pacing_outcome(pacing, &saver->noise, saver->allowed);
	return ht_misses_within(outcome.misses, saver->allowed)
		       ? outcome.mean_joules
		       : INFINITY;
}

bool ht_saver_accepts(const ht_saver_t *saver, ht_pacing_t *pacing)
{
	return isfinite(_mean_joules(saver, pacing));
}

bool ht_saver_offer(ht_saver_t *saver, ht_pacing_t *pacing)
{
	double bar = saver->best_joules * (1 - HT_PLAN_ROUNDING), joules;

	/* Random runs take no less on average, so this spares most of them. */
	ht_pacing_run(pacing, &joules);
	if (joules >= fmin(bar, saver->most_joules))
		return false;
	joules = _mean_joules(saver, pacing);
	if (joules >= bar)
		return false;
	saver->best_joules = joules;
	ht_pacing_write(pacing, saver->best.slots);
	return true;
}
