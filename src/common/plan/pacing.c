/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/plan/pacing.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"

#define MOST_RUNS 16000
#define LEAST_RUNS 96
/* (tasks + edges) x runs. Long sums vary little, so few runs do for them. */
#define NOISE_EFFORT 8e6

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

double ht_step_speed(const ht_steps_t *steps, size_t index)
{
	return steps->count ? (steps->mhz[index] / steps->mhz[steps->count - 1])
			    : 1;
}

double ht_step_near(const ht_steps_t *steps, double speed, int offset)
{
	int index = 0, last = (int) steps->count - 1;

	while ((index < last) &&
	       (speed * speed >
		ht_step_speed(steps, index) * ht_step_speed(steps, index + 1)))
		index++;
	return ht_step_speed(steps, HT_MAX(0, HT_MIN(last, index + offset)));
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
	double makespan, busy_joules = 0;

	for (uint32_t at = 0; at < replay->count; at++) {
		pacing->seconds[at] =
			pacing->full_seconds[at] / pacing->speeds[at];
		busy_joules += _task_joules(pacing, at);
	}
	makespan = ht_replay_run(replay, pacing->seconds, pacing->ends);
	if (joules)
		*joules = busy_joules + (pacing->idle_watts * makespan);
	return makespan;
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
static void _clear(ht_lanes_t *times)
{
#pragma GCC unroll 32
	for (int i = 0; i < HT_LANES; i++)
		times->lane[i] = 0;
}

static void _delay(float *restrict times, const float *restrict until,
		   float lag)
{
#pragma GCC unroll 8
	for (int i = 0; i < HT_LANES; i++)
		times[i] = HT_MAX(until[i] + lag, times[i]);
}

static void _add_scaled(float *restrict sums, const float *restrict factors,
			float amount)
{
#pragma GCC unroll 8
	for (int i = 0; i < HT_LANES; i++)
		sums[i] += amount * factors[i];
}

ht_lanes_t ht_pacing_sample(ht_pacing_t *pacing, const ht_noise_t *noise,
			    uint32_t batch)
{
	ht_lanes_t makespans = { 0 };

	for (uint32_t at = 0; at < pacing->replay.count; at++) {
		const float *factors = _factors(pacing, noise, batch, at);
		float seconds =
			(float) (pacing->full_seconds[at] / pacing->speeds[at]);
		ht_lanes_t times;

		_clear(&times);
		for (HT_EACH_WAIT(&pacing->replay, at, wait))
			_delay(times.lane, pacing->lanes[wait->earlier].lane,
			       (float) wait->lag);
		_add_scaled(times.lane, factors, seconds);
		_delay(makespans.lane, times.lane, 0);
		pacing->lanes[at] = times;
	}
	return makespans;
}

ht_lanes_t ht_pacing_joules(const ht_pacing_t *pacing, const ht_noise_t *noise,
			    uint32_t batch, const ht_lanes_t *makespans)
{
	ht_lanes_t joules = { 0 };

	_add_scaled(joules.lane, makespans->lane, (float) pacing->idle_watts);
	for (uint32_t at = 0; at < pacing->replay.count; at++)
		_add_scaled(joules.lane, _factors(pacing, noise, batch, at),
			    (float) _task_joules(pacing, at));
	return joules;
}

ht_misses_t ht_pacing_misses(ht_pacing_t *pacing, const ht_noise_t *noise,
			     ht_misses_t most)
{
	ht_misses_t misses = { 0 };

	for (uint32_t batch = 0;
	     (batch < noise->batches) && ht_misses_within(misses, most);
	     batch++) {
		ht_lanes_t makespans = ht_pacing_sample(pacing, noise, batch);
		ht_lanes_t joules =
			ht_pacing_joules(pacing, noise, batch, &makespans);

		for (int i = 0; i < HT_LANES; i++) {
			if (makespans.lane[i] <= pacing->goal->deadline)
				continue;
			misses.runs++;
			misses.joules += joules.lane[i];
		}
	}
	return misses;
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
	ht_misses_t misses = ht_pacing_misses(&pacing, &noise, HT_ANY_MISSES);
	double runs = fmax(1, noise.batches * HT_LANES);
	ht_energy_t energy = { .risk = misses.runs / runs,
			       .failure_joules = misses.joules / runs };

	ht_pacing_run(&pacing, &energy.joules);
	ht_pacing_free(&pacing);
	free(noise.factors);
	return energy;
}
