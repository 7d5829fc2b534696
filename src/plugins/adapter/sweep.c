/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/sweep.h"

#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/events.h"
#include "src/plugins/adapter/locking.h"

/* With more new ids than this, the job list is the shorter way. */
#define MAX_ID_GAP 1000000
#define SECONDS_BETWEEN_ROUNDS 0.25
/* A round over many jobs is repeated no sooner than this for each. */
#define SECONDS_PER_JOB 250e-6

static struct {
	bool must_list;
	slurm_iterator_t *listing;
	uint32_t next_id;
	time_t ids_checked;
	size_t unswept; /* of shared.record_ids, from the back */
	size_t unswept_failed; /* likewise, of shared.failed */
	bool settles_doubt; /* the round began with priorities in doubt */
	time_t round_began;
	double next_round;
} sweep;

void sweep_stop(void)
{
	if (sweep.listing)
		list_iterator_destroy(sweep.listing);
	memset(&sweep, 0, sizeof(sweep));
}

void sweep_restart(void)
{
	sweep_stop();
	sweep.must_list = true;
}

/* Slurm's iterators stay valid while others add to and delete from the list. */
static bool _list_jobs(void)
{
	job_record_t *job;

	if (sweep.must_list) {
		sweep.must_list = false;
		sweep.next_id = get_next_job_id(true);
		sweep.listing = list_iterator_create(job_list);
	}
	if (!sweep.listing)
		return true;
	while ((job = list_next(sweep.listing))) {
		events_read_id(job->job_id);
		if (lock_hold_is_over())
			return false;
	}
	list_iterator_destroy(sweep.listing);
	sweep.listing = NULL;
	return true;
}

/*
 * Slurm stamps its changes by the second, so the same second counts as later.
 */
static bool _changed_since(time_t then)
{
	return (last_job_update >= then) || (time(NULL) < then);
}

static bool _read_new_jobs(void)
{
	time_t now = time(NULL);
	uint32_t end;

	if (!_changed_since(sweep.ids_checked))
		return true;
	end = get_next_job_id(true);
	if (end - sweep.next_id > MAX_ID_GAP) {
		sweep_restart();
		return false;
	}
	while (sweep.next_id != end) {
		job_record_t *job = find_job_record(sweep.next_id++);

		/* Even one that was cancelled before it could be seen. */
		if (job)
			events_read_job(job);
		if (lock_hold_is_over())
			return false;
	}
	sweep.ids_checked = now;
	return true;
}

static bool _read_named_jobs(void)
{
	while (shared.unread.count && !lock_hold_is_over())
		events_read_id(shared.unread.ids[--shared.unread.count]);
	return !shared.unread.count;
}

static bool _read_known_jobs(bool everything)
{
	double now = clock_now(),
	       spacing = SECONDS_PER_JOB * (double) shared.record_ids.count;

	if (!sweep.unswept &&
	    (shared.priorities_in_doubt ||
	     (everything && (spacing < SECONDS_BETWEEN_ROUNDS)) ||
	     ((now >= sweep.next_round) &&
	      (_changed_since(sweep.round_began) ||
	       (last_part_update >= sweep.round_began))))) {
		sweep.settles_doubt = shared.priorities_in_doubt;
		sweep.unswept = shared.record_ids.count;
		sweep.unswept_failed = shared.failed.count;
		sweep.round_began = time(NULL);
		sweep.next_round =
			now + HT_MAX(SECONDS_BETWEEN_ROUNDS, spacing);
	}
	while ((sweep.unswept =
			HT_MIN(sweep.unswept, shared.record_ids.count)) &&
	       !lock_hold_is_over())
		events_read_id(shared.record_ids.ids[--sweep.unswept]);
	if (!sweep.unswept && sweep.settles_doubt)
		shared.priorities_in_doubt = sweep.settles_doubt = false;
	return !sweep.unswept;
}

/* Each is watched until Slurm purges or requeues it. */
static bool _read_failed_jobs(void)
{
	ids_t *failed = &shared.failed;

	while (sweep.unswept_failed && !lock_hold_is_over()) {
		uint32_t *id = &failed->ids[--sweep.unswept_failed];
		job_record_t *job = find_job_record(*id);

		if (job && IS_JOB_FINISHED(job))
			continue;
		*id = failed->ids[--failed->count];
		if (job)
			events_read_job(job);
	}
	return !sweep.unswept_failed;
}

bool sweep_continue(bool everything)
{
	events_read_ended();
	return _list_jobs() && _read_new_jobs() && _read_named_jobs() &&
	       _read_known_jobs(everything) && _read_failed_jobs();
}
