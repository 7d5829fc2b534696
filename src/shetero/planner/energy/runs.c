/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a paced plan with random run times, and tasks that catch up. */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/shetero/planner/energy/scaling.h"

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

void ht_pacing_prepare(ht_pacing_t *pacing)
{
	const ht_goal_t *goal = pacing->goal;
	double end;

	if (!goal->catch_up || !ht_goal_limits_misses(goal))
		return;
	/* A plan that ends long before its deadline can afford to be late. */
	end = fmax(pacing->makespan,
		   goal->deadline * (1 - goal->margin) *
			   exp(-SAFE_DEVIATIONS * goal->spread));
	ht_replay_paths(&pacing->replay, pacing->seconds, pacing->paths);
	for (uint32_t at = 0; at < pacing->replay.count; at++)
		pacing->ladders[at] =
			ht_ladder(pacing->steps[at], pacing->speeds[at],
				  pacing->paths[at], end);
}

static const float *_factors(const ht_pacing_t *pacing, const ht_noise_t *noise,
			     size_t batch, uint32_t at)
{
	return noise
		->factors[(batch * pacing->replay.count) +
			  pacing->replay.tasks[at]]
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

/* Gives whether any run starts late enough for the rung. */
static bool _climb(float *restrict speeds, const float *restrict starts,
		   const ht_rung_t *rung)
{
	float after = (float) rung->after, speed = (float) rung->speed;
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

ht_runs_t ht_pacing_sample(ht_pacing_t *pacing, const ht_noise_t *noise,
			   uint32_t batch)
{
	ht_runs_t runs = { 0 };

	for (uint32_t at = 0; at < pacing->replay.count; at++) {
		const ht_ladder_t *ladder = &pacing->ladders[at];
		ht_lanes_t times = { 0 }, speeds;

		for (HT_EACH_WAIT(&pacing->replay, at, wait))
			_delay(times.lane, pacing->lanes[wait->earlier].lane,
			       (float) wait->lag);
		_fill(speeds.lane, (float) pacing->speeds[at]);
		for (uint32_t i = 0; i < ladder->count; i++)
			if (!_climb(speeds.lane, times.lane, &ladder->rungs[i]))
				break;
		_work(times.lane, runs.joules.lane, speeds.lane,
		      _factors(pacing, noise, batch, at),
		      (float) pacing->full_seconds[at],
		      (float) pacing->watts[at]);
		_delay(runs.makespans.lane, times.lane, 0);
		pacing->lanes[at] = times;
	}
	for (int i = 0; i < HT_LANES; i++)
		runs.joules.lane[i] +=
			(float) pacing->idle_watts * runs.makespans.lane[i];
	return runs;
}

ht_outcome_t ht_pacing_outcome(ht_pacing_t *pacing, const ht_noise_t *noise,
			       ht_misses_t most)
{
	ht_outcome_t outcome = { 0 };
	uint32_t batch = 0;
	double sum = 0;

	ht_pacing_run(pacing, &outcome.joules);
	ht_pacing_prepare(pacing);
	while ((batch < noise->batches) &&
	       ht_misses_within(outcome.misses, most)) {
		ht_runs_t runs = ht_pacing_sample(pacing, noise, batch++);

		for (int i = 0; i < HT_LANES; i++) {
			sum += runs.joules.lane[i];
			if (runs.makespans.lane[i] <= pacing->goal->deadline)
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
	ht_pacing_t pacing = ht_pacing_create(plan, goal);
	ht_outcome_t outcome =
		ht_pacing_outcome(&pacing, &noise, HT_ANY_MISSES);
	double runs = fmax(1, noise.batches * HT_LANES);

	ht_pacing_free(&pacing);
	free(noise.factors);
	return (ht_energy_t){ .joules = outcome.joules,
			      .mean_joules = outcome.mean_joules,
			      .risk = outcome.misses.runs / runs,
			      .failure_joules = outcome.misses.joules / runs };
}

ht_ladder_t *ht_plan_ladders(const ht_plan_t *plan, const ht_goal_t *goal)
{
	ht_pacing_t pacing = ht_pacing_create(plan, goal);
	ht_ladder_t *ladders = ht_alloc(pacing.replay.count, sizeof(*ladders));

	ht_pacing_run(&pacing, NULL);
	ht_pacing_prepare(&pacing);
	for (uint32_t at = 0; at < pacing.replay.count; at++)
		ladders[pacing.replay.tasks[at]] = pacing.ladders[at];
	ht_pacing_free(&pacing);
	return ladders;
}
