/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/hooks.h"

#include "src/common/model/hint.h"
#include "src/plugins/adapter/allow_list.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/closure.h"
#include "src/plugins/adapter/events.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/partition_choice.h"
#include "src/plugins/adapter/partitions.h"
#include "src/plugins/adapter/pins.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/selection.h"
#include "src/plugins/adapter/trace.h"
#include "src/plugins/adapter/trial.h"
#include "src/plugins/adapter/wakeup.h"

#define MAX_UNREAD 100000

/* Backfill marks the jobs that it tests, but not those that it starts. */
static _Thread_local bool in_backfill;

static bool _is_off(void)
{
	return shared.site->settings.mode == HT_MODE_OFF;
}

static void _read_later(uint32_t id, int urgency)
{
	if (shared.unread.count < MAX_UNREAD)
		ids_add(&shared.unread, id);
	wakeup_send(urgency);
}

/* Slurm takes this for "nodes busy", and closes the partition for its pass. */
static int _refuse(trials_t *trials, const record_t *record, bool *cause)
{
	job_record_t *job = trials->test->job;

	if ((trials->test->mode == SELECT_MODE_RUN_NOW) &&
	    !(record && (record->state == RECORD_PINNED))) {
		if (!in_backfill)
			closure_add(job);
		*cause = true;
		_read_later(job->job_id, WAKE_NOW);
	}
	return trials_fail(trials);
}

static bool _is_steered(job_record_t *job, const ht_hint_t *hint)
{
	ht_reason_t reason;

	if (hint->off || (shared.site->settings.place == HT_PLACE_STOCK) ||
	    job->details->req_node_bitmap || !partitions_are_covered(job))
		return false;
	if ((reason = allow_steering(job)))
		trace(job, "is left to Slurm: %s", ht_reason_name(reason));
	return !reason;
}

static int _select(trials_t *trials, record_t *record)
{
	job_record_t *job = trials->test->job;
	wait_t *wait = wait_in_force(job, record);
	selection_t selection = selection_make(trials, wait);
	int rc;

	if (selection == SELECTION_REFUSED) {
		trace(job, "waits for %s",
		      shared.site->cluster.nodes[wait->node].name);
		return wait->reserves ? trials_fail(trials)
				      : _refuse(trials, record,
						&shared.refused_waiter);
	}
	rc = (selection == SELECTION_CHOSEN) ? trials_accept(trials)
					     : trials_leave_to_stock(trials);
	/*
	 * A job that cannot start anywhere closes its partition, as in stock.
	 */
	if (record && (rc != SLURM_SUCCESS))
		pin_remove(job, record);
	if ((rc != SLURM_SUCCESS) ||
	    (trials->test->mode != SELECT_MODE_RUN_NOW))
		return rc;
	if (job->part_ptr_list && partition_choice_refuses(trials, in_backfill))
		return _refuse(trials, NULL, &shared.refused_for_partition);
	trace(job, "gets %s nodes in partition %s",
	      (selection == SELECTION_CHOSEN) ? "hetero's" : "stock's",
	      job->part_ptr->name);
	return rc;
}

static int _steer(const job_test_t *test, record_t *record)
{
	job_record_t *job = test->job;
	ht_hint_t hint = ht_hint_parse(job->comment);
	ht_preference_t preference;
	bool advised = record && (record->state != RECORD_NEW) &&
		       (record->state < RECORD_RUNNING);
	trials_t trials;

	trials_begin(&trials, test, &preference,
		     (ht_bill_limit_t){ hint.dearer
						? HT_DEARER_YES
						: shared.site->settings.dearer,
					advised ? record->speed : NULL });
	if ((test->mode == SELECT_MODE_RUN_NOW) && !in_backfill &&
	    closure_holds_back(job)) {
		trace(job, "is held back behind a closed partition");
		return _refuse(&trials, NULL, &shared.refused_waiter);
	}
	if (!_is_steered(job, &hint))
		return test->stock(test);
	trials.balanced = ht_hint_is_balanced(&hint, job->details->submit_line);
	if (advised)
		preference = record->preference;
	else
		preference = ht_default_preference(
			&shared.site->view, &trials.request, trials.balanced);
	return _select(&trials, record);
}

/* Unless it is told otherwise, backfill keeps a waiter's free node for it. */
static int _plan(const job_test_t *test, record_t *record)
{
	int rc = wait_in_force(test->job, record) ? _steer(test, record)
						  : test->stock(test);

	if ((rc == SLURM_SUCCESS) && (test->job->start_time > time(NULL)))
		partition_choice_note_plan(test->nodes);
	return rc;
}

static int _dispatch(const job_test_t *test, record_t *record)
{
	job_record_t *job = test->job;

	if (!record && (test->mode == SELECT_MODE_RUN_NOW))
		_read_later(job->job_id, WAKE_SOON);
	else if (!record)
		wakeup_send(WAKE_SOON);
	if (bit_size(test->nodes) != shared.site->slurm_count)
		return test->stock(test);
	if (test->mode == SELECT_MODE_RUN_NOW)
		return _steer(test, record);
	if ((test->mode == SELECT_MODE_WILL_RUN) &&
	    (job->bit_flags & BACKFILL_TEST))
		return _plan(test, record);
	return test->stock(test);
}

/* The pin is meant for the scheduler alone; stock would take it at its word. */
static int _dispatch_without_pin(const job_test_t *test, record_t *record)
{
	details_t *details = test->job->details;
	bitstr_t *pin = details->req_node_bitmap;
	int rc;

	details->req_node_bitmap = NULL;
	rc = _dispatch(test, record);
	if (record->state == RECORD_PINNED)
		details->req_node_bitmap = pin;
	else
		FREE_NULL_BITMAP(pin);
	return rc;
}

static int _job_test(const job_test_t *test)
{
	job_record_t *job = test->job;
	record_t *record;
	int rc;

	/*
	 * Reservations choose nodes with a job of id 0, without the job lock.
	 */
	if (!job->job_id || !adapter_acts() || !job->details ||
	    !job->part_ptr || !IS_JOB_PENDING(job))
		return test->stock(test);
	in_backfill |= !!(job->bit_flags & BACKFILL_TEST);
	/* The worker gets here too, when it updates a job. */
	if (locks_held)
		return test->stock(test);
	locks_held = true;
	record = record_find(job->job_id);
	rc = (record && (record->state == RECORD_PINNED) &&
	      !job->details->req_nodes)
		     ? _dispatch_without_pin(test, record)
		     : _dispatch(test, record);
	locks_held = false;
	return rc;
}

/* Spares the next job of this pass a trial on nodes that it has filled. */
static void _mark_full(const job_record_t *job)
{
	int index = (job->node_bitmap && (job->node_cnt <= 1))
			    ? bit_ffs(job->node_bitmap)
			    : -1;
	int node = site_node(shared.site, index);

	if ((node != HT_NO_NODE) && shared.full_nodes &&
	    (index < bit_size(shared.full_nodes)) &&
	    (job->total_cpus >= shared.site->cluster.nodes[node].cpus))
		bit_set(shared.full_nodes, index);
}

static void _note_start(job_record_t *job)
{
	record_t *record = record_find(job->job_id),
		 *array = record_find(job->array_job_id);

	/* Slurm calls this for running jobs too, when it reconfigures. */
	if (_is_off() || !job->details || !IS_JOB_RUNNING(job) ||
	    (record && (record->state == RECORD_RUNNING)))
		return;
	if (record && (record->state == RECORD_ENDED))
		events_add_view(job, record, HT_PENDING, record->ended_at);
	if (record)
		record->fingerprint = 1;
	events_read_ended();
	events_read_job(job);
	_mark_full(job);
	if (array && (job->array_job_id != job->job_id)) {
		array->refused_partitions = 0;
		_read_later(job->array_job_id, WAKE_SOON);
	}
	wakeup_send(WAKE_SOON);
}

static void _note_end(job_record_t *job)
{
	record_t *record = record_find(job->job_id);

	if (!record)
		return;
	if (record->state == RECORD_RUNNING) {
		record_enter(record, RECORD_ENDED);
		record->ended_at = clock_now();
	}
	record->refused_partitions = 0;
	ids_add(&shared.ended, record->id);
	shared.job_has_ended = true;
	if (shared.full_nodes && job->node_bitmap &&
	    (bit_size(shared.full_nodes) == bit_size(job->node_bitmap)))
		bit_and_not(shared.full_nodes, job->node_bitmap);
	if (job->array_job_id)
		_read_later(job->array_job_id, WAKE_NOW);
	wakeup_send(WAKE_NOW);
}

static void _with_locks_held(void (*note)(job_record_t *), job_record_t *job)
{
	bool were_held = locks_held;

	locks_held = true;
	note(job);
	locks_held = were_held;
}

static void _job_started(job_record_t *job)
{
	_with_locks_held(_note_start, job);
}

static void _job_ended(job_record_t *job)
{
	_with_locks_held(_note_end, job);
}

void hooks_forget(void)
{
	closure_forget();
	partition_choice_forget();
}

static void _site_changed(void)
{
	wakeup_send(WAKE_SITE);
}

const hooks_t adapter_hooks = { _job_test, _job_started, _job_ended,
				_site_changed };
