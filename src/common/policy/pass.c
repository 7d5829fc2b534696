/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/pass.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/policy/availability.h"
#include "src/common/policy/candidates.h"
#include "src/common/policy/changes.h"
#include "src/common/policy/components.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/parallel.h"
#include "src/common/policy/user_usage.h"
#include "src/common/policy/waiting.h"
#include "src/common/policy/walk.h"

#define MAX_DEPTH 512
/* After so many contested walks, only full nodes take a booking. */
#define MAX_WALKS 4

static const placement_plan_t no_wait = {
	.decision = HT_DECISION_QUEUED,
	.accept = HT_ALL_CLASSES,
	.awaited = { .node = HT_NO_NODE },
	.first_node = HT_NO_NODE,
};

/*
 * Keeps tasks from a worse node for the moment that their own takes to clear.
 * Where waiters cost the controller, that is only done to finish a wait.
 */
static void _await_settling(pass_t *pass, const job_t *job, uint32_t tasks,
			    const candidate_t *candidate,
			    placement_plan_t *plan)
{
	ht_class_set_t accept =
		(plan->first_node == HT_NO_NODE)
			? waiting_accepts(pass->engine, job, candidate->class)
			: 0;

	if (!plan->waiting_tasks &&
	    availability_is_settling(pass->availability, candidate->node) &&
	    waiting_is_allowed(
		    pass, job,
		    waiting_bound(pass, job, job->advice.max_wait)) &&
	    ((pass->engine->latency.least_gain <= 0) ||
	     !isnan(job->waiting_since)) &&
	    (cost_usable_classes(pass->engine, job) & ~accept)) {
		plan->accept = accept;
		plan->awaited = *candidate;
		plan->waiting_tasks = tasks;
	}
}

/*
 * Backfill plans by time limits, so a job of several nodes that cannot do
 * without a booked one would have its start put off by the whole wait, and
 * later jobs let in first.
 */
static void _contest_needed_nodes(pass_t *pass, const job_t *job)
{
	const ht_cluster_t *cluster = pass->engine->site.cluster;
	ht_allocation_t *allocation = &pass->availability->allocation;
	uint32_t *usable = ht_alloc(cluster->node_count, sizeof(*usable)),
		 *unbooked = ht_alloc(cluster->node_count, sizeof(*unbooked));
	size_t usable_count = 0, unbooked_count = 0;
	const ht_select_rules_t *rules =
		&cluster->partitions[job->facts.partitions[0]].rules;

	for (int i = 0; i < (int) cluster->node_count; i++) {
		if ((ht_facts_partition_of(&job->facts, cluster, i) < 0) ||
		    (pass->engine->loads[i].state == HT_NODE_UNAVAILABLE))
			continue;
		usable[usable_count++] = i;
		if (!availability_is_booked(pass->availability, i))
			unbooked[unbooked_count++] = i;
	}
	ht_allocation_begin(allocation, rules, job->request);
	if (!ht_allocation_on_idle(allocation, cluster, unbooked,
				   unbooked_count)) {
		ht_allocation_begin(allocation, rules, job->request);
		pass->contested = ht_allocation_on_idle(allocation, cluster,
							usable, usable_count);
	}
	for (size_t i = 0; pass->contested && (i < usable_count); i++)
		pass->unbookable[usable[i]] = true;
	free(usable);
	free(unbooked);
}

/* Of the job that was placed last. */
static bool _needs_settling_node(const availability_t *availability)
{
	const ht_allocation_t *allocation = &availability->allocation;

	for (uint32_t i = 0; i < allocation->count; i++)
		if (availability_is_settling(availability,
					     (int) allocation->grants[i].node))
			return true;
	return false;
}

/* Whether it may take a single node, which is all that a waiter can book. */
static bool _may_take_one_node(const job_t *job)
{
	return (ht_request_nodes(job->request) == 1) &&
	       (job->request->max_nodes <= 1);
}

/*
 * Its order of classes matters only once it fits, and costs a lock to change.
 */
static candidate_t _cheapest_free(pass_t *pass, job_t *job, bool priced,
				  bookings_met_t *met)
{
	candidate_t free = candidate_to_start_on(pass->availability, job, met);

	if ((free.node == HT_NO_NODE) || (!priced && !job->priced))
		return free;
	job->priced = priced;
	return cost_order_classes(pass->engine, job, 0,
				  priced ? pass->surcharge.prices : NULL)
		       ? candidate_to_start_on(pass->availability, job, met)
		       : free;
}

static placement_plan_t _place(pass_t *pass, job_t *job)
{
	bool priced = demand_withdraw(&pass->demand, job, &pass->surcharge) &&
		      _may_take_one_node(job);
	placement_plan_t plan = no_wait;
	uint32_t tasks = job->facts.tasks;

	for (uint32_t left = tasks; left && !pass->contested; left--) {
		placement_plan_t rest = plan;
		bookings_met_t met;
		candidate_t free = _cheapest_free(pass, job, priced, &met);

		if (free.node == HT_NO_NODE) {
			plan.cannot_start_yet = true;
			demand_queue(&pass->demand, job, &pass->surcharge);
			if (pass->booking_count && job->facts.partition_count &&
			    ht_request_may_span(job->request))
				_contest_needed_nodes(pass, job);
			parallel_keep_unmixed(pass, job, &plan);
			pass->blocked = true;
			break;
		}
		/*
		 * As a waiter, it would at once take the node that it went
		 * round.
		 */
		if (_may_take_one_node(job) && (met != BOOKINGS_GONE_ROUND) &&
		    waiting_books(pass, job, left, &free, &rest)) {
			/* The note speaks of the array's next task. */
			if (left < tasks)
				rest.decision = HT_DECISION_QUEUED;
			rest.waiting_tasks = left;
			demand_book(&pass->demand, job, rest.awaited.class);
			if (!plan.waiting_tasks)
				plan = rest;
			break;
		}
		if (parallel_books(pass, job, &free, &plan)) {
			pass->blocked = true;
			break;
		}
		plan.cannot_start_yet =
			!plan.reserves &&
			_needs_settling_node(pass->availability);
		if (pass->blocked)
			parallel_keep_unmixed(pass, job, &plan);
		pass_start(pass, job, &free, met);
		if (plan.reserves || !_may_take_one_node(job) ||
		    (pass->availability->allocation.count > 1))
			continue;
		if ((tasks == 1) && job_is_steered(pass->engine, job) &&
		    (met || candidates_differ_by_data(pass->engine, job)))
			plan.first_node = free.node;
		_await_settling(pass, job, left, &free, &plan);
	}
	pass->waiters += plan.waiting_tasks && !plan.reserves;
	return plan;
}

/* Gives how many jobs it reached. */
static size_t _walk(pass_t *pass, placement_plan_t *plans, size_t depth)
{
	ht_engine_t *engine = pass->engine;
	size_t i = 0;

	for (; (i < depth) && !pass->contested &&
	       availability_any_free(pass->availability);
	     i++) {
		job_t *job = engine->window[i];

		plans[i] = no_wait;
		if (job->observations != engine->observations)
			demand_reestimate(&pass->demand, engine, job);
		if (job->facts.stalled)
			continue;
		if (!job->facts.het_id)
			plans[i] = _place(pass, job);
		else if (job->group && (job->facts.id == job->facts.het_id))
			components_place(pass, job->group);
	}
	return i;
}

static void _advise(ht_engine_t *engine, job_t *job,
		    const placement_plan_t *plan, double now)
{
	ht_advice_t *advice = &job->advice;
	bool waits = (plan->decision != HT_DECISION_QUEUED);

	if (waits && !plan->refuses_nothing_yet && isnan(job->waiting_since)) {
		job->waiting_since = now;
		changes_count(engine, ht_decision_name(plan->decision));
	}
	if (waits) {
		job->awaited = plan->accept | HT_CLASS_BIT(plan->awaited.class);
		job->awaited_finish =
			(float) (plan->awaited.wait +
				 cost_run_time(job, plan->awaited.class));
		job->gain = (float) plan->gain;
	}
	if ((job->decision != plan->decision) ||
	    (advice->accept != plan->accept) ||
	    (advice->reserves != plan->reserves) ||
	    (plan->max_wait && (advice->max_wait != (float) plan->max_wait)) ||
	    (advice->await_node != plan->awaited.node) ||
	    (advice->waiting_tasks != plan->waiting_tasks) ||
	    (advice->preference.first_node != plan->first_node))
		changes_mark(engine, job, true);
	if (plan->max_wait)
		advice->max_wait = (float) plan->max_wait;
	job->decision = plan->decision;
	advice->accept = plan->accept;
	advice->reserves = plan->reserves;
	advice->await_node = plan->awaited.node;
	advice->waiting_tasks = plan->waiting_tasks;
	advice->preference.first_node = plan->first_node;
}

/* While no node is free for it, a waiter stays one until the next walk. */
static bool _keeps_waiting(pass_t *pass, const job_t *job)
{
	int node = job->advice.await_node;

	if ((job->decision == HT_DECISION_QUEUED) || (node == HT_NO_NODE) ||
	    !waiting_is_allowed(pass, job, job->advice.max_wait) ||
	    (pass->engine->loads[node].state == HT_NODE_UNAVAILABLE) ||
	    !(job->advice.reserves ||
	      ht_engine_node_is_full(pass->engine, node)))
		return false;
	pass->waiters += !job->advice.reserves;
	return true;
}

static bool _has_several_users(const ht_engine_t *engine)
{
	const job_t *first = NULL;

	for (size_t i = 0; i < engine->window_count; i++) {
		const job_t *job = engine->window[i];

		if (job->facts.stalled)
			continue;
		if (first && (first->facts.uid != job->facts.uid))
			return true;
		first = job;
	}
	return false;
}

/* A waiter shuts later jobs out of its node, so they must not need that one. */
static size_t _walk_uncontested(pass_t *pass, placement_plan_t *plans,
				size_t depth)
{
	const pass_t fresh = *pass;
	size_t nodes = pass->engine->site.cluster->node_count, reached;
	bool *unbookable = ht_alloc(nodes, sizeof(*unbookable));

	for (int walks = 1;; walks++) {
		pass->unbookable = unbookable;
		pass->availability = availability_create(pass->engine,
							 unbookable, pass->now);
		demand_count(&pass->demand, pass->engine);
		reached = _walk(pass, plans, depth);
		demand_free(&pass->demand);
		availability_destroy(pass->availability);
		free(pass->bookings);
		if (!pass->contested)
			break;
		for (size_t i = 0; (walks == MAX_WALKS) && (i < nodes); i++)
			unbookable[i] |=
				!ht_engine_node_is_full(pass->engine, i);
		*pass = fresh;
	}
	free(unbookable);
	return reached;
}

ht_pass_summary_t pass_run(ht_engine_t *engine, double now)
{
	user_usage_t usage = { 0 };
	pass_t pass = { .engine = engine,
			.usage = &usage,
			.now = now,
			.several_users = _has_several_users(engine) };
	size_t depth = HT_MIN(engine->window_count, MAX_DEPTH);
	placement_plan_t *plans = ht_alloc(depth, sizeof(*plans));
	size_t reached = depth ? _walk_uncontested(&pass, plans, depth) : 0;
	double next = INFINITY;
	size_t waiters = 0;

	for (size_t i = 0; i < engine->window_count; i++) {
		job_t *job = engine->window[i];

		/* A parallel waiter keeps its reservation until it starts. */
		if ((i < reached) &&
		    !(plans[i].cannot_start_yet && job->advice.reserves))
			_advise(engine, job, &plans[i], now);
		else if (!_keeps_waiting(&pass, job))
			_advise(engine, job, &no_wait, now);
		waiters +=
			(job->advice.await_node != HT_NO_NODE) &&
			(!job->advice.reserves || !isnan(job->waiting_since));
		if (job->decision != HT_DECISION_QUEUED)
			next = fmin(next,
				    job->waiting_since + job->advice.max_wait);
	}
	free(plans);
	user_usage_free(&usage);
	return (ht_pass_summary_t){ pass.startable, waiters, next };
}
