/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the chosen method on each workflow of the queue in turn. */
#include "src/shetero/planner/methods.h"

#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/shetero/planner/best.h"
#include "src/shetero/planner/evolve.h"

const char *const ht_method_names[] = { "best", "hcmms", "heft", "peft",
					"umda", "ga",	 NULL };

static void _plan_workflow(ht_planner_t *planner)
{
	ht_method_t method = planner->planning->method;

	if (method == HT_METHOD_BEST) {
		ht_planner_best(planner);
	} else if ((method == HT_METHOD_UMDA) || (method == HT_METHOD_GA)) {
		ht_planner_evolve(planner);
	} else {
		ht_list_rule_t rule = ht_planner_rank(planner, method);

		ht_list_scheduler_try(&planner->scheduler, &rule,
				      planner->scheduler.plan->slots);
	}
}

static bool _plan_queue(ht_plan_t *plan, const ht_planning_t *planning)
{
	ht_planner_t planner = {
		.planning = planning,
		.label = ht_method_names[planning->method],
		.ranks = ht_ranks_create(plan),
		.random = { planning->seed },
		.trial = ht_alloc(plan->dag->graph.task_count,
				  sizeof(ht_slot_t)),
		.current = ht_alloc(plan->dag->graph.task_count,
				    sizeof(ht_slot_t)),
		.keys = ht_alloc(plan->dag->graph.task_count, sizeof(double)),
		.pins = ht_alloc(plan->dag->graph.task_count, sizeof(uint32_t)),
		.began = ht_monotonic(),
	};

	ht_list_scheduler_init(&planner.scheduler, plan);
	for (size_t i = 0; i < plan->dag->workflow_count; i++) {
		if (i)
			ht_list_scheduler_advance(&planner.scheduler,
						  plan->dag->workflows[i]);
		_plan_workflow(&planner);
	}
	ht_list_scheduler_free(&planner.scheduler);
	ht_ranks_free(&planner.ranks);
	free(planner.trial);
	free(planner.current);
	free(planner.keys);
	free(planner.pins);
	return planner.cut_short;
}

bool ht_plan_make(ht_plan_t *plan, const ht_planning_t *planning)
{
	bool cut_short = _plan_queue(plan, planning);

	/* Optimising workflows one by one can end a queue later than HEFT. */
	if ((planning->method == HT_METHOD_BEST) &&
	    (plan->dag->workflow_count > 1)) {
		ht_planning_t heft = { .method = HT_METHOD_HEFT };
		ht_plan_t rival = ht_plan_clone(plan);

		_plan_queue(&rival, &heft);
		if (ht_plan_makespan(&rival) < ht_plan_makespan(plan))
			ht_slots_copy(plan->slots, rival.slots,
				      ht_plan_tasks(plan));
		ht_plan_free(&rival);
	}
	return cut_short;
}
