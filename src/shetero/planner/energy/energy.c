/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With cubic power, energy is least when a task's speed goes with the cube root
 * of its criticality over its power. For each of a few placements, this finds
 * those proportions, scales them as far down as the goal allows, and rounds
 * them to steps. The best outcome is refined, and then single tasks step down.
 */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/base/heap.h"
#include "src/shetero/planner/energy/search.h"
#include "src/shetero/planner/list_scheduler.h"
#include "src/shetero/planner/ranks.h"

#define RELAX_ROUNDS 40
#define BISECTIONS 9
#define SCALES 16
/* How far a wished-for log speed may lie outside the steps. */
#define OVERSHOOT 0.2
/* The last stage's size: waits x runs x tries. */
#define POLISH_EFFORT 4e8
/* A failure overhead that comes from so few runs is not worth cutting. */
#define TRIFLING_RISK 0.01

/* Seconds that a task would give up to save a second's worth of energy. */
static const double thrifts[] = { 0, 1, 4, 32, 1024 };
/* As shares of the makespan. Soft ones leave slack on nearly critical paths. */
static const double softnesses[] = { 0.08, 0.04, 0.02, 0.01 };

/* "wishes" are the logarithms of speeds, before they are held to the steps. */
static void _scale(ht_pacing_t *pacing, const double *wishes, double shift)
{
	for (uint32_t at = 0; at < pacing->replay.count; at++)
		pacing->speeds[at] = ht_step_near(pacing->steps[at],
						  exp(wishes[at] + shift), 0);
}

/* One damped move towards the cube-root rule, at a makespan of "target". */
static void _relax(ht_pacing_t *pacing, double *wishes, double *pulls,
		   double softness, double target)
{
	uint32_t count = pacing->replay.count;
	double makespan, mean = 0, weights = 0;

	for (uint32_t at = 0; at < count; at++)
		pacing->speeds[at] = fmax(ht_step_speed(pacing->steps[at], 0),
					  fmin(1, exp(wishes[at])));
	makespan = ht_pacing_run(pacing, NULL);
	ht_replay_criticality(&pacing->replay, pacing->seconds,
			      softness * target, pulls);
	for (uint32_t at = 0; at < count; at++) {
		double weight = exp(pulls[at]) * pacing->seconds[at];

		pulls[at] =
			((pulls[at] - log(fmax(1e-3, pacing->watts[at]))) / 3) -
			wishes[at];
		mean += weight * pulls[at];
		weights += weight;
	}
	mean = weights ? (mean / weights) : 0;
	for (uint32_t at = 0; at < count; at++) {
		double pull = fmax(-2, fmin(2, pulls[at] - mean));
		double wish = wishes[at] + (2 * softness * pull) +
			      log(makespan / target);

		wishes[at] = fmax(log(ht_step_speed(pacing->steps[at], 0)) -
					  OVERSHOOT,
				  fmin(OVERSHOOT, wish));
	}
}

/* Gives the makespan at the lowest scale that meets the goal. */
static double _try_scales(ht_saver_t *saver, ht_pacing_t *pacing,
			  const double *wishes)
{
	double low = -1, high = 1, makespan;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		_scale(pacing, wishes, middle);
		if (ht_saver_accepts(saver, pacing))
			high = middle;
		else
			low = middle;
	}
	_scale(pacing, wishes, high);
	makespan = ht_pacing_run(pacing, NULL);
	ht_saver_offer(saver, pacing);
	/* Idle power can make it cheaper to end before the deadline. */
	for (int i = 1; (pacing->idle_watts > 0) && (i <= SCALES); i++) {
		_scale(pacing, wishes, high + ((double) i / SCALES));
		ht_saver_offer(saver, pacing);
	}
	return makespan;
}

static void _try_placement(ht_saver_t *saver, const ht_plan_t *plan)
{
	ht_pacing_t pacing = ht_pacing_create(plan, saver->goal);
	double *wishes = ht_alloc(pacing.replay.count, sizeof(*wishes));
	double *pulls = ht_alloc(pacing.replay.count, sizeof(*pulls));
	double shortest = ht_pacing_run(&pacing, NULL);
	double target = (shortest + saver->longest) / 2;
	bool feasible = (shortest > 0) && ht_saver_accepts(saver, &pacing);

	ht_saver_offer(saver, &pacing);
	for (size_t i = 0; feasible && (i < HT_COUNT(softnesses)); i++) {
		for (int round = 0;
		     (round < RELAX_ROUNDS) && ht_saver_continues(saver);
		     round++)
			_relax(&pacing, wishes, pulls, softnesses[i], target);
		target = _try_scales(saver, &pacing, wishes);
		if (saver->cut_short)
			break;
	}
	free(wishes);
	free(pulls);
	ht_pacing_free(&pacing);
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
static void _try_moves(ht_saver_t *saver, const ht_plan_t *fastest)
{
	const size_t count = HT_COUNT(thrifts);
	const ht_dag_t *dag = fastest->dag;
	ht_plan_t plan = ht_plan_clone(fastest);
	ht_ranks_t ranks = ht_ranks_create(&plan);
	ht_list_rule_t rule = { .priority = ranks.priority, .insertion = true };
	double watts = _task_watts(fastest), last_watts = watts;

	ht_ranks_heft(&ranks, &plan, ht_plan_tasks(&plan));
	for (size_t i = 0; (watts > 0) && (i < count); i++) {
		ht_list_scheduler_t scheduler;

		saver->done = 0.5 * (double) i / (double) count;
		if (!ht_saver_continues(saver))
			break;
		rule.joule_seconds = thrifts[i] / watts;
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
			_try_placement(saver, &plan);
		last_watts = _task_watts(&plan);
	}
	ht_ranks_free(&ranks);
	ht_plan_free(&plan);
}

static void _queue_step(const ht_pacing_t *pacing, ht_heap_t *savings,
			uint32_t at)
{
	double speed = pacing->speeds[at];
	double below = ht_step_near(pacing->steps[at], speed, -1);
	double joules = pacing->watts[at] * pacing->full_seconds[at] *
			((speed * speed) - (below * below));

	if (joules > 0)
		ht_heap_push(savings, -joules, at);
}

/* Steps single tasks down, the largest saving first. */
static void _polish(ht_saver_t *saver)
{
	ht_plan_t plan = ht_plan_clone(&saver->best);
	ht_pacing_t pacing = ht_pacing_create(&plan, saver->goal);
	double cost =
		((double) pacing.replay.count + pacing.replay.wait_count) *
		(1 + (saver->noise.batches * HT_LANES));
	size_t tries = (size_t) (POLISH_EFFORT / cost);
	ht_heap_t savings = { 0 };

	for (uint32_t at = 0; at < pacing.replay.count; at++)
		_queue_step(&pacing, &savings, at);
	while (savings.count && tries-- && ht_saver_continues(saver)) {
		uint32_t at = ht_heap_pop(&savings).id;
		double speed = pacing.speeds[at];

		pacing.speeds[at] = ht_step_near(pacing.steps[at], speed, -1);
		if (ht_saver_offer(saver, &pacing))
			_queue_step(&pacing, &savings, at);
		else
			pacing.speeds[at] = speed;
	}
	ht_heap_free(&savings);
	ht_pacing_free(&pacing);
	ht_plan_free(&plan);
}

static bool _search(ht_plan_t *plan, const ht_goal_t *goal,
		    const ht_planning_t *planning, const ht_energy_t *reckless)
{
	ht_saver_t saver = ht_saver_create(plan, goal, planning, reckless);

	_try_placement(&saver, plan);
	_try_moves(&saver, plan);
	ht_saver_refine(&saver);
	_polish(&saver);
	ht_slots_copy(plan->slots, saver.best.slots, ht_plan_tasks(plan));
	ht_saver_free(&saver);
	return saver.cut_short;
}

bool ht_plan_save_energy(ht_plan_t *plan, const ht_goal_t *goal,
			 const ht_planning_t *planning)
{
	double began = ht_monotonic();
	ht_planning_t part = *planning;
	ht_goal_t no_margin = *goal;
	ht_energy_t reckless;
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
	reckless = ht_plan_energy(&trial, &no_margin, planning->seed);
	ht_plan_free(&trial);
	part.time_limit = fmax(part.time_limit,
			       planning->time_limit - (ht_monotonic() - began));
	return _search(plan, goal, &part,
		       (reckless.risk > TRIFLING_RISK) ? &reckless : NULL) ||
	       cut_short;
}
