/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Simulated annealing of a plan's nodes, order and frequency levels.
 *
 * In a plan made for speed, one late task on a slow node holds up the fast
 * ones. Annealing finds nodes and orders that need less margin.
 */
#include "src/shetero/planner/energy/anneal.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/shetero/planner/energy/objective.h"
#include "src/shetero/planner/list_scheduler.h"

/* Effort counts passes over the plan, such as a batch of random runs. */
#define EFFORT 2e8 /* times the tasks, edges and nodes */
#define EFFORT_A_TASK 30000
#define LEAST_EFFORT_A_TASK 50
#define PLACING_EFFORT 10
#define EPOCHS 50
#define TEMPERATURE 0.3

typedef struct {
	ht_objective_t objective;
	ht_random_t random;
	ht_list_scheduler_t scheduler;
	ht_plan_t current;
	ht_scaling_t scaling; /* of the current plan */
	ht_plan_t trial;
	ht_slot_t *wanted;
	double *priority;
	double *odds; /* of picking each task or an earlier one */
} annealer_t;

static size_t _below(annealer_t *annealer, size_t bound)
{
	return ht_random_below(&annealer->random, bound);
}

/* Long tasks hold most of the energy and the variance, so get more moves. */
static double *_odds(const ht_plan_t *plan)
{
	double *odds = ht_alloc(plan->dag->graph.task_count, sizeof(*odds)),
	       sum = 0;

	for (uint32_t task = 0; task < plan->dag->graph.task_count; task++) {
		sum += sqrt(ht_plan_least_seconds(plan, task));
		odds[task] = sum;
	}
	return odds;
}

static uint32_t _pick(annealer_t *annealer)
{
	uint32_t low = 0, high = annealer->current.dag->graph.task_count - 1;
	double lot =
		ht_random_between(&annealer->random, 0, annealer->odds[high]);

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (annealer->odds[middle] <= lot)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Moves a task to the host, as a random variant, unless that does not fit. */
static void _send(annealer_t *annealer, uint32_t task, uint32_t host,
		  double speed)
{
	const ht_plan_t *plan = &annealer->current;
	const uint32_t *first_variant = &plan->dag->first_variant[task];
	ht_slot_t slot = annealer->wanted[task];

	slot.host = host;
	slot.variant = first_variant[0] +
		       _below(annealer, first_variant[1] - first_variant[0]);
	if (ht_slot_fit(plan, &slot)->unit_seconds <= 0)
		return;
	slot.speed = ht_level_near(
		ht_slot_levels(plan, &slot, annealer->scaling.goal), speed, 0);
	annealer->wanted[task] = slot;
}

static void _move(annealer_t *annealer)
{
	const ht_plan_t *plan = &annealer->current;
	uint32_t task = _pick(annealer), other = _pick(annealer);
	const ht_slot_t *mine = &plan->slots[task],
			*theirs = &plan->slots[other];
	bool keep;

	switch (_below(annealer, 6)) {
	case 0:
		_send(annealer, task,
		      _below(annealer, plan->machine->host_count), mine->speed);
		break;
	case 1: /* just ahead of the other */
		_send(annealer, task, theirs->host, theirs->speed);
		annealer->priority[task] = nextafter(-theirs->start, INFINITY);
		break;
	case 2:
		annealer->priority[task] = -theirs->start;
		break;
	default: /* change places, and mostly speeds too */
		keep = !_below(annealer, 3);
		_send(annealer, task, theirs->host,
		      (keep ? mine : theirs)->speed);
		_send(annealer, other, mine->host,
		      (keep ? theirs : mine)->speed);
		annealer->priority[task] = -theirs->start;
		annealer->priority[other] = -mine->start;
	}
}

static bool _changed(const annealer_t *annealer)
{
	for (uint32_t task = 0; task < annealer->trial.dag->graph.task_count;
	     task++) {
		const ht_slot_t *old = &annealer->current.slots[task];
		const ht_slot_t *new = &annealer->trial.slots[task];

		if ((old->host != new->host) ||
		    (old->variant != new->variant) || (old->end != new->end))
			return true;
	}
	return false;
}

static void _try_placing(annealer_t *annealer, double allowance)
{
	ht_span_t tasks = ht_plan_tasks(&annealer->current);
	ht_list_rule_t rule = { .priority = annealer->priority,
				.fixed = annealer->wanted };
	ht_scaling_t scaling;

	ht_slots_copy(annealer->wanted, annealer->current.slots, tasks);
	for (uint32_t task = 0; task < tasks.end; task++)
		annealer->priority[task] = -annealer->wanted[task].start;
	_move(annealer);
	ht_list_scheduler_try(&annealer->scheduler, &rule,
			      annealer->trial.slots);
	annealer->objective.effort += PLACING_EFFORT;
	if (!_changed(annealer))
		return;
	scaling = ht_scaling_create(&annealer->trial, annealer->scaling.goal);
	if (!ht_objective_accepts(&annealer->objective, &scaling, allowance)) {
		ht_scaling_free(&scaling);
		return;
	}
	ht_slots_copy(annealer->current.slots, annealer->trial.slots, tasks);
	ht_scaling_free(&annealer->scaling);
	annealer->scaling = scaling;
	annealer->scaling.plan = &annealer->current;
}

static uint32_t _pick_position(annealer_t *annealer)
{
	uint32_t task = _pick(annealer), at = 0;

	while (annealer->scaling.replay.tasks[at] != task)
		at++;
	return at;
}

/* Raises one task by a frequency level, lowers one, or does both. */
static void _try_levels(annealer_t *annealer, double allowance)
{
	ht_scaling_t *scaling = &annealer->scaling;
	uint32_t up = _pick_position(annealer), down = _pick_position(annealer);
	double *speeds = scaling->speeds;
	double was_up = speeds[up], was_down = speeds[down];
	size_t kind = _below(annealer, 4);

	if (kind != 0)
		speeds[up] = ht_level_near(scaling->levels[up], was_up, 1);
	if (kind != 1)
		speeds[down] =
			ht_level_near(scaling->levels[down], was_down, -1);
	if ((speeds[up] == was_up) && (speeds[down] == was_down))
		return;
	if (ht_objective_accepts(&annealer->objective, scaling, allowance)) {
		ht_scaling_write(scaling, annealer->current.slots);
		return;
	}
	speeds[up] = was_up;
	speeds[down] = was_down;
}

static void _run_epoch(annealer_t *annealer, double effort, double left)
{
	double temperature = TEMPERATURE * left * left /
			     annealer->current.dag->graph.task_count;

	annealer->scaling = ht_scaling_create(&annealer->current,
					      annealer->objective.search->goal);
	ht_objective_begin(&annealer->objective, &annealer->scaling, left);
	for (annealer->objective.effort = 0;
	     annealer->objective.effort < effort;) {
		double allowance =
			-temperature *
			log1p(-ht_random_between(&annealer->random, 0, 1));

		if (_below(annealer, 5) < 2)
			_try_levels(annealer, allowance);
		else
			_try_placing(annealer, allowance);
	}
	ht_scaling_free(&annealer->scaling);
}

void ht_energy_anneal(ht_energy_search_t *search)
{
	const ht_dag_t *dag = search->best.dag;
	double tasks = dag->graph.task_count;
	double effort = fmin(EFFORT_A_TASK * tasks,
			     EFFORT / (tasks + dag->graph.edge_count +
				       search->best.machine->host_count));
	/* With cubic power, 1% less time takes 2% more energy. */
	annealer_t annealer = { .objective = { .search = search,
					       .multiplier = 2 },
				.random = { search->planning->seed } };

	if ((effort < LEAST_EFFORT_A_TASK * tasks) ||
	    (search->best_joules <= 0))
		return;
	annealer.current = ht_plan_clone(&search->best);
	annealer.trial = ht_plan_clone(&search->best);
	annealer.wanted = ht_alloc(dag->graph.task_count, sizeof(ht_slot_t));
	annealer.priority = ht_alloc(dag->graph.task_count, sizeof(double));
	annealer.odds = _odds(&search->best);
	/* On a small budget, try more moves with fewer runs for each. */
	annealer.objective.last_batches =
		HT_OBJECTIVE_BATCHES *
		fmax(0.25, effort / (EFFORT_A_TASK * tasks));
	ht_list_scheduler_init(&annealer.scheduler, &annealer.trial);
	annealer.scheduler.workflow = ht_plan_tasks(&annealer.trial);
	for (int epoch = 0;
	     (epoch < EPOCHS) && ht_energy_search_continues(search); epoch++) {
		double left = 1 - ((double) epoch / EPOCHS);

		search->done = 1 - (left / 2);
		_run_epoch(&annealer, effort / EPOCHS, left);
	}
	_run_epoch(&annealer, 0, 0); /* offers the last plan */
	ht_list_scheduler_free(&annealer.scheduler);
	ht_plan_free(&annealer.current);
	ht_plan_free(&annealer.trial);
	free(annealer.wanted);
	free(annealer.priority);
	free(annealer.odds);
}
