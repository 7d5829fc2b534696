/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/plan/pacing.h"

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
	double runs =
		NOISE_EFFORT / ((double) dag->task_count + dag->edge_count);
	ht_noise_t noise = { 0 };
	ht_random_t random = { seed };
	size_t count;

	if (spread > 0)
		noise.batches = (uint32_t) ceil(
			fmin(MOST_RUNS, fmax(LEAST_RUNS, runs)) / HT_LANES);
	count = (size_t) noise.batches * dag->task_count;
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

const ht_steps_t *ht_slot_steps(const ht_plan_t *plan, const ht_slot_t *slot,
				const ht_goal_t *goal)
{
	return ht_amounts_gpus(&ht_slot_fit(plan, slot)->needs)
		       ? &goal->gpu_steps
		       : &goal->cpu_steps;
}

ht_pacing_t ht_pacing_create(const ht_plan_t *plan, const ht_goal_t *goal)
{
	uint32_t count = plan->dag->task_count;
	bool *used = ht_alloc(plan->machine->host_count, sizeof(*used));
	ht_pacing_t pacing = {
		.plan = plan,
		.goal = goal,
		.replay = ht_replay_create(plan),
		.full_seconds = ht_alloc(count, sizeof(double)),
		.watts = ht_alloc(count, sizeof(double)),
		.steps = ht_alloc(count, sizeof(ht_steps_t *)),
		.speeds = ht_alloc(count, sizeof(double)),
		.seconds = ht_alloc(count, sizeof(double)),
		.ends = ht_alloc(count, sizeof(double)),
		.ladders = ht_alloc(count, sizeof(ht_ladder_t)),
		.paths = ht_alloc(count, sizeof(double)),
		.lanes = ht_alloc(count, sizeof(ht_lanes_t)),
	};

	for (uint32_t at = 0; at < count; at++) {
		const ht_slot_t *slot = &plan->slots[pacing.replay.tasks[at]];
		const ht_group_t *group =
			ht_host_group(plan->machine, slot->host);
		const ht_fit_t *fit = ht_slot_fit(plan, slot);

		pacing.full_seconds[at] =
			plan->dag->ways[slot->way].work * fit->pace;
		pacing.watts[at] = ht_fit_watts(fit, group);
		pacing.steps[at] = ht_slot_steps(plan, slot, goal);
		pacing.speeds[at] = slot->speed;
		if (!used[slot->host])
			pacing.idle_watts += group->idle_watts;
		used[slot->host] = true;
	}
	free(used);
	return pacing;
}

void ht_pacing_free(ht_pacing_t *pacing)
{
	ht_replay_free(&pacing->replay);
	free(pacing->full_seconds);
	free(pacing->watts);
	free(pacing->steps);
	free(pacing->speeds);
	free(pacing->seconds);
	free(pacing->ends);
	free(pacing->ladders);
	free(pacing->paths);
	free(pacing->lanes);
}

static double _task_joules(const ht_pacing_t *pacing, uint32_t at)
{
	return pacing->watts[at] * pacing->full_seconds[at] *
	       pacing->speeds[at] * pacing->speeds[at];
}

double ht_pacing_run(ht_pacing_t *pacing, double *joules)
{
	const ht_replay_t *replay = &pacing->replay;
	double busy_joules = 0;

	for (uint32_t at = 0; at < replay->count; at++) {
		pacing->seconds[at] =
			pacing->full_seconds[at] / pacing->speeds[at];
		busy_joules += _task_joules(pacing, at);
	}
	pacing->makespan = ht_replay_run(replay, pacing->seconds, pacing->ends);
	if (joules)
		*joules = busy_joules + (pacing->idle_watts * pacing->makespan);
	return pacing->makespan;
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
		ht_lanes_t times, speeds;

		_fill(times.lane, 0);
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

void ht_pacing_write(ht_pacing_t *pacing, ht_slot_t *slots)
{
	ht_pacing_run(pacing, NULL);
	for (uint32_t at = 0; at < pacing->replay.count; at++) {
		uint32_t task = pacing->replay.tasks[at];
		ht_slot_t slot = pacing->plan->slots[task];

		slot.start = ht_replay_start(&pacing->replay, at, pacing->ends);
		slot.end = pacing->ends[at];
		slot.speed = pacing->speeds[at];
		slots[task] = slot;
	}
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
