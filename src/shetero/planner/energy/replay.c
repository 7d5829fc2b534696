/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a plan into precedence constraints, and computes times from them. */
#include "src/shetero/planner/energy/replay.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/heap.h"

typedef struct {
	const ht_plan_t *plan;
	ht_replay_t replay;
	uint32_t *positions; /* by task */
	ht_resources_t *unused; /* by host: what no task has had yet */
	ht_resources_t *held; /* by position: what is not yet taken over */
	ht_heap_t *holders; /* by host and resource: positions, by their ends */
} replay_builder_t;

static void _add_wait(ht_replay_t *replay, uint32_t earlier, double lag)
{
	HT_PUSH(replay->waits, replay->wait_count, (ht_wait_t){ earlier, lag });
}

static void _wait_for_inputs(replay_builder_t *builder, uint32_t task)
{
	const ht_plan_t *plan = builder->plan;
	ht_replay_t *replay = &builder->replay;
	uint32_t host = plan->slots[task].host, first = replay->wait_count;
	double longest_read = 0;

	for (GRAPH_EACH_EDGE(&plan->dag->graph.parents, task, parent)) {
		ht_transfer_t move =
			ht_transfer(plan->machine, parent->bytes,
				    plan->slots[parent->task].host, host,
				    &plan->machine->hosts[host]);

		_add_wait(replay, builder->positions[parent->task],
			  move.write + (plan->prefetch ? move.read : 0));
		longest_read = fmax(longest_read, move.read);
	}
	for (uint32_t i = first; !plan->prefetch && (i < replay->wait_count);
	     i++)
		replay->waits[i].lag += longest_read;
}

/* Takes what has been free the longest, which leaves the most slack. */
static void _take_over(replay_builder_t *builder, uint32_t at, int resource)
{
	const ht_slot_t *slot =
		&builder->plan->slots[builder->replay.tasks[at]];
	ht_heap_t *holders =
		&builder->holders[((size_t) slot->host * HT_RESOURCES) +
				  resource];
	int32_t need = ht_slot_fit(builder->plan, slot)->needs.of[resource];
	int32_t *source = &builder->unused[slot->host].of[resource];

	if (!need || (slot->end <= slot->start))
		return;
	builder->held[at].of[resource] = need;
	for (;;) {
		uint32_t taken = HT_MIN(need, *source);

		*source -= taken;
		need -= taken;
		while (holders->count &&
		       !builder->held[holders->items[0].id].of[resource])
			ht_heap_pop(holders);
		if (!need || !holders->count)
			break;
		source = &builder->held[holders->items[0].id].of[resource];
		_add_wait(&builder->replay, holders->items[0].id, 0);
	}
	ht_heap_push(holders, slot->end, at);
}

/* By start; among equal starts, parents first. */
static void _sort(replay_builder_t *builder)
{
	const ht_plan_t *plan = builder->plan;
	ht_heap_t starts = { 0 };

	for (uint32_t at = 0; at < builder->replay.count; at++)
		ht_heap_push(&starts,
			     plan->slots[plan->dag->graph.order[at]].start, at);
	for (uint32_t at = 0; at < builder->replay.count; at++) {
		uint32_t task = plan->dag->graph.order[ht_heap_pop(&starts).id];

		builder->replay.tasks[at] = task;
		builder->positions[task] = at;
	}
	ht_heap_free(&starts);
}

ht_replay_t ht_replay_create(const ht_plan_t *plan)
{
	uint32_t count = plan->dag->graph.task_count;
	size_t hosts = plan->machine->host_count;
	replay_builder_t builder = {
		.plan = plan,
		.replay = { .count = count,
			    .tasks = ht_alloc(count, sizeof(uint32_t)),
			    .first_wait = ht_alloc(count + 1, sizeof(uint32_t)),
			    .waits = ht_grow(NULL, 0, sizeof(ht_wait_t)) },
		.positions = ht_alloc(count, sizeof(uint32_t)),
		.unused = ht_alloc(hosts, sizeof(ht_resources_t)),
		.held = ht_alloc(count, sizeof(ht_resources_t)),
		.holders = ht_alloc(hosts * HT_RESOURCES, sizeof(ht_heap_t)),
	};

	for (uint32_t host = 0; host < hosts; host++)
		builder.unused[host] =
			ht_host_group(plan->machine, host)->capacity;
	_sort(&builder);
	for (uint32_t at = 0; at < count; at++) {
		_wait_for_inputs(&builder, builder.replay.tasks[at]);
		for (int resource = 0; resource < HT_RESOURCES; resource++)
			_take_over(&builder, at, resource);
		builder.replay.first_wait[at + 1] = builder.replay.wait_count;
	}
	for (size_t i = 0; i < hosts * HT_RESOURCES; i++)
		ht_heap_free(&builder.holders[i]);
	free(builder.holders);
	free(builder.held);
	free(builder.unused);
	free(builder.positions);
	return builder.replay;
}

void ht_replay_free(ht_replay_t *replay)
{
	free(replay->tasks);
	free(replay->first_wait);
	free(replay->waits);
}

double ht_replay_run(const ht_replay_t *replay, const double *seconds,
		     double *ends)
{
	double last = 0;

	for (uint32_t at = 0; at < replay->count; at++) {
		ends[at] = ht_replay_start(replay, at, ends) + seconds[at];
		last = HT_MAX(last, ends[at]);
	}
	return last;
}

void ht_replay_paths(const ht_replay_t *replay, const double *seconds,
		     double *paths)
{
	memset(paths, 0, replay->count * sizeof(*paths));
	for (uint32_t at = replay->count; at--;) {
		paths[at] += seconds[at];
		for (HT_EACH_WAIT(replay, at, wait))
			paths[wait->earlier] = HT_MAX(paths[wait->earlier],
						      paths[at] + wait->lag);
	}
}

/* log(exp(a) + exp(b)) */
static double _log_add(double a, double b)
{
	double high = HT_MAX(a, b), low = HT_MIN(a, b);

	return (high - low < 30) ? (high + log1p(exp(low - high))) : high;
}

void ht_replay_criticality(const ht_replay_t *replay, const double *seconds,
			   double softness, double *log_shares)
{
	double *after = ht_alloc(replay->count, sizeof(*after));
	double *upto = log_shares, all = -INFINITY;

	for (uint32_t at = 0; at < replay->count; at++) {
		bool entry =
			replay->first_wait[at] == replay->first_wait[at + 1];
		double sum = entry ? 0 : -INFINITY;

		for (HT_EACH_WAIT(replay, at, wait))
			sum = _log_add(sum, upto[wait->earlier] +
						    (wait->lag / softness));
		upto[at] = sum + (seconds[at] / softness);
		after[at] = -INFINITY;
	}
	for (uint32_t at = replay->count; at--;) {
		if (isinf(after[at])) {
			after[at] = 0;
			all = _log_add(all, upto[at]);
		}
		for (HT_EACH_WAIT(replay, at, wait))
			after[wait->earlier] = _log_add(
				after[wait->earlier],
				after[at] +
					((seconds[at] + wait->lag) / softness));
	}
	for (uint32_t at = 0; at < replay->count; at++)
		log_shares[at] = upto[at] + after[at] - all;
	free(after);
}
