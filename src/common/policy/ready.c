/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/changes.h"
#include "src/common/policy/ready.h"

queue_position_t ready_own_position(const job_t *job)
{
	const ht_facts_t *facts = &job->facts;

	return (queue_position_t){ floor(facts->submit), facts->priority,
				   facts->array_id ? facts->array_id
						   : facts->id,
				   facts->array_task };
}

int ready_compare_positions(const queue_position_t *a,
			    const queue_position_t *b)
{
	if (a->priority != b->priority)
		return HT_COMPARE(b->priority, a->priority);
	if (a->submit != b->submit)
		return HT_COMPARE(a->submit, b->submit);
	return (a->id != b->id) ? HT_COMPARE(a->id, b->id)
				: HT_COMPARE(a->task, b->task);
}

static int _compare_jobs(const void *left, const void *right)
{
	const job_t *a = *(job_t *const *) left, *b = *(job_t *const *) right;

	if (a->facts.level != b->facts.level)
		return HT_COMPARE(b->facts.level, a->facts.level);
	return ready_compare_positions(&a->position, &b->position);
}

static void _append(ht_engine_t *engine, job_t *job)
{
	job->ready_slot = (int32_t) engine->ready_count;
	HT_PUSH(engine->ready, engine->ready_count, job);
}

void ready_set_position(ht_engine_t *engine, job_t *job,
			queue_position_t position)
{
	job->position = position;
	if (job->ready_slot >= 0) {
		engine->ready[job->ready_slot] = NULL;
		_append(engine, job);
	}
}

void ready_leave(ht_engine_t *engine, job_t *job, bool started)
{
	job_t *swapped_with = job->swapped_with, *swapped_by = job->swapped_by;

	if (swapped_with && swapped_by) {
		/*
		 * A job that starts uses up the position that it held, and
		 * leaves its own to the job that it swapped with. Otherwise a
		 * job of low rank could pass its whole workflow through the
		 * queue's head.
		 */
		if (started)
			ready_set_position(engine, swapped_with, job->position);
		swapped_with->swapped_by =
			(swapped_with == swapped_by) ? NULL : swapped_by;
		swapped_by->swapped_with =
			(swapped_with == swapped_by) ? NULL : swapped_with;
	}
	job->swapped_with = job->swapped_by = NULL;
	if (job->ready_slot >= 0)
		engine->ready[job->ready_slot] = NULL;
	if (job->window_slot >= 0)
		engine->window[job->window_slot] = NULL;
	job->ready_slot = job->window_slot = -1;
	job->position = ready_own_position(job);
	job->advice.priority = job->facts.priority;
	job_accept_all(job);
}

void ready_refresh(ht_engine_t *engine, job_t *job, double now)
{
	bool met = job_links_are_met(job) && !job->facts.never;
	ht_decision_t decision = HT_DECISION_QUEUED;

	if (!job_is_pending(job))
		return;
	job->was_blocked |= !met || (job->released > 0);
	if (!met) {
		job->unblocked = NAN;
		job->dead |= job->facts.never ||
			     (job->some_link_failed &&
			      (!job->facts.any_of || !job->parent_count));
		decision = job->dead ? HT_DECISION_DEAD : HT_DECISION_BLOCKED;
	} else {
		job->dead = false;
		job->unblocked =
			fmin(job->unblocked,
			     fmax(now, job->facts.submit + job->released));
		if (job->facts.held)
			decision = HT_DECISION_HELD;
	}

	if (decision != HT_DECISION_QUEUED) {
		bool was_ready = (job->ready_slot >= 0);

		ready_leave(engine, job, false);
		job->eligible = NAN;
		if (was_ready || (job->decision != decision))
			changes_mark(engine, job, was_ready);
		job->decision = decision;
	} else if (job->ready_slot < 0) {
		job->eligible = now;
		job->decision = decision;
		_append(engine, job);
		changes_mark(engine, job, false);
	}
}

static size_t _close_holes(job_t **jobs, size_t from, size_t to, size_t kept)
{
	for (size_t i = from; i < to; i++)
		if (jobs[i])
			jobs[kept++] = jobs[i];
	return kept;
}

/*
 * Sorts the newcomers alone and merges them in, since a queue changes slowly.
 */
static void _sort(ht_engine_t *engine)
{
	job_t **jobs = engine->ready, **fresh;
	size_t first_moved = 0, old, count, fresh_count;

	while ((first_moved < engine->ready_sorted) && jobs[first_moved])
		first_moved++;
	old = _close_holes(jobs, first_moved, engine->ready_sorted,
			   first_moved);
	count = _close_holes(jobs, engine->ready_sorted, engine->ready_count,
			     old);
	fresh_count = count - old;
	fresh = ht_alloc(fresh_count, sizeof(*fresh));
	for (size_t i = 0; i < fresh_count; i++)
		fresh[i] = jobs[old + i];
	qsort(fresh, fresh_count, sizeof(*fresh), _compare_jobs);
	for (size_t at = count; fresh_count;) {
		bool take_old =
			old && (_compare_jobs(&jobs[old - 1],
					      &fresh[fresh_count - 1]) > 0);

		jobs[--at] = take_old ? jobs[--old] : fresh[--fresh_count];
	}
	free(fresh);
	for (size_t i = HT_MIN(first_moved, old); i < count; i++)
		jobs[i]->ready_slot = (int32_t) i;
	engine->ready_count = engine->ready_sorted = count;
}

/* Gives the time at which the next job becomes eligible. */
double ready_fill_window(ht_engine_t *engine, double now)
{
	job_t **previous = engine->window;
	size_t previous_count = engine->window_count;
	double next = INFINITY;

	for (size_t i = 0; i < previous_count; i++) {
		if (previous[i]) {
			previous[i]->window_slot = -1;
			previous[i]->swapped_with = previous[i]->swapped_by =
				NULL;
		}
	}
	_sort(engine);
	engine->window = ht_alloc(HT_MIN(engine->ready_count, HT_ORDER_WINDOW),
				  sizeof(*engine->window));
	engine->window_count = 0;
	engine->after_window = NULL;
	for (size_t i = 0; i < engine->ready_count; i++) {
		job_t *job = engine->ready[i];
		double from = job_earliest_start(job);

		if (from - engine->latency.lead > now) {
			next = fmin(next, from - engine->latency.lead);
			continue;
		}
		if (engine->window_count == HT_ORDER_WINDOW) {
			engine->after_window = job;
			break;
		}
		if (from > now)
			next = fmin(next, from);
		job->window_slot = (int32_t) engine->window_count;
		engine->window[engine->window_count++] = job;
	}
	for (size_t i = 0; i < previous_count; i++) {
		job_t *job = previous[i];

		if (!job || (job->window_slot >= 0))
			continue;
		job->advice.priority = job->position.priority;
		job_accept_all(job);
		job->decision = HT_DECISION_QUEUED;
		changes_mark(engine, job, true);
	}
	free(previous);
	return next;
}
