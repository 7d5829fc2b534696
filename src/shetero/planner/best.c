/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The method "best": the published list methods, each followed by
 * forward-backward passes, and then a random walk from the shortest plan.
 */
#include "src/shetero/planner/best.h"

#include <math.h>
#include <stdlib.h>

/* The walk's size: (tasks + edges) x groups x steps, over the whole queue. */
#define EFFORT 6e6
#define MAX_STEPS 2000
#define STEPS_A_TASK 60
#define MAX_PASSES 4
/* Progress at the end of the list methods. */
#define LISTED 0.5

typedef struct {
	ht_planner_t *planner;
	ht_span_t workflow;
	double shortest; /* the end of the plan's own slots */
	/* The planner's scratch. */
	double *priority;
	uint32_t *pins;
	ht_slot_t *current;
} improver_t;

/* Leaves the outcome in the planner's trial, and in the plan if it is best. */
static double _try(improver_t *improver, const ht_list_rule_t *rule)
{
	ht_planner_t *planner = improver->planner;
	double end = ht_list_scheduler_try(&planner->scheduler, rule,
					   planner->trial);

	if (!rule->backward && (end < improver->shortest)) {
		improver->shortest = end;
		ht_slots_copy(planner->scheduler.plan->slots, planner->trial,
			      improver->workflow);
	}
	return end;
}

/* Plans the trial backwards, latest finisher first, and forwards again. */
static double _forward_backward(improver_t *improver, bool keep_hosts)
{
	const ht_slot_t *trial = improver->planner->trial;
	ht_list_rule_t rule = { .priority = improver->priority,
				.pins = keep_hosts ? improver->pins : NULL,
				.insertion = true };
	double end = 0;

	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t task = improver->workflow.first;
		     task < improver->workflow.end; task++) {
			improver->priority[task] = trial[task].end;
			improver->pins[task] = trial[task].host;
		}
		rule.backward = !pass;
		end = _try(improver, &rule);
	}
	return end;
}

static void _try_list_methods(improver_t *improver, int passes)
{
	static const ht_method_t methods[] = { HT_METHOD_HEFT, HT_METHOD_HCMMS,
					       HT_METHOD_PEFT };
	const size_t count = HT_COUNT(methods);
	ht_planner_t *planner = improver->planner;

	for (size_t i = 0; i < count; i++) {
		double done = LISTED * (double) i / (double) count;
		ht_list_rule_t rule;

		/* HEFT always runs, so that "best" is never worse than HEFT. */
		if (!ht_planner_continues(planner, done) && i)
			return;
		rule = ht_planner_rank(planner, methods[i]);
		if (!rule.insertion) {
			_try(improver, &rule);
			rule.insertion = true;
		}
		_try(improver, &rule);
		for (int pass = 0;
		     (pass < passes) && ht_planner_continues(planner, done);
		     pass++)
			_forward_backward(improver, false);
	}
}

static uint32_t _random_task(improver_t *improver)
{
	return improver->workflow.first +
	       ht_random_below(&improver->planner->random,
			       improver->workflow.end -
				       improver->workflow.first);
}

/* Moves a task to another node, swaps it, or has it join its parent's. */
static void _move_one(improver_t *improver)
{
	const ht_plan_t *plan = improver->planner->scheduler.plan;
	const graph_side_t *parents = &plan->dag->graph.parents;
	ht_random_t *random = &improver->planner->random;
	uint32_t task = _random_task(improver), other = _random_task(improver);
	uint32_t inputs = parents->first[task + 1] - parents->first[task];
	size_t move = ht_random_below(random, 3);

	if (!move) {
		improver->pins[task] = improver->current[other].host;
		improver->pins[other] = improver->current[task].host;
	} else if ((move == 1) && inputs) {
		other = parents->edges[parents->first[task] +
				       ht_random_below(random, inputs)]
				.task;
		improver->pins[task] = improver->current[other].host;
	} else {
		improver->pins[task] =
			ht_random_below(random, plan->machine->host_count);
	}
}

/* Perturbs the current plan's order, and unpins some of its tasks. */
static double _try_neighbour(improver_t *improver)
{
	ht_random_t *random = &improver->planner->random;
	ht_list_rule_t rule = { .priority = improver->priority,
				.pins = improver->pins,
				.insertion = true };
	double noise = ht_random_between(random, 0, 2);
	/* Half of the time, nearly every task stays or nearly none does. */
	double kept = ht_random_between(random, -0.5, 1.5);

	for (uint32_t task = improver->workflow.first;
	     task < improver->workflow.end; task++) {
		const ht_slot_t *slot = &improver->current[task];

		improver->priority[task] =
			((slot->end - slot->start) *
			 ht_random_between(random, -noise, noise)) -
			slot->start;
		improver->pins[task] = (ht_random_between(random, 0, 1) < kept)
					       ? slot->host
					       : HT_NOTHING;
	}
	do
		_move_one(improver);
	while (!ht_random_below(random, 3));
	return _try(improver, &rule);
}

static void _walk(improver_t *improver, int steps)
{
	ht_planner_t *planner = improver->planner;
	ht_span_t workflow = improver->workflow;
	double length =
		improver->shortest -
		ht_slots_start(planner->scheduler.plan->slots, workflow);
	double current_end = improver->shortest;

	ht_slots_copy(improver->current, planner->scheduler.plan->slots,
		      workflow);
	for (int step = 0; step < steps; step++) {
		double done = (double) step / steps, end;
		/* A slightly longer plan may lead to a shorter one. */
		double tolerance = (1 - done) * length * 0.5 /
				   (workflow.end - workflow.first);

		if (!ht_planner_continues(planner,
					  LISTED + ((1 - LISTED) * done)))
			return;
		end = _try_neighbour(improver);
		if (step % 2)
			end = _forward_backward(improver, step % 4 == 1);
		if (end <=
		    current_end + (tolerance *
				   ht_random_between(&planner->random, 0, 1))) {
			current_end = end;
			ht_slots_copy(improver->current, planner->trial,
				      workflow);
		}
	}
}

void ht_planner_best(ht_planner_t *planner)
{
	const ht_plan_t *plan = planner->scheduler.plan;
	const ht_dag_t *dag = plan->dag;
	ht_span_t workflow = planner->scheduler.workflow;
	double steps =
		EFFORT /
		((double) dag->graph.task_count + dag->graph.edge_count) /
		plan->machine->group_count;
	improver_t improver = { .planner = planner,
				.workflow = workflow,
				.shortest = INFINITY,
				.priority = planner->keys,
				.pins = planner->pins,
				.current = planner->current };

	_try_list_methods(&improver, (int) fmin(MAX_PASSES, 1 + (steps / 8)));
	steps = fmin(steps,
		     STEPS_A_TASK * (double) (workflow.end - workflow.first));
	_walk(&improver, (int) fmin(MAX_STEPS, steps));
}
