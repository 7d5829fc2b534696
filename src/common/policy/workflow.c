/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/changes.h"
#include "src/common/policy/workflow.h"

void workflow_touch(ht_engine_t *engine, live_workflow_t *workflow)
{
	id_list_t *list = &engine->stale_workflows;

	if (!workflow || workflow->stale)
		return;
	workflow->stale = true;
	HT_PUSH(list->ids, list->count, workflow->id);
}

void workflow_destroy(void *workflow)
{
	free(((live_workflow_t *) workflow)->jobs);
	free(((live_workflow_t *) workflow)->partition);
	free(workflow);
}

static void _add(ht_engine_t *engine, live_workflow_t *workflow, job_t *job)
{
	job->workflow = workflow;
	job->workflow_slot = workflow->job_count;
	HT_PUSH(workflow->jobs, workflow->job_count, job);
	if (job->role == ROLE_JOB) {
		workflow->submit = fmin(workflow->submit, job->facts.submit);
		if (!job_is_pending(job))
			workflow->began = fmin(workflow->began, job->start);
	}
	changes_mark(engine, job, false);
	workflow_touch(engine, workflow);
}

static void _merge(ht_engine_t *engine, live_workflow_t *a, live_workflow_t *b)
{
	/* Moving the smaller keeps the total work at n log n. */
	bool keep_a = (a->job_count != b->job_count)
			      ? (a->job_count > b->job_count)
			      : (a->id < b->id);
	live_workflow_t *kept = keep_a ? a : b, *gone = keep_a ? b : a;

	for (uint32_t i = 0; i < gone->job_count; i++)
		_add(engine, kept, gone->jobs[i]);
	kept->done += gone->done;
	kept->failed += gone->failed;
	kept->linked |= gone->linked;
	kept->has_news |= gone->has_news;
	kept->submit = fmin(kept->submit, gone->submit);
	kept->began = fmin(kept->began, gone->began);
	kept->last_end = fmax(kept->last_end, gone->last_end);
	kept->longest_path = fmax(kept->longest_path, gone->longest_path);
	kept->cpu_work += gone->cpu_work;
	workflow_destroy(ht_map_remove(&engine->workflows, HT_KEY(gone->id)));
}

static live_workflow_t *_workflow_with_id(ht_engine_t *engine, uint32_t id,
					  uint32_t uid)
{
	live_workflow_t *workflow;

	/* Job ids wrap round, so another user's workflow may have this one. */
	while ((workflow = ht_map_get(&engine->workflows, HT_KEY(id))) &&
	       (workflow->uid != uid))
		id += UINT32_MAX / 2;
	if (workflow)
		return workflow;
	workflow = ht_alloc(1, sizeof(*workflow));
	*workflow = (live_workflow_t){ .id = id,
				       .uid = uid,
				       .submit = NAN,
				       .began = NAN,
				       .last_end = NAN,
				       .ranked_at = -INFINITY };
	ht_map_put(&engine->workflows, HT_KEY(id), workflow);
	return workflow;
}

void workflow_join(ht_engine_t *engine, job_t *a, job_t *b, bool linked)
{
	if ((a == b) || (a->role == ROLE_PLACEHOLDER) ||
	    (a->facts.uid != b->facts.uid))
		return;
	if (!a->workflow && !b->workflow)
		_add(engine,
		     _workflow_with_id(engine, HT_MIN(a->facts.id, b->facts.id),
				       a->facts.uid),
		     a);
	if (!b->workflow)
		_add(engine, a->workflow, b);
	else if (!a->workflow)
		_add(engine, b->workflow, a);
	else if (a->workflow != b->workflow)
		_merge(engine, a->workflow, b->workflow);
	a->workflow->linked |= linked;
	workflow_touch(engine, a->workflow);
}

void workflow_adopt(ht_engine_t *engine, job_t *job,
		    const ht_workflow_progress_t *memory)
{
	live_workflow_t *workflow =
		_workflow_with_id(engine, memory->workflow, job->facts.uid);

	workflow->linked = true;
	workflow->done = HT_MAX(workflow->done, memory->done);
	if (memory->began > 0) {
		workflow->began = fmin(workflow->began, memory->began);
		workflow->submit = fmin(workflow->submit, memory->began);
	}
	_add(engine, workflow, job);
}

static void _report(const ht_engine_t *engine, const live_workflow_t *workflow,
		    double now)
{
	ht_workflow_record_t record = {
		.id = workflow->id,
		.uid = workflow->uid,
		.partition = workflow->partition ? workflow->partition : "",
		.mode = ht_mode_name(engine->site.settings->mode),
		.jobs = workflow->done,
		.failed = workflow->failed,
		.submit = workflow->submit,
		.start = workflow->began,
		.end = isnan(workflow->last_end) ? now : workflow->last_end,
		.lower_bound =
			fmax(workflow->longest_path,
			     workflow->cpu_work /
				     ht_cluster_speed(engine->site.cluster)),
	};

	if (workflow->linked && workflow->has_news &&
	    engine->listener.workflow_ended)
		engine->listener.workflow_ended(engine->listener.context,
						&record);
}

void workflow_leave(ht_engine_t *engine, job_t *job, double now)
{
	live_workflow_t *workflow = job->workflow;
	job_t *moved;

	if (!workflow)
		return;
	moved = workflow->jobs[--workflow->job_count];
	workflow->jobs[moved->workflow_slot = job->workflow_slot] = moved;
	job->workflow = NULL;
	if (job->role == ROLE_JOB) {
		free(workflow->partition);
		workflow->partition =
			ht_strdup(job_partition_name(engine, job));
	}
	if (workflow->job_count)
		return;
	_report(engine, workflow, now);
	workflow_destroy(
		ht_map_remove(&engine->workflows, HT_KEY(workflow->id)));
}
