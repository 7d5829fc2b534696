/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * List scheduling: places ready tasks by priority, each where it scores least.
 *
 * A task's inputs arrive at the same time on most nodes of a group. So the
 * search tries the nodes and leaf switches that hold the inputs that delay it,
 * and asks the host index for the best of the rest.
 */
#include "src/shetero/planner/list_scheduler.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/heap.h"

/* The search for one task's place. */
typedef struct {
	const ht_plan_t *plan;
	const ht_list_rule_t *rule;
	const graph_side_t *inputs;
	const ht_slot_t *slots;
	ht_host_index_t *index;
	double release;
	uint32_t task;

	/* The variant and group being tried. */
	uint32_t variant;
	uint32_t group;
	ht_slot_query_t query;
	double penalty; /* added to the start to give the score */

	ht_slot_t best;
	double best_score;
} slot_search_t;

typedef struct {
	double ready;
	/* Hosts of the inputs that set "ready"; it is sooner only near them. */
	uint32_t sources[2];
} arrival_t;

void ht_list_scheduler_init(ht_list_scheduler_t *scheduler, ht_plan_t *plan)
{
	*scheduler = (ht_list_scheduler_t){
		.plan = plan,
		.workflow = plan->dag->workflows[0],
		.index = ht_host_index_create(plan->machine),
		.empty = ht_host_index_create(plan->machine),
		.waiting =
			ht_alloc(plan->dag->graph.task_count, sizeof(uint32_t)),
	};
}

void ht_list_scheduler_free(ht_list_scheduler_t *scheduler)
{
	ht_host_index_destroy(scheduler->index);
	ht_host_index_destroy(scheduler->empty);
	free(scheduler->waiting);
}

static arrival_t _arrival(const slot_search_t *search, uint32_t host,
			  const ht_host_t *place)
{
	arrival_t arrival = { 0, { HT_NOTHING, HT_NOTHING } };
	double longest_read = 0;

	for (GRAPH_EACH_EDGE(search->inputs, search->task, input)) {
		const ht_slot_t *parent = &search->slots[input->task];
		ht_transfer_t move =
			ht_transfer(search->plan->machine, input->bytes,
				    parent->host, host, place);
		double time = parent->end + move.write;

		if (search->plan->prefetch) {
			time += move.read;
		} else if (move.read > longest_read) {
			longest_read = move.read;
			arrival.sources[1] = parent->host;
		}
		if (time > arrival.ready) {
			arrival.ready = time;
			arrival.sources[0] = (time > parent->end) ? parent->host
								  : HT_NOTHING;
		}
	}
	arrival.ready = HT_MAX(search->release, arrival.ready + longest_read);
	return arrival;
}

static void _try_host(slot_search_t *search, uint32_t host)
{
	const ht_host_t *hosts = search->plan->machine->hosts;
	double start;

	if ((host == HT_NOTHING) || (hosts[host].group != search->group))
		return;
	search->query.ready = _arrival(search, host, &hosts[host]).ready;
	start = ht_host_index_start(search->index, host, &search->query);
	if (start + search->penalty >= search->best_score)
		return;
	search->best_score = start + search->penalty;
	search->best = (ht_slot_t){ start, start + search->query.seconds, 1,
				    host, search->variant };
}

/* Tries the hosts that hold a decisive input, and the best of the others. */
static arrival_t _try_hosts(slot_search_t *search, ht_span_t hosts,
			    int leaf_switch)
{
	ht_host_t place = { .group = search->group,
			    .leaf_switch = leaf_switch };
	arrival_t arrival = _arrival(search, HT_NOTHING, &place);
	double start;

	_try_host(search, arrival.sources[0]);
	_try_host(search, arrival.sources[1]);
	search->query.ready = arrival.ready;
	start = search->best_score - search->penalty;
	if (start > arrival.ready)
		_try_host(search, ht_host_index_search(search->index, hosts,
						       &search->query, &start));
	return arrival;
}

static uint32_t _first_from_switch(const ht_machine_t *machine, ht_span_t hosts,
				   int64_t leaf_switch)
{
	while (hosts.first < hosts.end) {
		uint32_t middle = (hosts.first + hosts.end) / 2;

		if (machine->hosts[middle].leaf_switch < leaf_switch)
			hosts.first = middle + 1;
		else
			hosts.end = middle;
	}
	return hosts.first;
}

static void _try_group(slot_search_t *search)
{
	const ht_machine_t *machine = search->plan->machine;
	const ht_node_group_t *group = &machine->groups[search->group];
	ht_span_t all = { group->first_host,
			  group->first_host + group->host_count };
	arrival_t remote;

	if (group->host_count == 1) {
		_try_host(search, group->first_host);
		return;
	}
	remote = _try_hosts(search, all, -1);
	for (size_t i = 0; i < HT_COUNT(remote.sources); i++) {
		int leaf =
			(remote.sources[i] == HT_NOTHING)
				? -1
				: machine->hosts[remote.sources[i]].leaf_switch;
		ht_span_t near;

		if (leaf < 0)
			continue;
		near.first = _first_from_switch(machine, all, leaf);
		near.end = _first_from_switch(machine, all, (int64_t) leaf + 1);
		if (near.first < near.end)
			_try_hosts(search, near, leaf);
	}
}

/* Gives false if this variant cannot run on this group. */
static bool _choose(slot_search_t *search, uint32_t variant_index,
		    uint32_t group)
{
	const ht_machine_t *machine = search->plan->machine;
	const ht_list_rule_t *rule = search->rule;
	const ht_task_variant_t *variant =
		&search->plan->dag->variants[variant_index];
	const ht_fit_t *fit = ht_machine_fit(machine, variant->demand, group);
	size_t row = (size_t) search->task * machine->group_count;

	if (fit->unit_seconds <= 0)
		return false;
	search->variant = variant_index;
	search->group = group;
	search->query =
		(ht_slot_query_t){ .needs = &fit->needs,
				   .seconds = variant->work * fit->unit_seconds,
				   .insertion = rule->insertion };
	search->penalty = search->query.seconds;
	if (rule->joule_seconds > 0)
		search->penalty *=
			1 + (rule->joule_seconds *
			     ht_fit_watts(fit, &machine->groups[group]));
	if (rule->tails)
		search->penalty += rule->tails[row + group];
	return true;
}

static ht_slot_t _place(slot_search_t *search, uint32_t task)
{
	const ht_machine_t *machine = search->plan->machine;
	const uint32_t *pins = search->rule->pins;
	uint32_t pin = pins ? pins[task] : HT_NOTHING;
	double floor = search->release;

	search->task = task;
	search->best_score = INFINITY;
	if (search->rule->fixed) {
		const ht_slot_t *fixed = &search->rule->fixed[task];

		_choose(search, fixed->variant,
			machine->hosts[fixed->host].group);
		search->query.seconds /= fixed->speed;
		_try_host(search, fixed->host);
		search->best.speed = fixed->speed;
		return search->best;
	}
	if (pin != HT_NOTHING) {
		for (HT_EACH_VARIANT(search->plan->dag, task, variant))
			if (_choose(search, variant, machine->hosts[pin].group))
				_try_host(search, pin);
		/* A pin on a node that cannot run the task is ignored. */
		if (isfinite(search->best_score))
			return search->best;
	}
	for (GRAPH_EACH_EDGE(search->inputs, task, input))
		floor = HT_MAX(floor, search->slots[input->task].end);
	for (HT_EACH_VARIANT(search->plan->dag, task, variant))
		for (uint32_t group = 0; group < machine->group_count; group++)
			if (_choose(search, variant, group) &&
			    (floor + search->penalty < search->best_score))
				_try_group(search);
	return search->best;
}

static void _undo(const ht_list_scheduler_t *scheduler, ht_host_index_t *index,
		  const ht_slot_t *slots)
{
	for (uint32_t at = scheduler->workflow.end;
	     at-- > scheduler->workflow.first;) {
		const ht_slot_t *slot =
			&slots[scheduler->plan->dag->graph.order[at]];

		if (index == scheduler->empty)
			ht_host_index_wipe(index, slot->host);
		else
			ht_host_index_cancel(
				index, slot,
				&ht_slot_fit(scheduler->plan, slot)->needs);
	}
}

double ht_list_scheduler_try(ht_list_scheduler_t *scheduler,
			     const ht_list_rule_t *rule, ht_slot_t *slots)
{
	const ht_dag_t *dag = scheduler->plan->dag;
	bool backward = rule->backward;
	bool alone = backward || !scheduler->workflow.first;
	const graph_side_t *outputs =
		backward ? &dag->graph.parents : &dag->graph.children;
	slot_search_t search = {
		.plan = scheduler->plan,
		.rule = rule,
		.inputs = backward ? &dag->graph.children : &dag->graph.parents,
		.slots = slots,
		.index = alone ? scheduler->empty : scheduler->index,
		.release = alone ? 0 : scheduler->release
	};
	ht_heap_t ready = { 0 };

	for (uint32_t task = scheduler->workflow.first;
	     task < scheduler->workflow.end; task++) {
		scheduler->waiting[task] = search.inputs->first[task + 1] -
					   search.inputs->first[task];
		if (!scheduler->waiting[task])
			ht_heap_push(&ready, -rule->priority[task], task);
	}
	while (ready.count) {
		uint32_t task = ht_heap_pop(&ready).id;

		slots[task] = _place(&search, task);
		ht_host_index_book(
			search.index, &slots[task],
			&ht_slot_fit(scheduler->plan, &slots[task])->needs);
		for (GRAPH_EACH_EDGE(outputs, task, next))
			if (!--scheduler->waiting[next->task])
				ht_heap_push(&ready,
					     -rule->priority[next->task],
					     next->task);
	}
	ht_heap_free(&ready);
	_undo(scheduler, search.index, slots);
	return ht_slots_end(slots, scheduler->workflow);
}

void ht_list_scheduler_advance(ht_list_scheduler_t *scheduler, ht_span_t next)
{
	const ht_plan_t *plan = scheduler->plan;

	for (uint32_t at = scheduler->workflow.first;
	     at < scheduler->workflow.end; at++) {
		const ht_slot_t *slot =
			&plan->slots[plan->dag->graph.order[at]];

		ht_host_index_book(scheduler->index, slot,
				   &ht_slot_fit(plan, slot)->needs);
	}
	scheduler->release = ht_slots_start(plan->slots, scheduler->workflow);
	ht_host_index_advance(scheduler->index, scheduler->release);
	scheduler->workflow = next;
}
