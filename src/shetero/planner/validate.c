/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules that every plan must keep, written out apart from the planners. */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/planner/plan.h"

typedef struct {
	double time;
	uint32_t host;
	uint32_t task;
	int sign; /* 1 takes resources, -1 gives them back */
	const ht_resources_t *needs;
} usage_change_t;

static const ht_fit_t *_fit(const ht_plan_t *plan, const ht_slot_t *slot)
{
	const ht_machine_t *machine = plan->machine;
	size_t demand = plan->dag->variants[slot->variant].demand;

	return &machine->fits[(demand * machine->group_count) +
			      machine->hosts[slot->host].group];
}

static int _check_slot(const ht_plan_t *plan, uint32_t task, ht_error_t *error)
{
	const ht_slot_t *slot = &plan->slots[task];
	const ht_dag_t *dag = plan->dag;
	double seconds;

	if ((slot->host >= plan->machine->host_count) ||
	    (slot->variant < dag->first_variant[task]) ||
	    (slot->variant >= dag->first_variant[task + 1]) ||
	    !(_fit(plan, slot)->unit_seconds > 0))
		return HT_FAIL(error, "task %u cannot run where it is", task);
	if (!(slot->start >= 0) || !isfinite(slot->end) || !(slot->speed > 0) ||
	    (slot->speed > 1))
		return HT_FAIL(error, "task %u has no valid time or speed",
			       task);
	seconds = dag->variants[slot->variant].work *
		  _fit(plan, slot)->unit_seconds / slot->speed;
	if (fabs(slot->end - slot->start - seconds) >
	    slot->end * HT_PLAN_ROUNDING)
		return HT_FAIL(error, "task %u gets %g s, but takes %g s", task,
			       slot->end - slot->start, seconds);
	return 0;
}

static int _check_inputs(const ht_plan_t *plan, uint32_t task,
			 ht_error_t *error)
{
	const ht_machine_t *machine = plan->machine;
	const ht_slot_t *slot = &plan->slots[task];
	const ht_host_t *here = &machine->hosts[slot->host];
	double ready = 0, all_written = 0, longest_read = 0;

	for (GRAPH_EACH_EDGE(&plan->dag->graph.parents, task, link)) {
		const ht_slot_t *parent = &plan->slots[link->task];
		const ht_host_t *there = &machine->hosts[parent->host];
		double bytes = (here == there) ? 0 : link->bytes;
		double out = bytes * machine->groups[there->group].byte_seconds;
		double in = bytes * machine->groups[here->group].byte_seconds;
		bool direct = (here->leaf_switch >= 0) &&
			      (here->leaf_switch == there->leaf_switch);
		double arrival =
			parent->end + (direct ? fmax(out, in) : (out + in));

		ready = fmax(ready, arrival);
		all_written = fmax(all_written, arrival - in);
		longest_read = fmax(longest_read, in);
	}
	if (!plan->prefetch)
		ready = all_written + longest_read;
	if (slot->start < ready * (1 - HT_PLAN_ROUNDING))
		return HT_FAIL(error,
			       "task %u starts at %g, its inputs arrive at %g",
			       task, slot->start, ready);
	return 0;
}

static int _by_host_and_time(const void *left, const void *right)
{
	const usage_change_t *a = left, *b = right;

	if (a->host != b->host)
		return HT_COMPARE(a->host, b->host);
	return (a->time != b->time) ? HT_COMPARE(a->time, b->time)
				    : HT_COMPARE(a->sign, b->sign);
}

static int _check_capacity(const ht_plan_t *plan, usage_change_t *events,
			   ht_error_t *error)
{
	int64_t used[HT_RESOURCES] = { 0 };
	size_t count = 0;

	for (uint32_t task = 0; task < plan->dag->graph.task_count; task++) {
		const ht_slot_t *slot = &plan->slots[task];
		const ht_resources_t *needs = &_fit(plan, slot)->needs;
		double end = slot->end * (1 - HT_PLAN_ROUNDING);

		if (end <= slot->start)
			continue;
		events[count++] = (usage_change_t){ slot->start, slot->host,
						    task, 1, needs };
		events[count++] =
			(usage_change_t){ end, slot->host, task, -1, needs };
	}
	qsort(events, count, sizeof(*events), _by_host_and_time);
	for (const usage_change_t *event = events; event < events + count;
	     event++) {
		const ht_machine_t *machine = plan->machine;
		const ht_node_group_t *group =
			&machine->groups[machine->hosts[event->host].group];

		for (int i = 0; i < HT_RESOURCES; i++) {
			used[i] += event->sign * (int64_t) event->needs->of[i];
			if (used[i] > group->capacity.of[i])
				return HT_FAIL(
					error,
					"task %u overloads its node at %g",
					event->task, event->time);
		}
	}
	return 0;
}

int ht_plan_validate(const ht_plan_t *plan, ht_error_t *error)
{
	uint32_t count = plan->dag->graph.task_count;
	usage_change_t *events;
	int status;

	for (uint32_t task = 0; task < count; task++)
		if (_check_slot(plan, task, error))
			return -1;
	for (uint32_t task = 0; task < count; task++)
		if (_check_inputs(plan, task, error))
			return -1;
	events = ht_alloc(count, 2 * sizeof(*events));
	status = _check_capacity(plan, events, error);
	free(events);
	return status;
}
