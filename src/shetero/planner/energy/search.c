/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets the energy search's limits, and keeps the best plan within them. */
#include "src/shetero/planner/energy/search.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"

/*
 * The share of the risk to allow: two standard errors less than all of it,
 * because the search overfits its own random runs.
 */
static double _cautious_share(double risk, double runs)
{
	return (risk * runs > 0)
		       ? fmax(0, 1 - (2 * sqrt((1 - risk) / (risk * runs))))
		       : 0;
}

static void _set_limits(ht_energy_search_t *search, const ht_plan_t *fastest,
			const ht_energy_t *baseline)
{
	const ht_goal_t *goal = search->goal;
	ht_scaling_t scaling = ht_scaling_create(fastest, goal);
	ht_outcome_t outcome =
		ht_scaling_outcome(&scaling, &search->noise, HT_ANY_MISSES);
	ht_misses_t least = outcome.misses;
	double runs = search->noise.batches * HT_LANES;

	search->allowed.runs = (uint32_t) fmax(
		least.runs,
		runs * goal->risk * _cautious_share(goal->risk, runs));
	search->allowed.joules = INFINITY;
	if (baseline) {
		/* A margin makes each run costlier, so fewer may be late. */
		double risk = goal->overhead * baseline->risk / 2;

		search->allowed.joules =
			fmax(least.joules, runs * goal->overhead *
						   baseline->failure_joules *
						   _cautious_share(risk, runs));
	}
	search->longest =
		fmax(goal->deadline * (1 - goal->margin), scaling.makespan);
	search->best_joules = outcome.mean_joules;
	search->most_joules = outcome.joules;
	ht_scaling_write(&scaling, search->best.slots);
	ht_scaling_free(&scaling);
}

ht_energy_search_t ht_energy_search_create(const ht_plan_t *fastest,
					   const ht_goal_t *goal,
					   const ht_planning_t *planning,
					   const ht_energy_t *baseline)
{
	double spread = ht_goal_limits_misses(goal) ? goal->spread : 0;
	ht_energy_search_t search = {
		.goal = goal,
		.planning = planning,
		.began = ht_monotonic(),
		.noise = ht_noise_create(fastest->dag, spread, planning->seed),
		.best = ht_plan_clone(fastest),
	};

	_set_limits(&search, fastest, baseline);
	return search;
}

void ht_energy_search_free(ht_energy_search_t *search)
{
	ht_plan_free(&search->best);
	free(search->noise.factors);
}

bool ht_energy_search_continues(ht_energy_search_t *search)
{
	if (search->planning->progress)
		search->planning->progress("energy", search->done);
	search->cut_short |=
		ht_monotonic() - search->began > search->planning->time_limit;
	return !search->cut_short;
}

/* Infinite if these speeds break a limit. */
static double _mean_joules(const ht_energy_search_t *search,
			   ht_scaling_t *scaling)
{
	ht_outcome_t outcome;

	if (ht_scaling_run(scaling, NULL) > search->longest)
		return INFINITY;
	outcome = ht_scaling_outcome(scaling, &search->noise, search->allowed);
	return ht_misses_within(outcome.misses, search->allowed)
		       ? outcome.mean_joules
		       : INFINITY;
}

bool ht_energy_search_accepts(const ht_energy_search_t *search,
			      ht_scaling_t *scaling)
{
	return isfinite(_mean_joules(search, scaling));
}

bool ht_energy_search_offer(ht_energy_search_t *search, ht_scaling_t *scaling)
{
	double bar = search->best_joules * (1 - HT_PLAN_ROUNDING), joules;

	/* Random runs take no less on average, so reject without them first. */
	ht_scaling_run(scaling, &joules);
	if (joules >= fmin(bar, search->most_joules))
		return false;
	joules = _mean_joules(search, scaling);
	if (joules >= bar)
		return false;
	search->best_joules = joules;
	ht_scaling_write(scaling, search->best.slots);
	return true;
}
