/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows a job through its life, from the views that the caller gives. */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/changes.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/ending.h"
#include "src/common/policy/explain.h"
#include "src/common/policy/graph.h"
#include "src/common/policy/kept_by.h"
#include "src/common/policy/load.h"
#include "src/common/policy/namesakes.h"
#include "src/common/policy/ready.h"
#include "src/common/policy/records.h"
#include "src/common/policy/runs.h"
#include "src/common/policy/variants.h"
#include "src/common/policy/workflow.h"

/* An event this recent was seen as it happened, and gets the exact time. */
#define JUST_NOW 2.0

static void _take_places(job_t *job, const ht_queue_place_t *places)
{
	size_t count = 0;

	free(job->places);
	job->places = NULL;
	if (!places)
		return;
	do
		HT_PUSH(job->places, count, *places);
	while (places++->priority);
}

static void _take_facts(ht_engine_t *engine, job_t *job, const ht_view_t *view,
			double now)
{
	ht_facts_t *facts = &job->facts;
	double submit = facts->submit, not_before = facts->not_before;
	bool requeued =
		!job_is_pending(job) && (view->facts.state == HT_PENDING);
	uint8_t could_not_wait = facts->cannot_wait;
	const ht_request_t *old_request = job->request;

	*facts = view->facts;
	if (facts->state != HT_PENDING)
		facts->cannot_wait = could_not_wait;
	_take_places(job, view->places);
	/* Slurm breaks ties by the new submit time of a requeued job. */
	if ((job->role == ROLE_JOB) && !requeued)
		facts->submit = fmin(submit, facts->submit);
	if (facts->not_before <= 0)
		facts->not_before = fmin(not_before, now);
	facts->tasks = HT_MAX(facts->tasks, 1);
	job->request = ht_requests_hold(&engine->requests, &view->request);
	ht_requests_release(&engine->requests, old_request);
}

static void _set_kind(job_t *job, const char *kind, const ht_variant_t *variant)
{
	if (job->kind != job->name)
		free(job->kind);
	if (variant)
		job->kind = ht_format("%.38s.%s", kind, variant->name);
	else
		job->kind =
			strcmp(kind, job->name) ? ht_strdup(kind) : job->name;
}

static ht_reason_t _why_starts_at_once(const job_t *job, const ht_hint_t *hint)
{
	if (hint->nowait)
		return HT_REASON_HINT;
	if (job->is_pilot)
		return HT_REASON_PILOT;
	/* A wait is weighed by the slowest node's factor, which is not its
	 * pace. */
	return (job->balanced &&
		(job->request->exclusive || ht_request_may_span(job->request)))
		       ? HT_REASON_BALANCED
		       : HT_REASON_NONE;
}

static void _read_hints(ht_engine_t *engine, job_t *job, const ht_view_t *view)
{
	ht_hint_t hint = ht_hint_parse(view->comment);
	const ht_variant_t *variant = variants_take(engine, job, view);
	double work = job->work, tail = job_tail(job);
	float output = job->output;
	ht_identity_t identity;
	ht_subject_t subject;

	if (variant)
		hint.estimate = variant->estimate;
	if (!engine->site.settings->hints) {
		hint.estimate = hint.output = hint.tail = hint.size = 0;
		*hint.kind = '\0';
	}
	identity =
		ht_identify(&(ht_job_texts_t){ view->name, view->comment,
					       view->command, view->directory },
			    &hint);
	job->opted_out = hint.off;
	job->dearer = hint.dearer;
	job->balanced = ht_hint_is_balanced(&hint, view->command);
	job->is_pilot = identity.is_pilot;
	if (!job->facts.cannot_wait)
		job->facts.cannot_wait = _why_starts_at_once(job, &hint);
	job->hint = (float) fmin(hint.estimate, 1e30);
	job->output = (float) fmin(hint.output, 1e30);
	_set_kind(job, identity.kind, variant);
	subject = cost_subject(job);
	runs_read_job(engine, job, &identity, &hint, &subject);
	cost_estimate(engine, job);
	if ((job->work != work) || (job->output != output) ||
	    (job_tail(job) != tail))
		workflow_touch(engine, job->workflow);
}

static void _enter(ht_engine_t *engine, job_t *job, const ht_view_t *view)
{
	job->role = ROLE_JOB;
	job->facts.state = HT_PENDING;
	job->name = namesakes_name(engine, job->facts.uid,
				   view->name ? view->name : "");
	job->start = job->eligible = job->unblocked = job->waiting_since =
		job->balance = NAN;
	job->position = ready_own_position(job);
	job->advice.priority = job->facts.priority;
	job->counted = view->progress.counted;
	graph_enter(engine, job, view);
	_read_hints(engine, job, view);
	if (!view->link_count && !job->facts.singleton)
		job->unblocked = job->facts.submit;
}

/* An array's task comes into being as it starts, and has the array's past. */
static void _inherit(const ht_engine_t *engine, job_t *job)
{
	job_t *array = job->facts.array_id
			       ? find_job(engine, job->facts.array_id)
			       : NULL;

	if (!array || (array == job) || (array->role != ROLE_JOB))
		return;
	job->facts.submit = array->facts.submit;
	job->eligible = array->eligible;
	job->unblocked = array->unblocked;
	job->was_blocked = array->was_blocked;
	job->path_before = array->path_before;
	job->waiting_since = array->waiting_since;
	job->awaited = array->awaited;
	job->gain = array->gain;
	job->advice.max_wait = array->advice.max_wait;
	if (!job_is_pending(job))
		job->facts.cannot_wait = array->facts.cannot_wait;
	job->rank = array->rank;
	job->path = array->path;
	for (uint32_t i = 0; i < array->input_count; i++)
		HT_PUSH(job->inputs, job->input_count, array->inputs[i]);
}

/*
 * Slurm has given the job a new priority. If it gave up its position to a job
 * that has started, it stays that far back.
 */
static void _follow_priority(ht_engine_t *engine, job_t *job,
			     const ht_facts_t *old)
{
	queue_position_t position = ready_own_position(job);
	uint32_t owed = (old->priority > job->position.priority)
				? (old->priority - job->position.priority)
				: 0;

	if ((old->priority == job->facts.priority) &&
	    (old->level == job->facts.level))
		return;
	if (owed && position.priority && !job->facts.fixed_priority)
		position.priority = (position.priority > owed)
					    ? (position.priority - owed)
					    : 1;
	job->advice.priority = position.priority;
	ready_set_position(engine, job, position);
	changes_mark(engine, job, job->window_slot >= 0);
}

static ht_decision_t _start_decision(const ht_engine_t *engine,
				     const job_t *job)
{
	if (!job_is_steered(engine, job) ||
	    (engine->site.settings->mode != HT_MODE_ON) ||
	    (job->slowest_node == HT_NO_NODE) ||
	    (engine->site.cluster->class_count < 2 &&
	     isnan(job->waiting_since)))
		return HT_DECISION_STOCK;
	if (isnan(job->waiting_since))
		return HT_DECISION_PLACED;
	return (job->awaited &
		HT_CLASS_BIT(engine->site.cluster->nodes[job->slowest_node]
				     .class_index))
		       ? HT_DECISION_WAITED
		       : HT_DECISION_GAVE_UP;
}

static void _count_start(const ht_engine_t *engine, const job_t *job)
{
	ht_reason_t reason = explain_reason(engine, job);
	char *name;

	changes_count(engine, ht_decision_name(job->decision));
	if (job->kept_by) {
		name = ht_format("kept_by_%s", ht_kept_by_name(job->kept_by));
		changes_count(engine, name);
		free(name);
	}
	if (!reason)
		return;
	name = ht_format("%s_%s",
			 (job->decision == HT_DECISION_STOCK) ? "stock"
							      : "nowait",
			 ht_reason_name(reason));
	changes_count(engine, name);
	free(name);
}

/* The share of its nodes' speed that the job can use, as estimated. */
static void _measure_balance(const ht_engine_t *engine, job_t *job)
{
	const ht_node_t *nodes = engine->site.cluster->nodes;
	uint32_t count = (job->facts.het_id && job->group)
				 ? job->group->parent_count
				 : 1;
	double useful = 0, speed = 0, longest = 0;

	for (uint32_t i = 0; i < count; i++) {
		const job_t *part =
			(count > 1) ? parent_edge(job->group, i)->parent : job;

		for (uint32_t s = 0; s < part->grant_count; s++) {
			int class = nodes[part->grants[s].node].class_index;

			useful +=
				part->work * part->grants[s].holds.of[HT_CPUS];
			speed += (double) part->speed[class] *
				 part->grants[s].holds.of[HT_CPUS];
			longest = fmax(longest, cost_run_time(part, class));
		}
	}
	for (uint32_t i = 0;
	     ((count > 1) || (job->grant_count > 1)) && (i < count); i++)
		((count > 1) ? parent_edge(job->group, i)->parent : job)
			->balance = (float) (useful / speed / longest);
}

static void _start(ht_engine_t *engine, job_t *job, const ht_view_t *view,
		   double now)
{
	job->timed = (view->start <= 0) || (now - view->start < JUST_NOW);
	job->start = job->timed ? now : view->start;
	job->paused = 0;
	if (isnan(job->eligible))
		job->eligible =
			(view->eligible > 0) ? view->eligible : job->start;
	job->eligible =
		fmin(job->start, fmax(job->eligible, job_earliest_start(job)));
	job->unblocked = fmin(job->unblocked, job->eligible);
	job->dead = false;
	ready_leave(engine, job, true);
	job->kept_by = job->timed ? kept_by_find(engine, job, view->grants,
						 view->grant_count)
				  : HT_KEPT_BY_NOTHING;
	load_occupy(engine, job, view->grants, view->grant_count, now);
	_measure_balance(engine, job);
	job->decision = _start_decision(engine, job);
	if (job->timed && !job->facts.excluded)
		_count_start(engine, job);
	if (job->workflow)
		job->workflow->began = fmin(job->workflow->began, job->start);
	changes_mark(engine, job, false);
}

/*
 * Slurm restarts a job's clock once its nodes have booted, and knows of every
 * suspension. Its times are whole seconds, so they only correct large errors.
 */
static void _follow_clock(job_t *job, const ht_view_t *view, double now)
{
	if (view->start > job->start + JUST_NOW - 0.5) {
		job->start = fmin(view->start + 0.5, now);
		job->paused = 0;
	}
	if (view->suspended > job->paused + JUST_NOW)
		job->paused = view->suspended;
}

static void _requeue(ht_engine_t *engine, job_t *job, double now)
{
	ending_keep_leg(engine, job, now);
	load_release(engine, job, now);
	job->slowest_node = HT_NO_NODE;
	job->start = job->eligible = job->waiting_since = job->balance = NAN;
	job->position = ready_own_position(job);
	job->advice.priority = job->facts.priority;
	workflow_touch(engine, job->workflow);
}

static void _end(ht_engine_t *engine, job_t *job, ht_state_t old_state,
		 double now)
{
	ready_leave(engine, job, false);
	ending_report_job(engine, job, now);
	if (job->workflow && !isnan(job->start))
		job->workflow->last_end = now;
	load_release(engine, job, now);
	graph_state_changed(engine, job, old_state, now);
	runs_leave(engine, job, now);
	graph_remove(engine, job, now);
}

static void _update_pending(ht_engine_t *engine, job_t *job,
			    const ht_view_t *view, const ht_facts_t *old,
			    double now)
{
	if (old->state != HT_PENDING)
		_requeue(engine, job, now);
	else
		_follow_priority(engine, job, old);
	if ((old->tasks != job->facts.tasks) ||
	    (old->throttle != job->facts.throttle))
		workflow_touch(engine, job->workflow);
	_read_hints(engine, job, view);
	if ((old->unsteered != job->facts.unsteered) ||
	    (old->cannot_wait != job->facts.cannot_wait))
		changes_mark(engine, job, false);
	graph_set_links(engine, job, view, now);
}

/* An id that comes back with another owner is another job. */
static job_t *_job_of(ht_engine_t *engine, const ht_facts_t *facts, double now)
{
	const job_t *known = find_job(engine, facts->id);

	if (known && (known->facts.uid != facts->uid))
		ht_engine_forget(engine, facts->id, now);
	return graph_node(engine, facts->id, ROLE_PLACEHOLDER);
}

void ht_engine_update(ht_engine_t *engine, const ht_view_t *view, double now)
{
	job_t *job = _job_of(engine, &view->facts, now);
	ht_state_t state = view->facts.state;
	bool is_new = (job->role != ROLE_JOB);
	ht_facts_t old = job->facts;

	_take_facts(engine, job, view, now);
	if (is_new) {
		_enter(engine, job, view);
		old = job->facts;
		job->facts.state = state;
		_inherit(engine, job);
	}
	if (old.state == HT_SUSPENDED)
		job->paused += now - job->suspended_at;
	job->suspended_at = now;

	if ((state != HT_PENDING) && (old.state != HT_PENDING))
		_follow_clock(job, view, now);
	if (state == HT_PENDING) {
		_update_pending(engine, job, view, &old, now);
		if (is_new && (job->ready_slot >= 0))
			job->eligible = fmax(job->facts.submit, view->eligible);
	} else if ((old.state == HT_PENDING) &&
		   (view->grant_count || !ht_state_is_final(state))) {
		graph_set_links(engine, job, view, now);
		_start(engine, job, view, now);
	} else if (!ht_state_is_final(state)) {
		/*
		 * The run time of a job that has been resized teaches nothing.
		 */
		job->timed &= !job->grant_count ||
			      (job->grant_count == view->grant_count) ||
			      (state == HT_SUSPENDED);
		load_occupy(engine, job, view->grants, view->grant_count, now);
	}
	/* A suspended job's CPUs are others' to use. */
	if (state == HT_SUSPENDED)
		load_release(engine, job, now);
	if (ht_state_is_final(state))
		_end(engine, job, old.state, now);
	else if (state != old.state)
		graph_state_changed(engine, job, old.state, now);
}

void ht_engine_forget(ht_engine_t *engine, uint32_t id, double now)
{
	job_t *job = find_job(engine, id);
	ht_state_t old_state;

	if (!job || (job->role != ROLE_JOB))
		return;
	old_state = job->facts.state;
	job->facts.state = HT_CANCELLED;
	_end(engine, job, old_state, now);
}
