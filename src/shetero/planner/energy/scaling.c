/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Computes a placement's times and energy at the speeds that a search tries. */
#include "src/shetero/planner/energy/scaling.h"

#include <stdlib.h>

#include "src/common/base/alloc.h"

const ht_frequency_levels_t *ht_slot_levels(const ht_plan_t *plan,
					    const ht_slot_t *slot,
					    const ht_goal_t *goal)
{
	return ht_resources_gpu_units(&ht_slot_fit(plan, slot)->needs)
		       ? &goal->gpu_levels
		       : &goal->cpu_levels;
}

ht_scaling_t ht_scaling_create(const ht_plan_t *plan, const ht_goal_t *goal)
{
	uint32_t count = plan->dag->graph.task_count;
	bool *used = ht_alloc(plan->machine->host_count, sizeof(*used));
	ht_scaling_t scaling = {
		.plan = plan,
		.goal = goal,
		.replay = ht_replay_create(plan),
		.full_seconds = ht_alloc(count, sizeof(double)),
		.watts = ht_alloc(count, sizeof(double)),
		.levels = ht_alloc(count, sizeof(ht_frequency_levels_t *)),
		.speeds = ht_alloc(count, sizeof(double)),
		.seconds = ht_alloc(count, sizeof(double)),
		.ends = ht_alloc(count, sizeof(double)),
		.catch_ups = ht_alloc(count, sizeof(ht_catch_up_t)),
		.paths = ht_alloc(count, sizeof(double)),
		.lanes = ht_alloc(count, sizeof(ht_lanes_t)),
	};

	for (uint32_t at = 0; at < count; at++) {
		const ht_slot_t *slot = &plan->slots[scaling.replay.tasks[at]];
		const ht_node_group_t *group =
			ht_host_group(plan->machine, slot->host);
		const ht_fit_t *fit = ht_slot_fit(plan, slot);

		scaling.full_seconds[at] =
			plan->dag->variants[slot->variant].work *
			fit->unit_seconds;
		scaling.watts[at] = ht_fit_watts(fit, group);
		scaling.levels[at] = ht_slot_levels(plan, slot, goal);
		scaling.speeds[at] = slot->speed;
		if (!used[slot->host])
			scaling.idle_watts += group->idle_watts;
		used[slot->host] = true;
	}
	free(used);
	return scaling;
}

void ht_scaling_free(ht_scaling_t *scaling)
{
	ht_replay_free(&scaling->replay);
	free(scaling->full_seconds);
	free(scaling->watts);
	free(scaling->levels);
	free(scaling->speeds);
	free(scaling->seconds);
	free(scaling->ends);
	free(scaling->catch_ups);
	free(scaling->paths);
	free(scaling->lanes);
}

static double _task_joules(const ht_scaling_t *scaling, uint32_t at)
{
	return scaling->watts[at] * scaling->full_seconds[at] *
	       scaling->speeds[at] * scaling->speeds[at];
}

double ht_scaling_run(ht_scaling_t *scaling, double *joules)
{
	const ht_replay_t *replay = &scaling->replay;
	double busy_joules = 0;

	for (uint32_t at = 0; at < replay->count; at++) {
		scaling->seconds[at] =
			scaling->full_seconds[at] / scaling->speeds[at];
		busy_joules += _task_joules(scaling, at);
	}
	scaling->makespan =
		ht_replay_run(replay, scaling->seconds, scaling->ends);
	if (joules)
		*joules =
			busy_joules + (scaling->idle_watts * scaling->makespan);
	return scaling->makespan;
}

void ht_scaling_write(ht_scaling_t *scaling, ht_slot_t *slots)
{
	ht_scaling_run(scaling, NULL);
	for (uint32_t at = 0; at < scaling->replay.count; at++) {
		uint32_t task = scaling->replay.tasks[at];
		ht_slot_t slot = scaling->plan->slots[task];

		slot.start =
			ht_replay_start(&scaling->replay, at, scaling->ends);
		slot.end = scaling->ends[at];
		slot.speed = scaling->speeds[at];
		slots[task] = slot;
	}
}
