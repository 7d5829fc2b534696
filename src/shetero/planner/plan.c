/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Creates and copies plans, and gives their run times and distances. */
#include "src/shetero/planner/plan.h"

#include <math.h>
#include <stdlib.h>

ht_plan_t ht_plan_create(const ht_dag_t *dag, const ht_machine_t *machine,
			 bool prefetch)
{
	return (ht_plan_t){ dag, machine, prefetch,
			    ht_alloc(dag->graph.task_count,
				     sizeof(ht_slot_t)) };
}

ht_plan_t ht_plan_clone(const ht_plan_t *plan)
{
	ht_plan_t clone =
		ht_plan_create(plan->dag, plan->machine, plan->prefetch);

	ht_slots_copy(clone.slots, plan->slots, ht_plan_tasks(plan));
	return clone;
}

void ht_plan_free(ht_plan_t *plan)
{
	free(plan->slots);
	plan->slots = NULL;
}

double ht_slots_start(const ht_slot_t *slots, ht_span_t tasks)
{
	double start = INFINITY;

	for (uint32_t task = tasks.first; task < tasks.end; task++)
		start = HT_MIN(start, slots[task].start);
	return start;
}

double ht_slots_end(const ht_slot_t *slots, ht_span_t tasks)
{
	double end = 0;

	for (uint32_t task = tasks.first; task < tasks.end; task++)
		end = HT_MAX(end, slots[task].end);
	return end;
}

double ht_plan_makespan(const ht_plan_t *plan)
{
	return ht_slots_end(plan->slots, ht_plan_tasks(plan));
}

void ht_slots_copy(ht_slot_t *to, const ht_slot_t *from, ht_span_t tasks)
{
	memcpy(to + tasks.first, from + tasks.first,
	       (tasks.end - tasks.first) * sizeof(*to));
}

const ht_fit_t *ht_slot_fit(const ht_plan_t *plan, const ht_slot_t *slot)
{
	return ht_machine_fit(plan->machine,
			      plan->dag->variants[slot->variant].demand,
			      plan->machine->hosts[slot->host].group);
}

double ht_plan_seconds(const ht_plan_t *plan, uint32_t task, uint32_t group)
{
	double least = INFINITY;

	for (HT_EACH_VARIANT(plan->dag, task, index)) {
		const ht_task_variant_t *variant = &plan->dag->variants[index];
		double unit_seconds =
			ht_machine_fit(plan->machine, variant->demand, group)
				->unit_seconds;

		if (unit_seconds > 0)
			least = HT_MIN(least, variant->work * unit_seconds);
	}
	return least;
}

double ht_plan_least_seconds(const ht_plan_t *plan, uint32_t task)
{
	double least = INFINITY;

	for (uint32_t group = 0; group < plan->machine->group_count; group++)
		least = fmin(least, ht_plan_seconds(plan, task, group));
	return least;
}

uint64_t ht_slots_distance(const ht_plan_t *plan, const ht_slot_t *slots,
			   ht_span_t tasks)
{
	uint64_t hops = 0;

	for (uint32_t task = tasks.first; task < tasks.end; task++)
		for (GRAPH_EACH_EDGE(&plan->dag->graph.parents, task, parent))
			hops += ht_machine_hops(plan->machine,
						slots[parent->task].host,
						slots[task].host);
	return hops;
}
