/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/apply.h"

#include "src/plugins/adapter/allow_list.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/nodes.h"
#include "src/plugins/adapter/priority.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/stock_priority.h"
#include "src/plugins/adapter/waits.h"

/* Notes that no scheduling pass depends on go in batches of this many. */
#define LAZY_BATCH 1000

typedef struct {
	uint32_t id;
	/* That the advice was made for; 0 if the job keeps it. */
	uint32_t stock_priority;
	ht_advice_t advice;
	ht_bill_limit_t bill_limit;
	char *note;
} change_t;

/* hetero's note is one line of the SystemComment; the rest is left as it is. */
static void _set_note(job_record_t *job, const char *line)
{
	char *comment = ht_note_replace(job->system_comment, line);

	if (xstrcmp(job->system_comment, comment)) {
		xfree(job->system_comment);
		job->system_comment = xstrdup(comment);
		last_job_update = time(NULL);
	}
	free(comment);
}

void apply_withdraw(job_record_t *job, record_t *record, bool keep_note)
{
	bool acted =
		(record->priority != record->stock_priority) || record->wait;
	ht_note_t note;

	wait_end(record);
	stock_priority_follow(job, record);
	priority_write(job, record, record->stock_priority);
	if (!keep_note) {
		_set_note(job, NULL);
	} else if (acted && IS_JOB_PENDING(job) &&
		   ht_note_parse(job->system_comment, &note)) {
		char *line;

		note.decision = HT_DECISION_STOCK;
		note.stock_priority = note.written_priority = 0;
		*note.node = '\0';
		line = ht_note_format(&note);
		_set_note(job, line);
		free(line);
	}
}

static change_t _prepare(ht_engine_t *engine, uint32_t id, double now)
{
	change_t change = { .id = id,
			    .advice = *ht_engine_advice(engine, id),
			    .bill_limit = ht_engine_bill_limit(engine, id) };
	ht_note_t note;

	if (ht_engine_explain(engine, id, now, &note)) {
		change.stock_priority = note.stock_priority;
		change.note = ht_note_format(&note);
	}
	return change;
}

/* Whether the job's priority is still the one that the advice was made for. */
static bool _is_current(const change_t *change)
{
	job_record_t *job = find_job_record(change->id);
	record_t *record = record_find(change->id);

	if (!job || !record || !job->details || !IS_JOB_PENDING(job))
		return true;
	stock_priority_follow(job, record);
	if (!change->stock_priority ||
	    ((change->stock_priority == record->stock_priority) &&
	     allow_priority(job)))
		return true;
	ids_add(&shared.unread, change->id);
	return false;
}

static void _keep_speeds(record_t *record, const ht_bill_limit_t *limit)
{
	size_t bytes = shared.site->cluster.class_count * sizeof(*limit->speed);

	free(record->speed);
	record->speed =
		(limit->speed && (limit->dearer == HT_DEARER_BILL))
			? memcpy(ht_alloc(1, bytes), limit->speed, bytes)
			: NULL;
}

/* Gives whether a wait has ended. */
static bool _apply(const change_t *change, bool may_reorder)
{
	job_record_t *job = find_job_record(change->id);
	record_t *record = record_find(change->id);
	uint32_t priority;

	if (!job || !record || !job->details)
		return false;
	if (!IS_JOB_PENDING(job) || !adapter_acts()) {
		if ((record->state == RECORD_RUNNING) || IS_JOB_PENDING(job))
			_set_note(job, change->note);
		priority_write(job, record, record->stock_priority);
		return false;
	}
	if (record->state >= RECORD_RUNNING)
		return false; /* requeued since the plan */

	priority = change->stock_priority ? change->advice.priority
					  : record->stock_priority;
	if (may_reorder || (priority == record->priority)) {
		priority_write(job, record, priority);
		_set_note(job, change->note);
	} else {
		ids_add(&shared.unwritten, change->id);
	}
	if (record->state == RECORD_NEW)
		record_enter(record, RECORD_ADVISED);
	record->preference = change->advice.preference;
	_keep_speeds(record, &change->bill_limit);
	return wait_advise(job, record, &change->advice);
}

static int _by_value(const void *a, const void *b)
{
	return HT_COMPARE(*(const uint32_t *) a, *(const uint32_t *) b);
}

static void _prepare_unwritten(ht_engine_t *engine, double now,
			       change_t **changes, size_t *count)
{
	ids_t due = { 0 };

	lock_hold_begin();
	if (!shared.priorities_in_doubt) {
		due = shared.unwritten;
		shared.unwritten = (ids_t){ 0 };
	}
	lock_hold_end();
	if (due.count)
		qsort(due.ids, due.count, sizeof(*due.ids), _by_value);
	for (size_t i = 0; i < due.count; i++)
		if ((!i || (due.ids[i] != due.ids[i - 1])) &&
		    ht_engine_advice(engine, due.ids[i]))
			HT_PUSH(*changes, *count,
				_prepare(engine, due.ids[i], now));
	free(due.ids);
}

/*
 * Priorities are swapped, so half of a new order would give a user two early
 * places for one. It is written in one hold of the locks, and only if all of it
 * holds.
 */
static bool _apply_order(const change_t *changes, size_t count)
{
	bool current = true, freed = false;

	for (size_t i = 0; i < count; i++)
		current &= _is_current(&changes[i]);
	for (size_t i = 0; i < count; i++)
		freed |= _apply(&changes[i],
				current && !shared.priorities_in_doubt);
	return freed;
}

bool apply_changes(ht_engine_t *engine, double now, bool *freed)
{
	change_t *changes = NULL;
	size_t count = 0, urgent;
	bitstr_t *full = nodes_find_full(engine, shared.site);
	uint32_t id;
	bool all;

	_prepare_unwritten(engine, now, &changes, &count);
	while ((id = ht_engine_take_change(engine, true)))
		HT_PUSH(changes, count, _prepare(engine, id, now));
	urgent = count;
	while ((count < urgent + LAZY_BATCH) &&
	       (id = ht_engine_take_change(engine, false)))
		HT_PUSH(changes, count, _prepare(engine, id, now));

	lock_hold_begin();
	*freed |= _apply_order(changes, urgent);
	FREE_NULL_BITMAP(shared.full_nodes);
	shared.full_nodes = full;
	for (size_t next = urgent; next < count; next++) {
		if (lock_hold_is_over()) {
			lock_hold_end();
			lock_hold_begin();
		}
		*freed |= _apply_order(&changes[next], 1);
	}
	all = !shared.unwritten.count && (count < urgent + LAZY_BATCH);
	lock_hold_end();

	for (size_t i = 0; i < count; i++)
		free(changes[i].note);
	free(changes);
	return all;
}

void apply_status(const char *status)
{
	lock_hold_begin();
	while (shared.probes.count && !lock_hold_is_over()) {
		job_record_t *job = find_job_record(
			shared.probes.ids[--shared.probes.count]);

		if (job)
			_set_note(job, status);
	}
	lock_hold_end();
}
