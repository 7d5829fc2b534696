/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides whether the annealer accepts a change, as objective.h describes. */
#include "src/shetero/planner/energy/objective.h"

#include <math.h>
#include <stdlib.h>

#define BATCH_GROWTH 6.0 /* from the first epoch to the last */
#define FIRST_PENALTY 5.0
#define LAST_PENALTY 60.0
/* The standard errors by which a change must lose to drop out early. */
#define STANDARD_ERRORS 1.5
/* An offer costs all the random runs, so smaller gains wait an epoch. */
#define WORTH_AN_OFFER 0.999

typedef struct {
	double sum;
	double squares;
} sums_t;

typedef struct {
	float makespan;
	float joules;
} run_t;

static void _add(sums_t *sums, double value)
{
	sums->sum += value;
	sums->squares += value * value;
}

static double _deviation(sums_t sums, double runs)
{
	return sqrt(fmax(0, sums.squares - (sums.sum * sums.sum / runs)) /
		    runs);
}

/* Estimates the quantile from the mean and deviation, which vary smoothly. */
static double _smooth_quantile(const ht_objective_t *objective, sums_t sums,
			       double runs)
{
	return (sums.sum / runs) +
	       (objective->deviations * _deviation(sums, runs));
}

static double _cost(const ht_objective_t *objective, double joules,
		    double lateness)
{
	double excess = fmax(
		0, lateness + (objective->multiplier / 2 / objective->penalty));

	return log(joules) + (objective->penalty * excess * excess);
}

static ht_runs_t _sample(ht_objective_t *objective, ht_scaling_t *scaling,
			 uint32_t batch)
{
	const ht_noise_t *noise = &objective->search->noise;

	objective->effort++;
	return ht_scaling_sample(scaling, noise,
				 (objective->first_batch + batch) %
					 noise->batches);
}

static int _longest_first(const void *left, const void *right)
{
	return HT_COMPARE(((const run_t *) right)->makespan,
			  ((const run_t *) left)->makespan);
}

/* Measures the quantile on all the runs, and fits _smooth_quantile() to it. */
static void _calibrate(ht_objective_t *objective, ht_scaling_t *scaling)
{
	const ht_energy_search_t *search = objective->search;
	uint32_t count = search->noise.batches * HT_LANES, late = 0;
	run_t *runs = ht_alloc(count, sizeof(*runs)), *run = runs;
	double wasted = 0, joules = 0, deviation;
	sums_t all = { 0 };

	for (uint32_t batch = 0; batch < search->noise.batches; batch++) {
		ht_runs_t some =
			ht_scaling_sample(scaling, &search->noise, batch);

		for (int i = 0; i < HT_LANES; i++, run++) {
			*run = (run_t){ some.makespans.lane[i],
					some.joules.lane[i] };
			_add(&all, run->makespan);
			joules += run->joules;
		}
	}
	objective->current.joules = joules / count;
	qsort(runs, count, sizeof(*runs), _longest_first);
	for (; late < HT_MIN(count - 1, search->allowed.runs); late++) {
		wasted += runs[late].joules;
		if (wasted > search->allowed.joules)
			break;
	}
	objective->quantile = runs[late].makespan;
	deviation = _deviation(all, count);
	objective->deviations =
		deviation ? fmax(0, (objective->quantile - (all.sum / count)) /
					    deviation)
			  : 0;
	free(runs);
}

void ht_objective_begin(ht_objective_t *objective, ht_scaling_t *scaling,
			double left)
{
	ht_energy_search_t *search = objective->search;
	ht_evaluation_t *current = &objective->current;
	double ratio;

	ht_energy_search_offer(search, scaling);
	ratio = ht_scaling_run(scaling, &current->planned_joules) /
		search->longest;
	ht_scaling_prepare(scaling);
	current->joules = current->planned_joules;
	objective->refused = 0;
	objective->first_batch += objective->batches;
	objective->batches = (uint32_t) fmin(search->noise.batches,
					     objective->last_batches /
						     pow(BATCH_GROWTH, left));
	for (uint32_t batch = 0; batch < objective->batches; batch++)
		current->runs[batch] = _sample(objective, scaling, batch);
	if (objective->batches) {
		_calibrate(objective, scaling);
		ratio = fmax(ratio,
			     objective->quantile / search->goal->deadline);
	}
	current->lateness = log(ratio);
	objective->penalty =
		LAST_PENALTY * pow(FIRST_PENALTY / LAST_PENALTY, left);
	/* Aim a little early, so that most epochs end within the limits. */
	objective->multiplier =
		fmax(0, objective->multiplier + (2 * FIRST_PENALTY *
						 (current->lateness + 0.001)));
}

/* False as soon as the trial is unlikely to cost "most" or less. */
static bool _race(ht_objective_t *objective, ht_scaling_t *scaling, double most)
{
	ht_evaluation_t *trial = &objective->trial;
	sums_t before = { 0 }, after = { 0 }, change = { 0 };
	double quantile = 0, deadline = objective->search->goal->deadline;
	double joules_before = 0, joules_after = 0;

	ht_scaling_prepare(scaling);
	for (uint32_t batch = 0; batch < objective->batches; batch++) {
		const ht_runs_t *old = &objective->current.runs[batch];
		const ht_runs_t *new = &trial->runs[batch];
		double runs = (batch + 1) * HT_LANES, error;

		trial->runs[batch] = _sample(objective, scaling, batch);
		for (int i = 0; i < HT_LANES; i++) {
			float was = old->makespans.lane[i],
			      is = new->makespans.lane[i];

			_add(&before, was);
			_add(&after, is);
			_add(&change, is - was);
			joules_before += old->joules.lane[i];
			joules_after += new->joules.lane[i];
		}
		trial->joules = objective->current.joules * joules_after /
				joules_before;
		quantile = objective->quantile *
			   _smooth_quantile(objective, after, runs) /
			   _smooth_quantile(objective, before, runs);
		/* Against the outcome of all the batches, so 0 at the last. */
		error = _deviation(change, runs) *
			sqrt((1 / runs) -
			     (1.0 / (objective->batches * HT_LANES)));
		if (_cost(objective, trial->joules,
			  log((quantile - (STANDARD_ERRORS * error)) /
			      deadline)) > most)
			return false;
	}
	objective->quantile = quantile;
	trial->lateness = fmax(trial->lateness, log(quantile / deadline));
	memcpy(objective->current.runs, trial->runs,
	       objective->batches * sizeof(ht_runs_t));
	return true;
}

bool ht_objective_accepts(ht_objective_t *objective, ht_scaling_t *scaling,
			  double allowance)
{
	ht_energy_search_t *search = objective->search;
	ht_evaluation_t *current = &objective->current,
			*trial = &objective->trial;
	double most = _cost(objective, current->joules, current->lateness) +
		      allowance;

	objective->effort++;
	trial->lateness = log(ht_scaling_run(scaling, &trial->planned_joules) /
			      search->longest);
	/* Until _race() measures it, assume catching up costs as before. */
	trial->joules = trial->planned_joules +
			(current->joules - current->planned_joules);
	if ((_cost(objective, trial->joules, trial->lateness) > most) ||
	    (objective->batches && !_race(objective, scaling, most)))
		return false;
	current->planned_joules = trial->planned_joules;
	current->joules = trial->joules;
	current->lateness = trial->lateness;
	if ((current->lateness < objective->refused) &&
	    (current->joules < search->best_joules * WORTH_AN_OFFER)) {
		objective->effort += search->noise.batches;
		if (!ht_energy_search_offer(search, scaling))
			objective->refused =
				current->lateness + log(WORTH_AN_OFFER);
	}
	return true;
}
