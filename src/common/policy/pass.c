/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Walks the queue as Slurm is about to, until no node is free, and decides who
 * waits. Bookings are made afresh each time.
 */
#include "src/common/policy/pass.h"

#include <math.h>
#include <stdlib.h>

#define MAX_DEPTH 512
/* After so many contested walks, only full nodes take a booking. */
#define MAX_WALKS 4

static const placement_plan_t no_verdict = {
	.decision = HT_DECISION_QUEUED,
	.accept = HT_ALL_CLASSES,
	.awaited = { .node = HT_NO_NODE },
	.near_node = HT_NO_NODE,
};

void pass_start(pass_t *pass, const job_t *job, const spot_t *spot)
{
	if (room_is_booked(pass->room, spot->node))
		pass->contested = pass->unbookable[spot->node] = true;
	room_start(pass->room, job, spot);
	pass->startable++;
}

static bool _has_data_near(const ht_engine_t *engine, const job_t *job)
{
	for (uint32_t i = 0;
	     job_is_steered(engine, job) && (i < job->input_count); i++)
		if ((job->inputs[i].bytes > 0) &&
		    (job->inputs[i].node != HT_NO_NODE) &&
		    (engine->site.cluster->nodes[job->inputs[i].node]
			     .traits.bandwidth > 0))
			return true;
	return false;
}

/* Keeps tasks from a worse node for the moment that their own takes to clear.
 */
static void _await_settling(pass_t *pass, const job_t *job, uint32_t tasks,
			    const spot_t *spot, placement_plan_t *verdict)
{
	ht_class_set_t accept =
		(verdict->near_node == HT_NO_NODE)
			? waiting_accepts(pass->engine, job, spot->class)
			: 0;

	if (!verdict->waiting_tasks &&
	    room_is_settling(pass->room, spot->node) &&
	    waiting_is_allowed(pass, job) &&
	    (pass->engine->latency.least_gain <= 0) &&
	    (cost_usable_classes(pass->engine, job) & ~accept)) {
		verdict->accept = accept;
		verdict->awaited = *spot;
		verdict->waiting_tasks = tasks;
	}
}

static placement_plan_t _place(pass_t *pass, const job_t *job)
{
	placement_plan_t verdict = no_verdict;
	uint32_t tasks = job->facts.tasks;

	for (uint32_t left = tasks; left; left--) {
		placement_plan_t rest = verdict;
		ceiling_t ceiling;
		spot_t spot = room_best_free(pass->room, job, &ceiling);

		if (spot.node == HT_NO_NODE)
			break;
		if (waiting_books(pass, job, left, &spot, &ceiling, &rest)) {
			/* The note speaks of the array's next task. */
			if (left < tasks)
				rest.decision = HT_DECISION_QUEUED;
			rest.waiting_tasks = left;
			if (!verdict.waiting_tasks)
				verdict = rest;
			break;
		}
		pass_start(pass, job, &spot);
		if ((tasks == 1) && _has_data_near(pass->engine, job))
			verdict.near_node = spot.node;
		_await_settling(pass, job, left, &spot, &verdict);
	}
	pass->waiters += (verdict.waiting_tasks > 0);
	return verdict;
}

/* Gives how many jobs it reached. */
static size_t _walk(pass_t *pass, placement_plan_t *verdicts, size_t depth)
{
	ht_engine_t *engine = pass->engine;
	size_t i = 0;

	for (; (i < depth) && !pass->contested && room_any_free(pass->room);
	     i++) {
		job_t *job = engine->window[i];

		verdicts[i] = no_verdict;
		if (job->observations != engine->observations)
			cost_estimate(engine, job);
		if (job->facts.stalled)
			continue;
		if (job->facts.het_id || job->facts.demand.may_span)
			wide_place(pass, job);
		else
			verdicts[i] = _place(pass, job);
	}
	return i;
}

static void _advise(ht_engine_t *engine, job_t *job,
		    const placement_plan_t *verdict, double now)
{
	ht_advice_t *advice = &job->advice;
	bool waits = (verdict->decision != HT_DECISION_QUEUED);

	if (waits && isnan(job->waiting_since)) {
		job->waiting_since = now;
		changes_count(engine, ht_decision_name(verdict->decision));
	}
	if (waits) {
		job->awaited =
			verdict->accept | HT_CLASS_BIT(verdict->awaited.class);
		job->awaited_finish =
			(float) (verdict->awaited.wait +
				 cost_run_time(job, verdict->awaited.class));
		job->gain = (float) verdict->gain;
	}
	if ((job->decision != verdict->decision) ||
	    (advice->accept != verdict->accept) ||
	    (advice->await_node != verdict->awaited.node) ||
	    (advice->waiting_tasks != verdict->waiting_tasks) ||
	    (advice->near_node != verdict->near_node))
		changes_mark(engine, job, true);
	job->decision = verdict->decision;
	advice->accept = verdict->accept;
	advice->await_node = verdict->awaited.node;
	advice->waiting_tasks = verdict->waiting_tasks;
	advice->near_node = verdict->near_node;
}

/* While no node is free for it, a waiter stays one until the next walk. */
static bool _keeps_waiting(pass_t *pass, const job_t *job)
{
	int node = job->advice.await_node;

	if ((job->decision == HT_DECISION_QUEUED) || (node == HT_NO_NODE) ||
	    !waiting_is_allowed(pass, job) ||
	    (pass->engine->loads[node].state == HT_NODE_UNAVAILABLE) ||
	    !ht_engine_node_is_full(pass->engine, node))
		return false;
	pass->waiters++;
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
static size_t _walk_uncontested(pass_t *pass, placement_plan_t *verdicts,
				size_t depth)
{
	const pass_t fresh = *pass;
	size_t nodes = pass->engine->site.cluster->node_count, reached;
	bool *unbookable = ht_alloc(nodes, sizeof(*unbookable));

	for (int walks = 1;; walks++) {
		pass->unbookable = unbookable;
		pass->room = room_create(pass->engine, unbookable, pass->now);
		reached = _walk(pass, verdicts, depth);
		room_destroy(pass->room);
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
	placement_plan_t *verdicts = ht_alloc(depth, sizeof(*verdicts));
	size_t reached = depth ? _walk_uncontested(&pass, verdicts, depth) : 0;
	double next = INFINITY;

	for (size_t i = 0; i < engine->window_count; i++) {
		job_t *job = engine->window[i];

		if (i < reached)
			_advise(engine, job, &verdicts[i], now);
		else if (!_keeps_waiting(&pass, job))
			_advise(engine, job, &no_verdict, now);
		if (job->decision != HT_DECISION_QUEUED)
			next = fmin(next,
				    job->waiting_since +
					    engine->site.settings->max_wait);
	}
	free(verdicts);
	user_usage_free(&usage);
	return (ht_pass_summary_t){ pass.startable, pass.waiters, next };
}
