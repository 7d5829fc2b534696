/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/energy/scaling.h"

#include <stdlib.h>

#include "src/common/base/alloc.h"

const ht_frequency_levels_t *ht_slot_steps(const ht_plan_t *plan,
					   const ht_slot_t *slot,
					   const ht_goal_t *goal)
{
	return ht_resources_gpu_units(&ht_slot_fit(plan, slot)->needs)
		       ? &goal->gpu_levels
		       : &goal->cpu_levels;
}

ht_pacing_t ht_pacing_create(const ht_plan_t *plan, const ht_goal_t *goal)
{
	uint32_t count = plan->dag->graph.task_count;
	bool *used = ht_alloc(plan->machine->host_count, sizeof(*used));
	ht_pacing_t pacing = {
		.plan = plan,
		.goal = goal,
		.replay = ht_replay_create(plan),
		.full_seconds = ht_alloc(count, sizeof(double)),
		.watts = ht_alloc(count, sizeof(double)),
		.steps = ht_alloc(count, sizeof(ht_frequency_levels_t *)),
		.speeds = ht_alloc(count, sizeof(double)),
		.seconds = ht_alloc(count, sizeof(double)),
		.ends = ht_alloc(count, sizeof(double)),
		.ladders = ht_alloc(count, sizeof(ht_ladder_t)),
		.paths = ht_alloc(count, sizeof(double)),
		.lanes = ht_alloc(count, sizeof(ht_lanes_t)),
	};

	for (uint32_t at = 0; at < count; at++) {
		const ht_slot_t *slot = &plan->slots[pacing.replay.tasks[at]];
		const ht_node_group_t *group =
			ht_host_group(plan->machine, slot->host);
		const ht_fit_t *fit = ht_slot_fit(plan, slot);

		pacing.full_seconds[at] =
			plan->dag->variants[slot->variant].work *
			fit->unit_seconds;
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
