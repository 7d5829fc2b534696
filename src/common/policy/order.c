/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/changes.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/order.h"
#include "src/common/policy/overtaking.h"
#include "src/common/policy/ready.h"

/* Slurm keeps the values above this for itself. */
#define TOP_PRIORITY 0xfffffff0
#define MAX_ATTEMPTS 4
/* hetero_queue=work: how much of its own run time a workflow waits out. */
#define WORK_DELAY 0.5

/* Jobs may swap positions only if all of this is equal. */
typedef struct {
	uint32_t peers;
	uint32_t workflow;
	uint32_t level;
	uint32_t stretch;
	/* Set only for a swap past other users' jobs. */
	uint64_t constraints;
	const ht_request_t *request;
} swap_group_t;

/* The queue's head while it is being ordered. */
typedef struct {
	const ht_engine_t *engine;
	double now;
	size_t count;
	job_t *const *stock;
	/* By place. A stretch is one user's jobs with no other's in between. */
	uint32_t *stretches;
	size_t ordered; /* the places from here on stay as under stock */
	job_t **queue;
	uint32_t *priorities;
} ordering_t;

typedef struct {
	swap_group_t group;
	double due;
	job_t *job;
	size_t place;
} swap_t;

static int _compare_groups(const swap_group_t *a, const swap_group_t *b)
{
	return memcmp(a, b, sizeof(*a));
}

static int _by_place(const void *left, const void *right)
{
	const swap_t *a = left, *b = right;
	int order = _compare_groups(&a->group, &b->group);

	return order ? order : HT_COMPARE(a->place, b->place);
}

static float _size_hint(const job_t *job)
{
	return job->stage ? job->stage->size_hint : 0;
}

static int _by_rank(const void *left, const void *right)
{
	const swap_t *a = left, *b = right;
	int order = _compare_groups(&a->group, &b->group);

	if (!order)
		order = HT_COMPARE(a->due, b->due);
	if (!order)
		order = HT_COMPARE(job_queue_rank(b->job),
				   job_queue_rank(a->job));
	/* Until a kind has run, sizes tell no run times, but only an order. */
	if (!order)
		order = HT_COMPARE(_size_hint(b->job), _size_hint(a->job));
	return order ? order : HT_COMPARE(a->place, b->place);
}

static bool _may_swap(const job_t *job, double now)
{
	return (job_earliest_start(job) <= now) && !job->opted_out &&
	       !job->facts.excluded && !job->facts.keeps_position &&
	       !job->facts.fixed_priority &&
	       !(job->workflow && job->workflow->too_large);
}

/* Arrival, plus a share of the time that the whole cluster would take. */
static double _due(const job_t *job, double cluster_speed)
{
	const live_workflow_t *workflow = job->workflow;

	if (workflow)
		return workflow->submit +
		       (WORK_DELAY *
			(workflow->cpu_work + workflow->work_left) /
			cluster_speed);
	return job->facts.submit +
	       (WORK_DELAY * job->work * ht_request_cpus(job->request) /
		cluster_speed);
}

static void _swap(job_t **queue, swap_t *swaps, size_t count)
{
	size_t *places = ht_alloc(count, sizeof(*places));

	qsort(swaps, count, sizeof(*swaps), _by_place);
	for (size_t i = 0; i < count; i++)
		places[i] = swaps[i].place;
	qsort(swaps, count, sizeof(*swaps), _by_rank);
	for (size_t i = 0; i < count; i++)
		queue[places[i]] = swaps[i].job;
	free(places);
}

static void _swap_across_users(ordering_t *ordering, swap_t *swaps)
{
	double speed = ht_cluster_speed(ordering->engine->site.cluster);
	size_t count = 0;

	for (size_t i = 0; i < ordering->ordered; i++) {
		job_t *job = ordering->queue[i];

		if (_may_swap(job, ordering->now))
			swaps[count++] =
				(swap_t){ { .peers = job->facts.partitions[0],
					    .level = job->facts.level },
					  _due(job, speed),
					  job,
					  i };
	}
	_swap(ordering->queue, swaps, count);
}

/*
 * Past another user's job, only jobs of the same request swap: a wider one
 * that does not fit would block that user, and an array is many jobs in one
 * place. Within a stretch any may.
 */
static void _swap_in_workflows(ordering_t *ordering, swap_t *swaps,
			       bool within_stretches)
{
	size_t count = 0;

	for (size_t i = 0; i < ordering->ordered; i++) {
		job_t *job = ordering->queue[i];
		swap_group_t group = { .stretch = ordering->stretches[i] };

		if (!job->workflow || !_may_swap(job, ordering->now) ||
		    (!within_stretches && (job->facts.tasks > 1)))
			continue;
		if (!within_stretches)
			group = (swap_group_t){ .constraints =
							job->facts.constraints,
						.request = job->request };
		group.peers = job->facts.peers;
		group.workflow = job->workflow->id;
		swaps[count++] = (swap_t){ group, 0, job, i };
	}
	_swap(ordering->queue, swaps, count);
}

static void _find_stretches(ordering_t *ordering)
{
	job_t **queue = ordering->queue;

	for (size_t i = 1; i < ordering->count; i++)
		ordering->stretches[i] =
			ordering->stretches[i - 1] +
			(queue[i]->facts.uid != queue[i - 1]->facts.uid);
}

static void _permute(ordering_t *ordering)
{
	const ht_settings_t *settings = ordering->engine->site.settings;
	swap_t *swaps = ht_alloc(ordering->ordered, sizeof(*swaps));

	memcpy(ordering->queue, ordering->stock,
	       ordering->count * sizeof(*ordering->queue));
	if (settings->queueing == HT_QUEUE_WORK)
		_swap_across_users(ordering, swaps);
	_find_stretches(ordering);
	if (settings->order != HT_ORDER_STOCK) {
		/* With one stretch, the swap within stretches does it all. */
		if (ordering->count && ordering->stretches[ordering->count - 1])
			_swap_in_workflows(ordering, swaps, false);
		_swap_in_workflows(ordering, swaps, true);
	}
	free(swaps);
}

/*
 * Each place keeps its priority, lifted by the least that beats Slurm's way of
 * breaking ties. Gives the last place that cannot be lifted so, or "ordered".
 */
static size_t _find_priorities(ordering_t *ordering)
{
	job_t *const *stock = ordering->stock;
	const job_t *next = (ordering->ordered < ordering->count)
				    ? stock[ordering->ordered]
				    : ordering->engine->after_window;
	queue_position_t behind = { 0 };

	for (size_t i = ordering->ordered; i < ordering->count; i++)
		ordering->priorities[i] = stock[i]->position.priority;
	if (next) {
		behind = ready_own_position(next);
		behind.priority = next->position.priority;
	}
	for (size_t i = ordering->ordered; i--;) {
		const job_t *job = ordering->queue[i];
		queue_position_t position = ready_own_position(job);

		position.priority = stock[i]->position.priority;
		if (next && (job->facts.level == next->facts.level)) {
			position.priority =
				HT_MAX(position.priority, behind.priority);
			position.priority += (ready_compare_positions(
						      &position, &behind) > 0);
		}
		if ((position.priority != stock[i]->position.priority) &&
		    (job->facts.fixed_priority ||
		     (position.priority > TOP_PRIORITY)))
			return i;
		ordering->priorities[i] = position.priority;
		behind = position;
		next = job;
	}
	return ordering->ordered;
}

static void _assign_position(ht_engine_t *engine, const ordering_t *ordering,
			     size_t place)
{
	job_t *job = ordering->queue[place],
	      *swapped_with = ordering->stock[place];
	uint32_t priority = ordering->priorities[place];

	job->window_slot = (int32_t) place;
	if (job != swapped_with) {
		if (!job->reordered)
			changes_count(engine, "reordered");
		job->reordered = true;
	}
	if (engine->site.settings->mode != HT_MODE_ON)
		return;
	if (job != swapped_with) {
		job->swapped_with = swapped_with;
		swapped_with->swapped_by = job;
	}
	if (job->advice.priority != priority) {
		job->advice.priority = priority;
		changes_mark(engine, job, true);
	}
}

/* Gives the place from which the order cannot be had, or "ordered". */
static size_t _try_order(ordering_t *ordering)
{
	size_t stuck;

	_permute(ordering);
	stuck = _find_priorities(ordering);
	if ((stuck < ordering->ordered) ||
	    (ordering->engine->site.settings->queueing == HT_QUEUE_WORK))
		return stuck;
	return HT_MIN(stuck,
		      overtaking_find(ordering->stock, ordering->queue,
				      ordering->priorities, ordering->count));
}

void order_window(ht_engine_t *engine, double now)
{
	size_t count = engine->window_count, stuck;
	ordering_t ordering = {
		.engine = engine,
		.now = now,
		.count = count,
		.stock = engine->window,
		.stretches = ht_alloc(count, sizeof(uint32_t)),
		.ordered = count,
		.queue = ht_alloc(count, sizeof(job_t *)),
		.priorities = ht_alloc(count, sizeof(uint32_t)),
	};

	for (int attempt = 1;
	     (stuck = _try_order(&ordering)) < ordering.ordered; attempt++)
		ordering.ordered = (attempt < MAX_ATTEMPTS) ? stuck : 0;
	for (size_t i = 0; i < count; i++)
		_assign_position(engine, &ordering, i);
	free(engine->window);
	engine->window = ordering.queue;
	free(ordering.stretches);
	free(ordering.priorities);
}
