/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A plan made for speed is brittle: one late task on a slow node holds up the
 * fast ones. Annealing finds nodes and orders that need less margin.
 */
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
#define HEAT 0.3

typedef struct {
	ht_judge_t judge;
	ht_random_t random;
	ht_list_scheduler_t scheduler;
	ht_plan_t current;
	ht_pacing_t pacing; /* of the current plan */
	ht_plan_t trial;
	ht_slot_t *wanted;
	double *priority;
	double *odds; /* of picking each task or an earlier one */
} refiner_t;

static size_t _below(refiner_t *refiner, size_t bound)
{
	return ht_random_below(&refiner->random, bound);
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

static uint32_t _pick(refiner_t *refiner)
{
	uint32_t low = 0, high = refiner->current.dag->graph.task_count - 1;
	double lot =
		ht_random_between(&refiner->random, 0, refiner->odds[high]);

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (refiner->odds[middle] <= lot)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Any of the task's ways, at the step nearest to this speed, if it fits. */
static void _send(refiner_t *refiner, uint32_t task, uint32_t host,
		  double speed)
{
	const ht_plan_t *plan = &refiner->current;
	const uint32_t *first_variant = &plan->dag->first_variant[task];
	ht_slot_t slot = refiner->wanted[task];

	slot.host = host;
	slot.variant = first_variant[0] +
		       _below(refiner, first_variant[1] - first_variant[0]);
	if (ht_slot_fit(plan, &slot)->unit_seconds <= 0)
		return;
	slot.speed = ht_step_near(
		ht_slot_steps(plan, &slot, refiner->pacing.goal), speed, 0);
	refiner->wanted[task] = slot;
}

static void _move(refiner_t *refiner)
{
	const ht_plan_t *plan = &refiner->current;
	uint32_t task = _pick(refiner), other = _pick(refiner);
	const ht_slot_t *mine = &plan->slots[task],
			*theirs = &plan->slots[other];
	bool keep;

	switch (_below(refiner, 6)) {
	case 0:
		_send(refiner, task, _below(refiner, plan->machine->host_count),
		      mine->speed);
		break;
	case 1: /* just ahead of the other */
		_send(refiner, task, theirs->host, theirs->speed);
		refiner->priority[task] = nextafter(-theirs->start, INFINITY);
		break;
	case 2:
		refiner->priority[task] = -theirs->start;
		break;
	default: /* change places, and mostly speeds too */
		keep = !_below(refiner, 3);
		_send(refiner, task, theirs->host,
		      (keep ? mine : theirs)->speed);
		_send(refiner, other, mine->host,
		      (keep ? theirs : mine)->speed);
		refiner->priority[task] = -theirs->start;
		refiner->priority[other] = -mine->start;
	}
}

static bool _changed(const refiner_t *refiner)
{
	for (uint32_t task = 0; task < refiner->trial.dag->graph.task_count;
	     task++) {
		const ht_slot_t *old = &refiner->current.slots[task];
		const ht_slot_t *new = &refiner->trial.slots[task];

		if ((old->host != new->host) ||
		    (old->variant != new->variant) || (old->end != new->end))
			return true;
	}
	return false;
}

static void _try_placing(refiner_t *refiner, double allowance)
{
	ht_span_t tasks = ht_plan_tasks(&refiner->current);
	ht_list_rule_t rule = { .priority = refiner->priority,
				.fixed = refiner->wanted };
	ht_pacing_t pacing;

	ht_slots_copy(refiner->wanted, refiner->current.slots, tasks);
	for (uint32_t task = 0; task < tasks.end; task++)
		refiner->priority[task] = -refiner->wanted[task].start;
	_move(refiner);
	ht_list_scheduler_try(&refiner->scheduler, &rule, refiner->trial.slots);
	refiner->judge.effort += PLACING_EFFORT;
	if (!_changed(refiner))
		return;
	pacing = ht_pacing_create(&refiner->trial, refiner->pacing.goal);
	if (!ht_judge_admits(&refiner->judge, &pacing, allowance)) {
		ht_pacing_free(&pacing);
		return;
	}
	ht_slots_copy(refiner->current.slots, refiner->trial.slots, tasks);
	ht_pacing_free(&refiner->pacing);
	refiner->pacing = pacing;
	refiner->pacing.plan = &refiner->current;
}

static uint32_t _pick_position(refiner_t *refiner)
{
	uint32_t task = _pick(refiner), at = 0;

	while (refiner->pacing.replay.tasks[at] != task)
		at++;
	return at;
}

/* One task a step up, or one a step down, or both. */
static void _try_steps(refiner_t *refiner, double allowance)
{
	ht_pacing_t *pacing = &refiner->pacing;
	uint32_t up = _pick_position(refiner), down = _pick_position(refiner);
	double *speeds = pacing->speeds;
	double was_up = speeds[up], was_down = speeds[down];
	size_t kind = _below(refiner, 4);

	if (kind != 0)
		speeds[up] = ht_step_near(pacing->steps[up], was_up, 1);
	if (kind != 1)
		speeds[down] = ht_step_near(pacing->steps[down], was_down, -1);
	if ((speeds[up] == was_up) && (speeds[down] == was_down))
		return;
	if (ht_judge_admits(&refiner->judge, pacing, allowance)) {
		ht_pacing_write(pacing, refiner->current.slots);
		return;
	}
	speeds[up] = was_up;
	speeds[down] = was_down;
}

static void _run_epoch(refiner_t *refiner, double effort, double left)
{
	double temperature =
		HEAT * left * left / refiner->current.dag->graph.task_count;

	refiner->pacing =
		ht_pacing_create(&refiner->current, refiner->judge.saver->goal);
	ht_judge_begin(&refiner->judge, &refiner->pacing, left);
	for (refiner->judge.effort = 0; refiner->judge.effort < effort;) {
		double allowance =
			-temperature *
			log1p(-ht_random_between(&refiner->random, 0, 1));

		if (_below(refiner, 5) < 2)
			_try_steps(refiner, allowance);
		else
			_try_placing(refiner, allowance);
	}
	ht_pacing_free(&refiner->pacing);
}

void ht_saver_refine(ht_saver_t *saver)
{
	const ht_dag_t *dag = saver->best.dag;
	double tasks = dag->graph.task_count;
	double effort = fmin(EFFORT_A_TASK * tasks,
			     EFFORT / (tasks + dag->graph.edge_count +
				       saver->best.machine->host_count));
	/* With cubic power, 1% less time takes 2% more energy. */
	refiner_t refiner = { .judge = { .saver = saver, .price = 2 },
			      .random = { saver->planning->seed } };

	if ((effort < LEAST_EFFORT_A_TASK * tasks) || (saver->best_joules <= 0))
		return;
	refiner.current = ht_plan_clone(&saver->best);
	refiner.trial = ht_plan_clone(&saver->best);
	refiner.wanted = ht_alloc(dag->graph.task_count, sizeof(ht_slot_t));
	refiner.priority = ht_alloc(dag->graph.task_count, sizeof(double));
	refiner.odds = _odds(&saver->best);
	/* With little effort for each task, more moves beat surer ones. */
	refiner.judge.last_batches =
		HT_JUDGE_BATCHES * fmax(0.25, effort / (EFFORT_A_TASK * tasks));
	ht_list_scheduler_init(&refiner.scheduler, &refiner.trial);
	refiner.scheduler.workflow = ht_plan_tasks(&refiner.trial);
	for (int epoch = 0; (epoch < EPOCHS) && ht_saver_continues(saver);
	     epoch++) {
		double left = 1 - ((double) epoch / EPOCHS);

		saver->done = 1 - (left / 2);
		_run_epoch(&refiner, effort / EPOCHS, left);
	}
	_run_epoch(&refiner, 0, 0); /* offers the last plan */
	ht_list_scheduler_free(&refiner.scheduler);
	ht_plan_free(&refiner.current);
	ht_plan_free(&refiner.trial);
	free(refiner.wanted);
	free(refiner.priority);
	free(refiner.odds);
}
