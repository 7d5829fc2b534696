/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ranking, progress and the time limit, for all the methods. */
#include "src/shetero/planner/planner.h"

#include "src/common/base/clock.h"

ht_list_rule_t ht_planner_rank(ht_planner_t *planner, ht_method_t method)
{
	const ht_plan_t *plan = planner->scheduler.plan;
	ht_span_t workflow = planner->scheduler.workflow;
	ht_ranks_t *ranks = &planner->ranks;

	if (method == HT_METHOD_HCMMS)
		ht_ranks_hcmms(ranks, plan, workflow, planner->planning->alpha);
	else if (method == HT_METHOD_PEFT)
		ht_ranks_peft(ranks, plan, workflow);
	else
		ht_ranks_heft(ranks, plan, workflow);
	return (ht_list_rule_t){
		.priority = ranks->priority,
		.tails = (method == HT_METHOD_HEFT) ? NULL : ranks->tails,
		.insertion = (method != HT_METHOD_HCMMS),
	};
}

bool ht_planner_continues(ht_planner_t *planner, double done)
{
	const ht_planning_t *planning = planner->planning;
	ht_span_t workflow = planner->scheduler.workflow;
	double tasks = planner->scheduler.plan->dag->graph.task_count;

	if (planning->progress)
		planning->progress(planner->label,
				   (workflow.first +
				    (done * (workflow.end - workflow.first))) /
					   tasks);
	/* Each workflow gets its share of the time, plus any left over. */
	if (ht_monotonic() - planner->began <
	    planning->time_limit * workflow.end / tasks)
		return true;
	planner->cut_short = true;
	return false;
}
