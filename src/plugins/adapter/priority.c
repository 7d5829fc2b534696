/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes priorities, and keeps Slurm's own value apart from hetero's through
 * everything else that writes them.
 */
#include "src/plugins/adapter/adapter.h"

#include "src/plugins/adapter/fingerprint.h"

/* priority/basic shifts every job at start-up, by this much or not at all. */
#define LEAST_START_UP_SHIFT 1000000

/* The schedulers copy any one of a job's priorities into job->priority. */
static uint32_t _current(job_record_t *job)
{
	int count;
	const uint32_t *several = compat_priorities(job, &count);
	uint32_t highest = 0;

	for (int i = 0; several && job->priority && (i < count); i++)
		highest = HT_MAX(highest, several[i]);
	return highest ? highest : job->priority;
}

static void _set(job_record_t *job, uint32_t priority)
{
	int64_t shift = (int64_t) priority - _current(job);
	int count;
	uint32_t *several = compat_priorities(job, &count);

	for (int i = 0; several && (i < count); i++)
		several[i] = HT_MAX(several[i] + shift, 1);
	job->priority = priority;
	last_job_update = time(NULL);
}

static bool _is_basic(void)
{
	return !xstrcmp(slurm_conf.priority_type, "priority/basic");
}

static uint32_t _inputs(const job_record_t *job)
{
	return mix(mix(mix(FINGERPRINT_START, job->site_factor), job->qos_id),
		   job->details ? job->details->nice : 0);
}

/* Without the note, Slurm's value could not be found again after a crash. */
bool priority_is_writable(const job_record_t *job)
{
	return job->priority && !job->direct_set_prio && !job->fed_details &&
	       (!job->system_comment || ht_note_is_ours(job->system_comment));
}

/*
 * A job seen for the first time may carry a priority that hetero wrote: before
 * a crash, or to the array that the job was split from.
 */
void priority_adopt(job_record_t *job, record_t *record)
{
	uint32_t current = _current(job);
	ht_note_t note;

	if (priority_is_writable(job) &&
	    ht_note_parse(job->system_comment, &note) && note.stock_priority) {
		if (current == note.written_priority)
			_set(job, note.stock_priority);
		else if (_is_basic() && (current > note.written_priority) &&
			 (current - note.written_priority >=
			  LEAST_START_UP_SHIFT))
			_set(job, note.stock_priority +
					  (current - note.written_priority));
	}
	record->priority = record->stock_priority = _current(job);
	record->priority_inputs = _inputs(job);
}

void priority_follow(job_record_t *job, record_t *record)
{
	uint32_t current = _current(job);
	bool put_back = (current == record->stock_priority) ||
			((current == record->backfill_priority) &&
			 (slurmctld_diag_stats.bf_cycle_counter -
				  record->backfill_cycle <=
			  1));

	/* Slurm's new value can happen to be the one that hetero wrote. */
	bool recomputed =
		(record->priority_inputs != _inputs(job)) && !_is_basic();

	record->priority_inputs = _inputs(job);
	if ((current == record->priority) && !recomputed)
		return;
	if (put_back && !recomputed && record->priority &&
	    priority_is_writable(job))
		_set(job, record->priority);
	else
		record->priority = record->stock_priority = current;
}

void priority_write(job_record_t *job, record_t *record, uint32_t priority)
{
	if (!priority || (priority == record->priority) || !job->priority ||
	    job->direct_set_prio)
		return;
	/* Backfill has only yielded the locks, and still has the queue that it
	 * read. */
	if (slurmctld_diag_stats.bf_active &&
	    (!record->backfill_priority ||
	     (record->backfill_cycle !=
	      slurmctld_diag_stats.bf_cycle_counter))) {
		record->backfill_priority = record->priority;
		record->backfill_cycle = slurmctld_diag_stats.bf_cycle_counter;
	}
	record->priority = priority;
	_set(job, priority);
}
