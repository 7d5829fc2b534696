/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdio.h>

#include "src/common/policy/availability.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/explain.h"

static void _foresee(ht_engine_t *engine, double now)
{
	availability_t *availability;

	if (engine->foreseen_at == now)
		return;
	availability = availability_create(engine, NULL, now);
	for (int c = 0; c < engine->site.cluster->class_count; c++)
		engine->class_waits[c] =
			availability_class_wait(availability, c);
	engine->foreseen_at = now;
	availability_destroy(availability);
}

static void _add_class(ht_note_t *note, const char *name, double finish)
{
	size_t at = HT_MIN(note->class_count, HT_NOTE_CLASSES - 1);

	if (!isfinite(finish) || ((note->class_count == HT_NOTE_CLASSES) &&
				  (finish >= note->classes[at].finish)))
		return;
	note->class_count = at + 1;
	for (; at && (note->classes[at - 1].finish > finish); at--)
		note->classes[at] = note->classes[at - 1];
	snprintf(note->classes[at].name, HT_NOTE_NAME_SIZE, "%s", name);
	note->classes[at].finish = finish;
}

/* "node" is the one that the job awaits or runs on, or HT_NO_NODE. */
static void _add_choice(ht_engine_t *engine, const job_t *job, int node,
			double now, ht_note_t *note)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	ht_class_set_t usable = cost_usable_classes(engine, job);
	int chosen =
		(node == HT_NO_NODE) ? -1 : cluster->nodes[node].class_index;

	_foresee(engine, now);
	note->at = job_is_pending(job) ? now : job->start;
	if (node != HT_NO_NODE) {
		snprintf(note->node, sizeof(note->node), "%s",
			 cluster->nodes[node].name);
		note->run_time = job_is_pending(job)
					 ? cost_run_time(job, chosen)
					 : cost_expected_run_time(engine, job);
		note->gain = isnan(job->waiting_since) ? 0 : job->gain;
		note->parallel = job_is_pending(job) && job->advice.reserves;
		note->max_wait = job_is_pending(job) ? job->advice.max_wait : 0;
	}
	HT_EACH_CLASS(usable, c) {
		double finish = engine->class_waits[c] + cost_run_time(job, c);

		if (c == chosen)
			finish = job_is_pending(job) ? job->awaited_finish
						     : note->run_time;
		_add_class(note, cluster->classes[c].name, finish);
	}
}

ht_reason_t explain_reason(const ht_engine_t *engine, const job_t *job)
{
	ht_reason_t reason = job_why_unsteered(engine, job);

	if (reason)
		return reason;
	if (job_is_pending(job) || (job->decision != HT_DECISION_STOCK))
		return job->facts.cannot_wait;
	return ((engine->site.settings->mode == HT_MODE_ON) &&
		(engine->site.cluster->class_count < 2))
		       ? HT_REASON_ONE_SPEED
		       : HT_REASON_SETTINGS;
}

bool ht_engine_explain(ht_engine_t *engine, uint32_t id, double now,
		       ht_note_t *note)
{
	const job_t *job = find_job(engine, id);
	const live_workflow_t *workflow;

	if (!job || (job->role != ROLE_JOB))
		return false;
	/*
	 * Outside the pilot, a job has a note only to keep a lifted priority.
	 */
	if (job->facts.excluded &&
	    (!job_is_pending(job) ||
	     (job->advice.priority == job->facts.priority)))
		return false;
	*note = (ht_note_t){
		.decision = job->decision,
		.reason = explain_reason(engine, job),
		.kept_by =
			job_is_pending(job) ? HT_KEPT_BY_NOTHING : job->kept_by,
		.observed = (engine->site.settings->mode != HT_MODE_ON),
		.rank = job->shared_rank ? job->shared_rank : job->rank,
		.path = job->shared_rank ? job->shared_path : job->path,
		.work = job->work,
		.source = job->source,
		.samples = job->samples,
	};
	if ((job->opted_out || job->facts.excluded || job->facts.unsteered) &&
	    (job->decision == HT_DECISION_QUEUED))
		note->decision = HT_DECISION_STOCK;
	if ((workflow = job->workflow) && workflow->linked)
		note->progress = (ht_workflow_progress_t){
			workflow->id, workflow->done,
			isnan(workflow->began) ? 0 : workflow->began, 0
		};
	note->progress.counted = job->counted;
	if (job->stage) {
		note->tool = job->stage->tool;
		note->relative_input = job->stage->relative_input;
		note->tail = job->stage->tail;
	}
	if (!job_is_pending(job))
		_add_choice(engine, job, job->slowest_node, now, note);
	else if (job->window_slot >= 0)
		_add_choice(engine, job,
			    (job->decision == HT_DECISION_QUEUED)
				    ? HT_NO_NODE
				    : job->advice.await_node,
			    now, note);
	if (job_is_pending(job) && job->advice.priority &&
	    (job->advice.priority != job->facts.priority)) {
		note->stock_priority = job->facts.priority;
		note->written_priority = job->advice.priority;
	}
	return true;
}
