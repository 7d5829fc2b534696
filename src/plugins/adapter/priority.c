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

	for (int i = 0; job->priority && (i < count); i++)
		highest = HT_MAX(highest, several[i]);
	return highest ? highest : job->priority;
}

static void _set(job_record_t *job, uint32_t priority)
{
	int64_t shift = (int64_t) priority - _current(job);
	int count;
	uint32_t *several = compat_priorities(job, &count);

	for (int i = 0; i < count; i++)
		if (several[i])
			several[i] = HT_MAX(several[i] + shift, 1);
	job->priority = priority;
	last_job_update = time(NULL);
}

static bool _is_basic(void)
{
	return !xstrcmp(slurm_conf.priority_type, "priority/basic");
}

/* priority/multifactor's new value can happen to be the one hetero wrote. */
static uint32_t _inputs(const job_record_t *job)
{
	uint64_t print = FINGERPRINT_START;

	if (job->prio_factors && !_is_basic()) {
		double sum = job->prio_factors->priority_age +
			     job->prio_factors->priority_assoc +
			     job->prio_factors->priority_fs +
			     job->prio_factors->priority_js +
			     job->prio_factors->priority_part +
			     job->prio_factors->priority_qos;

		print = mix(mix(mix(print, (uint64_t) (sum * 1000)),
				job->prio_factors->priority_site),
			    job->prio_factors->nice);
	}
	return print;
}

static void _take_as_stock(job_record_t *job, record_t *record)
{
	record->priority = record->stock_priority = _current(job);
	record->priority_inputs = _inputs(job);
	record->nice = job->details->nice;
}

void priority_reset(job_record_t *job, record_t *record, uint32_t priority)
{
	_set(job, priority);
	_take_as_stock(job, record);
}

/*
 * A job seen for the first time may carry a priority that hetero wrote: before
 * a crash, or to the array that the job was split from.
 */
void priority_adopt(job_record_t *job, record_t *record)
{
	uint32_t current = _current(job);
	ht_note_t note;

	if (job->priority && !job->direct_set_prio &&
	    ht_note_parse(job->system_comment, &note) && note.stock_priority) {
		if (current == note.written_priority)
			_set(job, note.stock_priority);
		else if (_is_basic() && (current > note.written_priority) &&
			 (current - note.written_priority >=
			  LEAST_START_UP_SHIFT))
			_set(job, note.stock_priority +
					  (current - note.written_priority));
	}
	_take_as_stock(job, record);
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

void priority_follow(job_record_t *job, record_t *record)
{
	uint32_t current = _current(job);
	int64_t nicer = (int64_t) job->details->nice - record->nice;
	bool recomputed = (record->priority_inputs != _inputs(job));

	if (!recomputed && !nicer) {
		if (current == record->priority)
			return;
		if (record->priority &&
		    _backfill_wrote_back(job, record, current)) {
			_set(job, record->priority);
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
		_set(job, HT_MAX(record->stock_priority - nicer, 1));
	}
	if (record->priority != record->stock_priority) {
		shared.priorities_in_doubt = true;
		ids_add(&shared.unwritten, record->id);
	}
	_take_as_stock(job, record);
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
