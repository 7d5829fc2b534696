/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/energy/objective.h"

#include <math.h>
#include <stdlib.h>

#define BATCH_GROWTH 6.0 /* from the first epoch to the last */
#define FIRST_STIFFNESS 5.0
#define LAST_STIFFNESS 60.0
/* The standard errors by which a change must lose to drop out early. */
#define DOUBT 1.5
/* Offers take all the runs, so smaller gains wait for the next epoch. */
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

/* A smooth stand-in for the makespan that only the allowed runs exceed. */
static double _stand_in(const ht_judge_t *judge, sums_t sums, double runs)
{
	return (sums.sum / runs) + (judge->deviations * _deviation(sums, runs));
}

static double _cost(const ht_judge_t *judge, double joules, double lateness)
{
	double excess =
		fmax(0, lateness + (judge->price / 2 / judge->stiffness));

	return log(joules) + (judge->stiffness * excess * excess);
}

static ht_runs_t _sample(ht_judge_t *judge, ht_pacing_t *pacing, uint32_t batch)
{
	const ht_noise_t *noise = &judge->saver->noise;

	judge->effort++;
	return ht_pacing_sample(pacing, noise,
				(judge->first_batch + batch) % noise->batches);
}

static int _longest_first(const void *left, const void *right)
{
	return HT_COMPARE(((const run_t *) right)->makespan,
			  ((const run_t *) left)->makespan);
}

/* Fits the stand-in to all the random runs. */
static void _calibrate(ht_judge_t *judge, ht_pacing_t *pacing)
{
	const ht_saver_t *saver = judge->saver;
	uint32_t count = saver->noise.batches * HT_LANES, late = 0;
	run_t *runs = ht_alloc(count, sizeof(*runs)), *run = runs;
	double wasted = 0, joules = 0, deviation;
	sums_t all = { 0 };

	for (uint32_t batch = 0; batch < saver->noise.batches; batch++) {
		ht_runs_t some = ht_pacing_sample(pacing, &saver->noise, batch);

		for (int i = 0; i < HT_LANES; i++, run++) {
			*run = (run_t){ some.makespans.lane[i],
					some.joules.lane[i] };
			_add(&all, run->makespan);
			joules += run->joules;
		}
	}
	judge->current.joules = joules / count;
	qsort(runs, count, sizeof(*runs), _longest_first);
	for (; late < HT_MIN(count - 1, saver->allowed.runs); late++) {
		wasted += runs[late].joules;
		if (wasted > saver->allowed.joules)
			break;
	}
	judge->bad_case = runs[late].makespan;
	deviation = _deviation(all, count);
	judge->deviations =
		deviation ? fmax(0, (judge->bad_case - (all.sum / count)) /
					    deviation)
			  : 0;
	free(runs);
}

void ht_judge_begin(ht_judge_t *judge, ht_pacing_t *pacing, double left)
{
	ht_saver_t *saver = judge->saver;
	ht_verdict_t *current = &judge->current;
	double ratio;

	ht_saver_offer(saver, pacing);
	ratio = ht_pacing_run(pacing, &current->planned_joules) /
		saver->longest;
	ht_pacing_prepare(pacing);
	current->joules = current->planned_joules;
	judge->refused = 0;
	judge->first_batch += judge->batches;
	judge->batches =
		(uint32_t) fmin(saver->noise.batches,
				judge->last_batches / pow(BATCH_GROWTH, left));
	for (uint32_t batch = 0; batch < judge->batches; batch++)
		current->runs[batch] = _sample(judge, pacing, batch);
	if (judge->batches) {
		_calibrate(judge, pacing);
		ratio = fmax(ratio, judge->bad_case / saver->goal->deadline);
	}
	current->lateness = log(ratio);
	judge->stiffness =
		LAST_STIFFNESS * pow(FIRST_STIFFNESS / LAST_STIFFNESS, left);
	/* It aims a little early, so that most epochs end within the limits. */
	judge->price = fmax(0, judge->price + (2 * FIRST_STIFFNESS *
					       (current->lateness + 0.001)));
}

/* False as soon as the trial is unlikely to cost "most" or less. */
static bool _race(ht_judge_t *judge, ht_pacing_t *pacing, double most)
{
	ht_verdict_t *trial = &judge->trial;
	sums_t before = { 0 }, after = { 0 }, change = { 0 };
	double bad_case = 0, deadline = judge->saver->goal->deadline;
	double joules_before = 0, joules_after = 0;

	ht_pacing_prepare(pacing);
	for (uint32_t batch = 0; batch < judge->batches; batch++) {
		const ht_runs_t *old = &judge->current.runs[batch];
		const ht_runs_t *new = &trial->runs[batch];
		double runs = (batch + 1) * HT_LANES, error;

		trial->runs[batch] = _sample(judge, pacing, batch);
		for (int i = 0; i < HT_LANES; i++) {
			float was = old->makespans.lane[i],
			      is = new->makespans.lane[i];

			_add(&before, was);
			_add(&after, is);
			_add(&change, is - was);
			joules_before += old->joules.lane[i];
			joules_after += new->joules.lane[i];
		}
		trial->joules =
			judge->current.joules * joules_after / joules_before;
		bad_case = judge->bad_case * _stand_in(judge, after, runs) /
			   _stand_in(judge, before, runs);
		/* Against the outcome of all the batches, so 0 at the last. */
		error = _deviation(change, runs) *
			sqrt((1 / runs) - (1.0 / (judge->batches * HT_LANES)));
		if (_cost(judge, trial->joules,
			  log((bad_case - (DOUBT * error)) / deadline)) > most)
			return false;
	}
	judge->bad_case = bad_case;
	trial->lateness = fmax(trial->lateness, log(bad_case / deadline));
	memcpy(judge->current.runs, trial->runs,
	       judge->batches * sizeof(ht_runs_t));
	return true;
}

bool ht_judge_admits(ht_judge_t *judge, ht_pacing_t *pacing, double allowance)
{
	ht_saver_t *saver = judge->saver;
	ht_verdict_t *current = &judge->current, *trial = &judge->trial;
	double most =
		_cost(judge, current->joules, current->lateness) + allowance;

	judge->effort++;
	trial->lateness = log(ht_pacing_run(pacing, &trial->planned_joules) /
			      saver->longest);
	/* A guess, until the race: catching up costs what it did before. */
	trial->joules = trial->planned_joules +
			(current->joules - current->planned_joules);
	if ((_cost(judge, trial->joules, trial->lateness) > most) ||
	    (judge->batches && !_race(judge, pacing, most)))
		return false;
	current->planned_joules = trial->planned_joules;
	current->joules = trial->joules;
	current->lateness = trial->lateness;
	if ((current->lateness < judge->refused) &&
	    (current->joules < saver->best_joules * WORTH_AN_OFFER)) {
		judge->effort += saver->noise.batches;
		if (!ht_saver_offer(saver, pacing))
			judge->refused =
				current->lateness + log(WORTH_AN_OFFER);
	}
	return true;
}
