/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the energy search with a site's frequency levels and power figures. */
#include "src/shetero/planner/energy/deadline.h"

#include <math.h>
#include <stdlib.h>

/* For each CPU at factor 1, where no node states its power. */
#define ASSUMED_WATTS 10

static double _throughput(const ht_node_group_t *group)
{
	return group->speed * group->capacity.of[HT_CPUS];
}

/* Otherwise, a node without "watts:" would seem to work for nothing. */
static void _assume_power(ht_machine_t *machine, const ht_problems_t *problems)
{
	ht_node_group_t *end = machine->groups + machine->group_count;
	double watts = 0, throughput = 0, rate;
	uint32_t unknown = 0;

	for (const ht_node_group_t *group = machine->groups; group < end;
	     group++) {
		if (group->watts > 0) {
			watts += group->watts * group->host_count;
			throughput += _throughput(group) * group->host_count;
		} else {
			unknown += group->host_count;
		}
	}
	rate = throughput ? (watts / throughput) : ASSUMED_WATTS;
	for (ht_node_group_t *group = machine->groups; group < end; group++)
		if (group->watts <= 0)
			group->watts = rate * _throughput(group);
	if (unknown)
		ht_problem(problems,
			   "%u of %u nodes have no watts: feature; assuming "
			   "%.3g W for each CPU, times its factor",
			   unknown, machine->host_count, rate);
}

int model_meet_deadline(model_t *model, ht_plan_t *plan,
			energy_deadline_t *deadline,
			const ht_planning_t *planning,
			const ht_problems_t *problems, ht_error_t *error)
{
	double shortest = ht_plan_makespan(plan);
	ht_goal_t *goal = &deadline->goal;

	if (deadline->relative)
		goal->deadline *= shortest;
	if (shortest > goal->deadline * (1 + HT_PLAN_ROUNDING))
		return HT_FAIL(error,
			       "the deadline of %.10g s is too close: the "
			       "shortest plan found takes %.10g s",
			       goal->deadline, shortest);
	goal->cpu_levels = model->site->settings.cpu_levels;
	goal->gpu_levels = model->site->settings.gpu_levels;
	if (!goal->cpu_levels.count && !goal->gpu_levels.count)
		ht_problem(problems, "SchedulerParameters has no "
				     "hetero_cpu_steps or hetero_gpu_steps, so "
				     "tasks can be moved but not slowed");
	_assume_power(&model->machine, problems);
	deadline->fastest_makespan = shortest;
	deadline->fastest_energy = ht_plan_energy(plan, goal, planning->seed);
	if (ht_plan_save_energy(plan, goal, planning))
		ht_problem(problems,
			   "the time limit of %g s cut the search for less "
			   "energy short",
			   planning->time_limit);
	deadline->energy = ht_plan_energy(plan, goal, planning->seed);
	return 0;
}

double model_mhz(const ht_plan_t *plan, const ht_goal_t *goal, uint32_t task)
{
	const ht_slot_t *slot = &plan->slots[task];

	return ht_level_mhz(ht_slot_levels(plan, slot, goal), slot->speed);
}

static void _export(deadline_plan_t *result, const model_t *model,
		    const ht_plan_t *plan, const ht_goal_t *goal)
{
	ht_catch_up_t *catch_ups = ht_plan_catch_ups(plan, goal);

	result->makespan = ht_plan_makespan(plan);
	result->tasks =
		ht_alloc(model->workflows->task_count, sizeof(*result->tasks));
	/* An array is one sbatch call, so it follows its first task's plan. */
	for (size_t i = 0; i < model->workflows->task_count; i++) {
		uint32_t task = model->first_task[i];
		const ht_slot_t *slot = &plan->slots[task];
		bool on_gpu =
			ht_slot_levels(plan, slot, goal) == &goal->gpu_levels;
		double mhz = model_mhz(plan, goal, task);

		result->tasks[i] = (deadline_task_t){
			.node = model_node(model, slot->host),
			.variant =
				slot->variant - model->dag.first_variant[task],
			.start = slot->start,
			.end = slot->end,
			.cpu_mhz = on_gpu ? 0 : mhz,
			.gpu_mhz = on_gpu ? mhz : 0,
			.catch_up = catch_ups[task],
		};
	}
	free(catch_ups);
}

static int _plan(deadline_plan_t *result, model_t *model, double seconds,
		 const ht_problems_t *problems, ht_error_t *error)
{
	const ht_planning_t planning = HT_PLANNING_DEFAULTS;
	ht_plan_t plan = ht_plan_create(&model->dag, &model->machine, true);
	energy_deadline_t deadline = { .goal = HT_GOAL_DEFAULTS };
	int status;

	deadline.goal.deadline = seconds;
	ht_plan_make(&plan, &planning);
	status = model_meet_deadline(model, &plan, &deadline, &planning,
				     problems, error);
	if (!status)
		status = ht_plan_validate(&plan, error);
	if (!status) {
		result->joules = deadline.energy.mean_joules;
		result->risk = deadline.energy.risk;
		result->fastest_joules = deadline.fastest_energy.mean_joules;
		_export(result, model, &plan, &deadline.goal);
	}
	ht_plan_free(&plan);
	return status;
}

int plan_for_deadline(deadline_plan_t *result, const workflow_t *workflow,
		      const site_t *site, double seconds,
		      const ht_problems_t *problems, ht_error_t *error)
{
	model_t model = { .workflows = workflow,
			  .workflow_count = 1,
			  .site = site };
	int status = model_build(&model, problems, error);

	*result = (deadline_plan_t){ 0 };
	if (!status)
		status = _plan(result, &model, seconds, problems, error);
	model_free(&model);
	return status;
}
