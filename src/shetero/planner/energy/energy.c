/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Searches for the plan of least energy that meets a deadline.
 *
 * With cubic power, energy is least when a task's speed goes with the cube root
 * of its criticality over its power. For each of a few placements, the search
 * finds those proportions, scales them as far down as the goal allows, and
 * rounds them to frequency levels. It anneals the best outcome, and then slows
 * single tasks. To limit the failure overhead, it first searches with no margin
 * and takes that plan's overhead as the baseline.
 */
#include "src/shetero/planner/energy/energy.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/base/heap.h"
#include "src/shetero/planner/energy/anneal.h"
#include "src/shetero/planner/energy/search.h"
#include "src/shetero/planner/list_scheduler.h"
#include "src/shetero/planner/ranks.h"

#define RELAX_ROUNDS 40
#define BISECTIONS 9
#define SCALES 16
/* How far a target log speed may lie outside the frequency levels. */
#define OVERSHOOT 0.2
/* The last stage's size: waits x runs x tries. */
#define LOWERING_EFFORT 4e8
/* A failure overhead that comes from so few runs is not worth cutting. */
#define NEGLIGIBLE_RISK 0.01

/* Seconds that a task would give up to save a second's worth of energy. */
static const double energy_weights[] = { 0, 1, 4, 32, 1024 };
/* As shares of the makespan. Soft ones leave slack on nearly critical paths. */
static const double softnesses[] = { 0.08, 0.04, 0.02, 0.01 };

/* Sets each speed to the level nearest to exp(its log speed + shift). */
static void _scale(ht_scaling_t *scaling, const double *log_speeds,
		   double shift)
{
	for (uint32_t at = 0; at < scaling->replay.count; at++)
		scaling->speeds[at] = ht_level_near(
			scaling->levels[at], exp(log_speeds[at] + shift), 0);
}

/* One damped move towards the cube-root rule, at a makespan of "target". */
static void _relax(ht_scaling_t *scaling, double *log_speeds, double *deltas,
		   double softness, double target)
{
	uint32_t count = scaling->replay.count;
	double makespan, mean = 0, weights = 0;

	for (uint32_t at = 0; at < count; at++)
		scaling->speeds[at] =
			fmax(ht_level_speed(scaling->levels[at], 0),
			     fmin(1, exp(log_speeds[at])));
	makespan = ht_scaling_run(scaling, NULL);
	ht_replay_criticality(&scaling->replay, scaling->seconds,
			      softness * target, deltas);
	for (uint32_t at = 0; at < count; at++) {
		double weight = exp(deltas[at]) * scaling->seconds[at];

		deltas[at] =
			((deltas[at] - log(fmax(1e-3, scaling->watts[at]))) /
			 3) -
			log_speeds[at];
		mean += weight * deltas[at];
		weights += weight;
	}
	mean = weights ? (mean / weights) : 0;
	for (uint32_t at = 0; at < count; at++) {
		double delta = fmax(-2, fmin(2, deltas[at] - mean));
		double log_speed = log_speeds[at] + (2 * softness * delta) +
				   log(makespan / target);

		log_speeds[at] = fmax(
			log(ht_level_speed(scaling->levels[at], 0)) - OVERSHOOT,
			fmin(OVERSHOOT, log_speed));
	}
}

/* Gives the makespan at the lowest scale that meets the goal. */
static double _try_scales(ht_energy_search_t *search, ht_scaling_t *scaling,
			  const double *log_speeds)
{
	double low = -1, high = 1, makespan;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		_scale(scaling, log_speeds, middle);
		if (ht_energy_search_accepts(search, scaling))
			high = middle;
		else
			low = middle;
	}
	_scale(scaling, log_speeds, high);
	makespan = ht_scaling_run(scaling, NULL);
	ht_energy_search_offer(search, scaling);
	/* Idle power can make it cheaper to end before the deadline. */
	for (int i = 1; (scaling->idle_watts > 0) && (i <= SCALES); i++) {
		_scale(scaling, log_speeds, high + ((double) i / SCALES));
		ht_energy_search_offer(search, scaling);
	}
	return makespan;
}

static void _try_placement(ht_energy_search_t *search, const ht_plan_t *plan)
{
	ht_scaling_t scaling = ht_scaling_create(plan, search->goal);
	double *log_speeds =
		ht_alloc(scaling.replay.count, sizeof(*log_speeds));
	double *deltas = ht_alloc(scaling.replay.count, sizeof(*deltas));
	double shortest = ht_scaling_run(&scaling, NULL);
	double target = (shortest + search->longest) / 2;
	bool feasible =
		(shortest > 0) && ht_energy_search_accepts(search, &scaling);

	ht_energy_search_offer(search, &scaling);
	for (size_t i = 0; feasible && (i < HT_COUNT(softnesses)); i++) {
		for (int round = 0; (round < RELAX_ROUNDS) &&
				    ht_energy_search_continues(search);
		     round++)
			_relax(&scaling, log_speeds, deltas, softnesses[i],
			       target);
		target = _try_scales(search, &scaling, log_speeds);
		if (search->cut_short)
			break;
	}
	free(log_speeds);
	free(deltas);
	ht_scaling_free(&scaling);
}

/* The mean power of the plan's running tasks. */
static double _task_watts(const ht_plan_t *plan)
{
	double joules = 0, seconds = 0;

	for (uint32_t task = 0; task < plan->dag->graph.task_count; task++) {
		const ht_slot_t *slot = &plan->slots[task];

		seconds += slot->end - slot->start;
		joules +=
			(slot->end - slot->start) *
			ht_fit_watts(ht_slot_fit(plan, slot),
				     ht_host_group(plan->machine, slot->host));
	}
	return seconds ? (joules / seconds) : 0;
}

/* HEFT, with ever more regard for each task's energy. */
static void _try_moves(ht_energy_search_t *search, const ht_plan_t *fastest)
{
	const size_t count = HT_COUNT(energy_weights);
	const ht_dag_t *dag = fastest->dag;
	ht_plan_t plan = ht_plan_clone(fastest);
	ht_ranks_t ranks = ht_ranks_create(&plan);
	ht_list_rule_t rule = { .priority = ranks.priority, .insertion = true };
	double watts = _task_watts(fastest), last_watts = watts;

	ht_ranks_heft(&ranks, &plan, ht_plan_tasks(&plan));
	for (size_t i = 0; (watts > 0) && (i < count); i++) {
		ht_list_scheduler_t scheduler;

		search->done = 0.5 * (double) i / (double) count;
		if (!ht_energy_search_continues(search))
			break;
		rule.joule_seconds = energy_weights[i] / watts;
		ht_list_scheduler_init(&scheduler, &plan);
		for (size_t workflow = 0; workflow < dag->workflow_count;
		     workflow++) {
			if (workflow)
				ht_list_scheduler_advance(
					&scheduler, dag->workflows[workflow]);
			ht_list_scheduler_try(&scheduler, &rule, plan.slots);
		}
		ht_list_scheduler_free(&scheduler);
		if (!i || (_task_watts(&plan) != last_watts))
			_try_placement(search, &plan);
		last_watts = _task_watts(&plan);
	}
	ht_ranks_free(&ranks);
	ht_plan_free(&plan);
}

static void _queue_lowering(const ht_scaling_t *scaling, ht_heap_t *savings,
			    uint32_t at)
{
	double speed = scaling->speeds[at];
	double below = ht_level_near(scaling->levels[at], speed, -1);
	double joules = scaling->watts[at] * scaling->full_seconds[at] *
			((speed * speed) - (below * below));

	if (joules > 0)
		ht_heap_push(savings, -joules, at);
}

/* Slows single tasks by one level at a time, the largest saving first. */
static void _lower_single_tasks(ht_energy_search_t *search)
{
	ht_plan_t plan = ht_plan_clone(&search->best);
	ht_scaling_t scaling = ht_scaling_create(&plan, search->goal);
	double cost =
		((double) scaling.replay.count + scaling.replay.wait_count) *
		(1 + (search->noise.batches * HT_LANES));
	size_t tries = (size_t) (LOWERING_EFFORT / cost);
	ht_heap_t savings = { 0 };

	for (uint32_t at = 0; at < scaling.replay.count; at++)
		_queue_lowering(&scaling, &savings, at);
	while (savings.count && tries-- && ht_energy_search_continues(search)) {
		uint32_t at = ht_heap_pop(&savings).id;
		double speed = scaling.speeds[at];

		scaling.speeds[at] =
			ht_level_near(scaling.levels[at], speed, -1);
		if (ht_energy_search_offer(search, &scaling))
			_queue_lowering(&scaling, &savings, at);
		else
			scaling.speeds[at] = speed;
	}
	ht_heap_free(&savings);
	ht_scaling_free(&scaling);
	ht_plan_free(&plan);
}

static bool _search(ht_plan_t *plan, const ht_goal_t *goal,
		    const ht_planning_t *planning, const ht_energy_t *baseline)
{
	ht_energy_search_t search =
		ht_energy_search_create(plan, goal, planning, baseline);

	_try_placement(&search, plan);
	_try_moves(&search, plan);
	ht_energy_anneal(&search);
	_lower_single_tasks(&search);
	ht_slots_copy(plan->slots, search.best.slots, ht_plan_tasks(plan));
	ht_energy_search_free(&search);
	return search.cut_short;
}

bool ht_plan_save_energy(ht_plan_t *plan, const ht_goal_t *goal,
			 const ht_planning_t *planning)
{
	double began = ht_monotonic();
	ht_planning_t part = *planning;
	ht_goal_t no_margin = *goal;
	ht_energy_t baseline;
	ht_plan_t trial;
	bool cut_short;

	if ((goal->overhead <= 0) || (goal->spread <= 0))
		return _search(plan, goal, planning, NULL);
	no_margin.margin = 0;
	no_margin.overhead = 0;
	no_margin.risk = 1;
	part.time_limit /= 2;
	trial = ht_plan_clone(plan);
	cut_short = _search(&trial, &no_margin, &part, NULL);
	baseline = ht_plan_energy(&trial, &no_margin, planning->seed);
	ht_plan_free(&trial);
	part.time_limit = fmax(part.time_limit,
			       planning->time_limit - (ht_monotonic() - began));
	return _search(plan, goal, &part,
		       (baseline.risk > NEGLIGIBLE_RISK) ? &baseline : NULL) ||
	       cut_short;
}
