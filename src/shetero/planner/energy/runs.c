/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a plan with random run times, in which late tasks catch up. */
#include "src/shetero/planner/energy/runs.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"

#define MOST_RUNS 16000
#define LEAST_RUNS 96
/* (tasks + edges) x runs. Long sums vary little, so few runs do for them. */
#define NOISE_EFFORT 8e6
#define SAFE_DEVIATIONS 2

ht_noise_t ht_noise_create(const ht_dag_t *dag, double spread, uint64_t seed)
{
	double runs = NOISE_EFFORT /
		      ((double) dag->graph.task_count + dag->graph.edge_count);
	ht_noise_t noise = { 0 };
	ht_random_t random = { seed };
	size_t count;

	if (spread > 0)
		noise.batches = (uint32_t) ceil(
			fmin(MOST_RUNS, fmax(LEAST_RUNS, runs)) / HT_LANES);
	count = (size_t) noise.batches * dag->graph.task_count;
	noise.factors = ht_alloc(count, sizeof(*noise.factors));
	/* Mirrored pairs of runs give steadier means. */
	for (size_t i = 0; i < count; i++) {
		float *lane = noise.factors[i].lane;

		for (int at = 0; at < HT_LANES; at += 2) {
			lane[at] =
				(float) exp(spread * ht_random_normal(&random));
			lane[at + 1] = 1 / lane[at];
		}
	}
	return noise;
}

void ht_scaling_prepare(ht_scaling_t *scaling)
{
	const ht_goal_t *goal = scaling->goal;
	double end;

	if (!goal->catch_up || !ht_goal_limits_misses(goal))
		return;
	/* A plan that ends long before its deadline can afford to be late. */
	end = fmax(scaling->makespan,
		   goal->deadline * (1 - goal->margin) *
			   exp(-SAFE_DEVIATIONS * goal->spread));
	ht_replay_paths(&scaling->replay, scaling->seconds, scaling->paths);
	for (uint32_t at = 0; at < scaling->replay.count; at++)
		scaling->catch_ups[at] =
			ht_catch_up(scaling->levels[at], scaling->speeds[at],
				    scaling->paths[at], end);
}

static const float *_factors(const ht_scaling_t *scaling,
			     const ht_noise_t *noise, size_t batch, uint32_t at)
{
	return noise
		->factors[(batch * scaling->replay.count) +
			  scaling->replay.tasks[at]]
		.lane;
}

/* Unrolled, these loops keep a batch in registers. */
static void _fill(float *lanes, float value)
{
#pragma GCC unroll 8
	for (int i = 0; i < HT_LANES; i++)
		lanes[i] = value;
}

static void _delay(float *restrict times, const float *restrict until,
		   float lag)
{
#pragma GCC unroll 8
	for (int i = 0; i < HT_LANES; i++)
		times[i] = HT_MAX(until[i] + lag, times[i]);
}

/* Speeds up the runs that start after the threshold; false if none does. */
static bool _speed_up(float *restrict speeds, const float *restrict starts,
		      const ht_threshold_t *threshold)
{
	float after = (float) threshold->after,
	      speed = (float) threshold->speed;
	int any = 0;

#pragma GCC unroll 8
	for (int i = 0; i < HT_LANES; i++) {
		float wanted = (starts[i] > after) ? speed : 0;

		any |= (starts[i] > after);
		speeds[i] = HT_MAX(wanted, speeds[i]);
	}
	return any;
}

static void _work(float *restrict times, float *restrict joules,
		  const float *restrict speeds, const float *restrict factors,
		  float full_seconds, float watts)
{
#pragma GCC unroll 8
	for (int i = 0; i < HT_LANES; i++) {
		float seconds = full_seconds * factors[i];

		times[i] += seconds / speeds[i];
		joules[i] += seconds * watts * speeds[i] * speeds[i];
	}
}

ht_runs_t ht_scaling_sample(ht_scaling_t *scaling, const ht_noise_t *noise,
			    uint32_t batch)
{
	ht_runs_t runs = { 0 };

	for (uint32_t at = 0; at < scaling->replay.count; at++) {
		const ht_catch_up_t *catch_up = &scaling->catch_ups[at];
		ht_lanes_t times = { 0 }, speeds;

		for (HT_EACH_WAIT(&scaling->replay, at, wait))
			_delay(times.lane, scaling->lanes[wait->earlier].lane,
			       (float) wait->lag);
		_fill(speeds.lane, (float) scaling->speeds[at]);
		for (uint32_t i = 0; i < catch_up->count; i++)
			if (!_speed_up(speeds.lane, times.lane,
				       &catch_up->thresholds[i]))
				break;
		_work(times.lane, runs.joules.lane, speeds.lane,
		      _factors(scaling, noise, batch, at),
		      (float) scaling->full_seconds[at],
		      (float) scaling->watts[at]);
		_delay(runs.makespans.lane, times.lane, 0);
		scaling->lanes[at] = times;
	}
	for (int i = 0; i < HT_LANES; i++)
		runs.joules.lane[i] +=
			(float) scaling->idle_watts * runs.makespans.lane[i];
	return runs;
}

ht_outcome_t ht_scaling_outcome(ht_scaling_t *scaling, const ht_noise_t *noise,
				ht_misses_t most)
{
	ht_outcome_t outcome = { 0 };
	uint32_t batch = 0;
	double sum = 0;

	ht_scaling_run(scaling, &outcome.joules);
	ht_scaling_prepare(scaling);
	while ((batch < noise->batches) &&
	       ht_misses_within(outcome.misses, most)) {
		ht_runs_t runs = ht_scaling_sample(scaling, noise, batch++);

		for (int i = 0; i < HT_LANES; i++) {
			sum += runs.joules.lane[i];
			if (runs.makespans.lane[i] <= scaling->goal->deadline)
				continue;
			outcome.misses.runs++;
			outcome.misses.joules += runs.joules.lane[i];
		}
	}
	outcome.mean_joules = batch ? (sum / batch / HT_LANES) : outcome.joules;
	return outcome;
}

ht_energy_t ht_plan_energy(const ht_plan_t *plan, const ht_goal_t *goal,
			   uint64_t seed)
{
	ht_noise_t noise = ht_noise_create(plan->dag, goal->spread, ~seed);
	ht_scaling_t scaling = ht_scaling_create(plan, goal);
	ht_outcome_t outcome =
		ht_scaling_outcome(&scaling, &noise, HT_ANY_MISSES);
	double runs = fmax(1, noise.batches * HT_LANES);

	ht_scaling_free(&scaling);
	free(noise.factors);
	return (ht_energy_t){ .joules = outcome.joules,
			      .mean_joules = outcome.mean_joules,
			      .risk = outcome.misses.runs / runs,
			      .failure_joules = outcome.misses.joules / runs };
}

ht_catch_up_t *ht_plan_catch_ups(const ht_plan_t *plan, const ht_goal_t *goal)
{
	ht_scaling_t scaling = ht_scaling_create(plan, goal);
	ht_catch_up_t *catch_ups =
		ht_alloc(scaling.replay.count, sizeof(*catch_ups));

	ht_scaling_run(&scaling, NULL);
	ht_scaling_prepare(&scaling);
	for (uint32_t at = 0; at < scaling.replay.count; at++)
		catch_ups[scaling.replay.tasks[at]] = scaling.catch_ups[at];
	ht_scaling_free(&scaling);
	return catch_ups;
}
