/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/events.h"

#include "src/common/model/hint.h"
#include "src/plugins/adapter/apply.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/job_fields.h"
#include "src/plugins/adapter/pins.h"
#include "src/plugins/adapter/priority.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/snapshot.h"
#include "src/plugins/adapter/stock_priority.h"
#include "src/plugins/adapter/waits.h"

/* Any other job that comes back is found once Slurm tests it. */
#define MAX_FAILED 10000

static record_t *_add(job_record_t *job)
{
	record_t *record = record_add(job->job_id);

	stock_priority_adopt(job, record);
	pin_remove_copy(job);
	return record;
}

static void _remove(record_t *record)
{
	wait_end(record);
	record_remove(record);
}

static event_t *_queue_event(double time)
{
	event_t *event = ht_alloc(1, sizeof(*event));

	event->time = time;
	if (shared.last_event)
		shared.last_event->next = event;
	else
		shared.first_event = event;
	return shared.last_event = event;
}

static bool _is_probe(const job_record_t *job)
{
	return IS_JOB_PENDING(job) && !job->priority &&
	       ht_hint_parse(job->comment).probe;
}

void events_add_view(job_record_t *job, record_t *record, ht_state_t state,
		     double time)
{
	ht_view_t *view = &_queue_event(time)->view;

	view->facts.state = state;
	snapshot_take(job, record, view);
	if (state != HT_PENDING)
		wait_end(record);
	if ((state == HT_RUNNING) || (state == HT_SUSPENDED))
		record_enter(record, RECORD_RUNNING);
	else if (record->state >= RECORD_RUNNING)
		record_enter(record, RECORD_NEW);
	if (_is_probe(job))
		ids_add(&shared.probes, job->job_id);
	/* Nor does a probe count in the statistics once it is cancelled. */
	if (!job->priority && !job->node_bitmap &&
	    ht_hint_parse(job->comment).probe)
		view->facts.excluded = true;
}

/* With hetero_mode=off, a job is only cleaned up and answered. */
static void _read_while_off(job_record_t *job, record_t *record)
{
	apply_withdraw(job, record, false);
	_remove(record);
	if (_is_probe(job))
		ids_add(&shared.probes, job->job_id);
}

static double _time_of_change(const record_t *record)
{
	return (record->state == RECORD_ENDED) ? record->ended_at : clock_now();
}

record_t *events_read_job(job_record_t *job)
{
	record_t *record = record_find(job->job_id);
	ht_state_t state = job_state_of(job);
	uint64_t fingerprint;

	if (!job->details ||
	    (!record && ht_state_is_final(state) && job->node_bitmap))
		return NULL;
	if (!record)
		record = _add(job);
	pin_remove(job, record);
	stock_priority_follow(job, record);
	if (shared.site->settings.mode == HT_MODE_OFF) {
		_read_while_off(job, record);
		return NULL;
	}
	fingerprint = snapshot_fingerprint(job, record);
	if ((fingerprint == record->fingerprint) &&
	    (record->state != RECORD_ENDED))
		return record;

	if (state != HT_PENDING)
		priority_write(job, record, record->stock_priority);
	events_add_view(job, record, state, _time_of_change(record));
	record->fingerprint = fingerprint;
	if (!ht_state_is_final(state))
		return record;
	ids_add(&shared.completing, record->id);
	if ((state != HT_COMPLETED) && job->node_bitmap &&
	    (shared.failed.count < MAX_FAILED))
		ids_add(&shared.failed, record->id);
	_remove(record);
	return NULL;
}

void events_read_id(uint32_t id)
{
	job_record_t *job = find_job_record(id);
	record_t *record = record_find(id);
	event_t *event;

	if (job && job->details && (record || !IS_JOB_FINISHED(job))) {
		events_read_job(job);
	} else if (record) {
		event = _queue_event(_time_of_change(record));
		event->vanished = true;
		event->view.facts.id = id;
		_remove(record);
	}
}

/* At job_fini a job that is being requeued still looks as if it had failed. */
void events_read_ended(void)
{
	for (size_t i = 0; i < shared.ended.count; i++)
		events_read_id(shared.ended.ids[i]);
	shared.ended.count = 0;
}

event_t *events_take(void)
{
	event_t *events = shared.first_event;

	shared.first_event = shared.last_event = NULL;
	return events;
}

void event_free(event_t *event)
{
	free((void *) event->view.name);
	free((void *) event->view.comment);
	free((void *) event->view.command);
	free((void *) event->view.directory);
	free((void *) event->view.links);
	free((void *) event->view.grants);
	free((void *) event->view.places);
	free(event);
}
