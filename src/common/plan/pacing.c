/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/plan/pacing.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"

/* (tasks + edges) x runs. Long sums vary little, so few runs do for them. */
#define NOISE_EFFORT 2000.0
#define LEAST_RUNS_SHARE 0.02
#define REPORTED_RUNS 4000

ht_noise_t ht_noise_create(const ht_dag_t *dag, double spread, uint32_t most,
			   uint64_t seed)
{
	double share =
		NOISE_EFFORT / ((double) dag->task_count + dag->edge_count);
	ht_noise_t noise = { .runs = 1 };
	ht_random_t random = { seed };
	size_t count;

	if (spread > 0)
		noise.runs = (uint32_t) (most * fmin(1, fmax(LEAST_RUNS_SHARE,
							     share)));
	count = (size_t) noise.runs * dag->task_count;
	noise.factors = ht_alloc(count, sizeof(*noise.factors));
	for (size_t i = 0; i < count; i++)
		noise.factors[i] =
			(float) exp(spread * ht_random_normal(&random));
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
}

double ht_pacing_run(ht_pacing_t *pacing, const float *factors, double *joules)
{
	const ht_replay_t *replay = &pacing->replay;
	double makespan;

	for (uint32_t at = 0; at < replay->count; at++)
		pacing->seconds[at] =
			pacing->full_seconds[at] / pacing->speeds[at] *
			(factors ? factors[replay->tasks[at]] : 1);
	makespan = ht_replay_run(replay, pacing->seconds, pacing->ends);
	if (!joules)
		return makespan;
	*joules = pacing->idle_watts * makespan;
	for (uint32_t at = 0; at < replay->count; at++) {
		double speed = pacing->speeds[at];

		*joules += pacing->watts[at] * speed * speed * speed *
			   pacing->seconds[at];
	}
	return makespan;
}

static bool _is_late(ht_pacing_t *pacing, const ht_noise_t *noise, size_t run,
		     double *joules)
{
	const float *factors = noise->factors + (run * pacing->replay.count);

	return ht_pacing_run(pacing, factors, joules) >
	       pacing->goal->deadline * (1 + HT_PLAN_ROUNDING);
}

uint32_t ht_pacing_misses(ht_pacing_t *pacing, const ht_noise_t *noise,
			  uint32_t enough)
{
	uint32_t misses = 0;

	for (uint32_t run = 0; (run < noise->runs) && (misses <= enough); run++)
		misses += _is_late(pacing, noise, run, NULL);
	return misses;
}

void ht_pacing_write(ht_pacing_t *pacing, ht_slot_t *slots)
{
	ht_pacing_run(pacing, NULL, NULL);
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
	ht_noise_t noise =
		ht_noise_create(plan->dag, goal->spread, REPORTED_RUNS, ~seed);
	ht_pacing_t pacing = ht_pacing_create(plan, goal);
	ht_energy_t energy = { 0 };

	ht_pacing_run(&pacing, NULL, &energy.joules);
	for (uint32_t run = 0; run < noise.runs; run++) {
		double joules;

		if (!_is_late(&pacing, &noise, run, &joules))
			continue;
		energy.risk++;
		energy.failure_joules += joules / noise.runs;
	}
	energy.risk /= noise.runs;
	ht_pacing_free(&pacing);
	free(noise.factors);
	return energy;
}
