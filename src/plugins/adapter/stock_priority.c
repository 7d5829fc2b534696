/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/stock_priority.h"

#include "src/plugins/adapter/priority.h"
#include "src/plugins/adapter/top.h"

/* priority/basic shifts every job at start-up, by this much or not at all. */
#define LEAST_START_UP_SHIFT 1000000

/*
 * A job seen for the first time may carry a priority that hetero wrote: before
 * a crash, or to the array that the job was split from.
 */
void stock_priority_adopt(job_record_t *job, record_t *record)
{
	uint32_t current = priority_current(job);
	ht_note_t note;

	if (job->priority && !job->direct_set_prio &&
	    ht_note_parse(job->system_comment, &note) && note.stock_priority) {
		if (current == note.written_priority)
			priority_set(job, note.stock_priority);
		else if (priority_is_basic() &&
			 (current > note.written_priority) &&
			 (current - note.written_priority >=
			  LEAST_START_UP_SHIFT))
			priority_set(job,
				     note.stock_priority +
					     (current - note.written_priority));
	}
	priority_take_as_stock(job, record);
}

static bool _backfill_wrote_back(const job_record_t *job,
				 const record_t *record, uint32_t current)
{
	return current && (current == record->backfill_priority) &&
	       !job->direct_set_prio &&
	       (slurmctld_diag_stats.bf_cycle_counter -
			record->backfill_cycle <=
		1);
}

void stock_priority_follow(job_record_t *job, record_t *record)
{
	uint32_t current = priority_current(job);
	int64_t nicer = (int64_t) job->details->nice - record->nice;
	bool recomputed = (record->priority_inputs != priority_inputs(job));

	if (!recomputed && !nicer) {
		if (current == record->priority)
			return;
		if (record->priority &&
		    _backfill_wrote_back(job, record, current)) {
			priority_set(job, record->priority);
			return;
		}
	} else if (nicer && record->priority && !current) {
		/* It may have been held just after a "top". */
		if (top_redo(job))
			return;
	} else if (!recomputed && record->priority &&
		   (current == record->priority - nicer)) {
		/* Slurm has moved hetero's value, where it meant its own. */
		if (top_redo(job))
			return;
		priority_set(job, HT_MAX(record->stock_priority - nicer, 1));
	}
	if (record->priority != record->stock_priority) {
		shared.priorities_in_doubt = true;
		ids_add(&shared.unwritten, record->id);
	}
	priority_take_as_stock(job, record);
}
