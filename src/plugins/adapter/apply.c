/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries the engine's advice and notes over to Slurm's records. */
#include "src/plugins/adapter/adapter.h"

/* Notes that no scheduling pass depends on go in batches of this many. */
#define LAZY_BATCH 1000

typedef struct {
	uint32_t id;
	bool ready;
	uint32_t stock_priority; /* that the advice was made for; 0 if it keeps
				    it */
	ht_advice_t advice;
	char *note;
} change_t;

static void _set_comment(job_record_t *job, const char *comment)
{
	if ((job->system_comment && !ht_note_is_ours(job->system_comment)) ||
	    !xstrcmp(job->system_comment, comment))
		return;
	xfree(job->system_comment);
	job->system_comment = xstrdup(comment);
	last_job_update = time(NULL);
}

void apply_withdraw(job_record_t *job, record_t *record, bool keep_note)
{
	bool acted = (record->priority != record->stock_priority) ||
		     (record->advice.await_node != HT_NO_NODE);
	ht_note_t note;

	pin_heal(job, record);
	pin_remove(job, record);
	priority_follow(job, record);
	priority_write(job, record, record->stock_priority);
	if (!keep_note) {
		_set_comment(job, NULL);
	} else if (acted && IS_JOB_PENDING(job) &&
		   ht_note_parse(job->system_comment, &note)) {
		char *line;

		note.decision = HT_DECISION_STOCK;
		note.stock_priority = note.written_priority = 0;
		*note.node = '\0';
		line = ht_note_format(&note);
		_set_comment(job, line);
		free(line);
	}
}

static change_t _prepare(ht_engine_t *engine, uint32_t id, double now)
{
	change_t change = { .id = id,
			    .advice = *ht_engine_advice(engine, id),
			    .ready = true };
	ht_note_t note;

	if (ht_engine_explain(engine, id, now, &note)) {
		change.ready = (note.decision == HT_DECISION_STOCK) ||
			       (note.decision >= HT_DECISION_QUEUED);
		change.stock_priority = note.stock_priority;
		change.note = ht_note_format(&note);
	}
	return change;
}

/* Gives whether a wait has ended. */
static bool _apply(const change_t *change)
{
	job_record_t *job = find_job_record(change->id);
	record_t *record = record_find(change->id);
	bool waited;

	if (!job || !record)
		return false;
	if (!IS_JOB_PENDING(job) || !adapter_acts()) {
		if (record->running || IS_JOB_PENDING(job))
			_set_comment(job, change->note);
		priority_write(job, record, record->stock_priority);
		record->advice.await_node = HT_NO_NODE;
		return false;
	}
	priority_follow(job, record);
	if (change->stock_priority &&
	    ((change->stock_priority != record->stock_priority) ||
	     !priority_is_writable(job))) {
		ids_add(&shared.unread, change->id);
		return false;
	}
	priority_write(job, record,
		       change->stock_priority ? change->advice.priority
					      : record->stock_priority);
	_set_comment(job, change->note);

	waited = (record->advice.accept != HT_ALL_CLASSES);
	if (record->advice.await_node != change->advice.await_node)
		pin_remove(job, record);
	record->advice = change->advice;
	record->advised = true;
	record->planned = change->ready;
	if ((record->advice.await_node != HT_NO_NODE) && !record->listed) {
		record->listed = true;
		ids_add(&shared.waiters, record->id);
	}
	return waited && (record->advice.accept == HT_ALL_CLASSES);
}

bool apply_changes(ht_engine_t *engine, double now, bool *freed)
{
	change_t *changes = NULL;
	size_t count = 0, urgent, next = 0;
	bitstr_t *full = nodes_find_full(engine, shared.site);
	uint32_t id;

	while ((id = ht_engine_take_change(engine, true)))
		HT_PUSH(changes, count, _prepare(engine, id, now));
	urgent = count;
	while ((count < urgent + LAZY_BATCH) &&
	       (id = ht_engine_take_change(engine, false)))
		HT_PUSH(changes, count, _prepare(engine, id, now));

	do {
		slice_begin();
		/* No pass may see half of a new order. */
		while ((next < count) && ((next < urgent) || !slice_is_over()))
			*freed |= _apply(&changes[next++]);
		if (full) {
			FREE_NULL_BITMAP(shared.full_nodes);
			shared.full_nodes = full;
			full = NULL;
		}
		slice_end();
	} while (next < count);

	for (size_t i = 0; i < count; i++)
		free(changes[i].note);
	free(changes);
	return count < urgent + LAZY_BATCH;
}

void apply_status(const char *status)
{
	slice_begin();
	while (shared.probes.count && !slice_is_over()) {
		job_record_t *job = find_job_record(
			shared.probes.ids[--shared.probes.count]);

		if (job)
			_set_comment(job, status);
	}
	slice_end();
}
