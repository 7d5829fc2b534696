/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/priority.h"

#include "src/plugins/adapter/fingerprint.h"

/* The schedulers copy any one of a job's priorities into job->priority. */
uint32_t priority_current(job_record_t *job)
{
	int count;
	const uint32_t *several = compat_priorities(job, &count);
	uint32_t highest = 0;

	for (int i = 0; job->priority && (i < count); i++)
		highest = HT_MAX(highest, several[i]);
	return highest ? highest : job->priority;
}

void priority_set(job_record_t *job, uint32_t priority)
{
	int64_t shift = (int64_t) priority - priority_current(job);
	int count;
	uint32_t *several = compat_priorities(job, &count);

	for (int i = 0; i < count; i++)
		if (several[i])
			several[i] = HT_MAX(several[i] + shift, 1);
	job->priority = priority;
	last_job_update = time(NULL);
}

bool priority_is_basic(void)
{
	return !xstrcmp(slurm_conf.priority_type, "priority/basic");
}

/* priority/multifactor's new value can happen to be the one hetero wrote. */
uint32_t priority_inputs(const job_record_t *job)
{
	uint64_t print = FINGERPRINT_START;

	if (job->prio_factors && !priority_is_basic()) {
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

void priority_take_as_stock(job_record_t *job, record_t *record)
{
	record->priority = record->stock_priority = priority_current(job);
	record->priority_inputs = priority_inputs(job);
	record->nice = job->details->nice;
}

void priority_reset(job_record_t *job, record_t *record, uint32_t priority)
{
	priority_set(job, priority);
	priority_take_as_stock(job, record);
}

void priority_write(job_record_t *job, record_t *record, uint32_t priority)
{
	if (!priority || (priority == record->priority) || !job->priority ||
	    job->direct_set_prio)
		return;
	/*
	 * Backfill has only yielded the locks, and still has the queue that it
	 * read.
	 */
	if (slurmctld_diag_stats.bf_active &&
	    (!record->backfill_priority ||
	     (record->backfill_cycle !=
	      slurmctld_diag_stats.bf_cycle_counter))) {
		record->backfill_priority = record->priority;
		record->backfill_cycle = slurmctld_diag_stats.bf_cycle_counter;
	}
	record->priority = priority;
	priority_set(job, priority);
}
