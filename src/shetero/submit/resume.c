/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/resume.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/cli.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/query/workflows.h"
#include "src/shetero/report/progress.h"

/* Well over the default KillWait and UnkillableStepTimeout together. */
#define MAX_COMPLETING_SECONDS 180

/* What the queue shows of a task's newest job; for an array, of any part. */
typedef struct {
	recorded_job_t *job;
	bool live;
	bool running;
	bool spoilt; /* it has failed, was cancelled, or is dead */
	bool kept;
} last_try_t;

static const queued_job_t *_completing(const submit_record_t *record,
				       const job_list_t *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (job_is_completing(&list->jobs[i]) &&
		    record_find(record, &list->jobs[i]))
			return &list->jobs[i];
	return NULL;
}

/* Until a job has completed, its outcome is unknown and it may still write. */
static int _load_queue(workflows_t *queue, const submit_record_t *record,
		       ht_error_t *error)
{
	const queued_job_t *job;
	int status, seconds = 0;

	while (!(status = workflows_reload(queue, getuid(), error)) &&
	       (job = _completing(record, &queue->list))) {
		if (seconds++ == MAX_COMPLETING_SECONDS) {
			status = HT_FAIL(error, "job %s is still completing",
					 job_label(job).text);
			break;
		}
		progress_show("waiting for jobs to complete", 0, 1);
		sleep(1);
	}
	progress_clear();
	return status;
}

/* Gives last_try_t by task id. */
static ht_map_t _last_tries(submit_record_t *record, const workflows_t *queue)
{
	ht_map_t tries = { 0 };

	for (size_t i = 0; i < record->count; i++) {
		last_try_t last = { .job = record->jobs[i] };

		if (last.job->marker && !last.job->replaced)
			ht_map_put(&tries, HT_TEXT_KEY(last.job->task),
				   pool_copy(&record->pool, &last, 1,
					     sizeof(last)));
	}
	for (size_t i = 0; i < queue->list.count; i++) {
		const workflow_job_t *member = &queue->members[i];
		const recorded_job_t *job = record_find(record, member->job);
		last_try_t *last =
			job ? ht_map_get(&tries, HT_TEXT_KEY(job->task)) : NULL;
		ht_state_t state = member->job->state;

		if (!last || (last->job != job))
			continue;
		record_mark(record, member->job);
		last->live |= job_is_live(member);
		last->running |= job_is_live(member) && (state != HT_PENDING);
		last->spoilt |= job_is_live(member) ? member->dead
						    : (state != HT_COMPLETED);
	}
	HT_MAP_EACH(&tries, entry) {
		last_try_t *last = ht_map_value(entry);

		last->kept = !last->spoilt &&
			     (last->live || record_is_marked(record, last->job,
							     RECORD_WHOLE));
	}
	return tries;
}

/* So that a deadline's plan and the choice of variants leave it no time. */
static void _empty(workflow_task_t *task)
{
	task->estimate = WORKFLOW_LEAST_ESTIMATE;
	for (size_t i = 0; i < task->variant_count; i++)
		task->variants[i].estimate = WORKFLOW_LEAST_ESTIMATE;
}

static int _decide(submission_t *submission, size_t index, last_try_t *last,
		   ht_error_t *error)
{
	workflow_task_t *task = &submission->workflow.tasks[index];
	decision_t *decision = &submission->decisions[index];
	bool new_input = false;

	for (size_t i = 0; i < task->parent_count; i++)
		new_input |=
			!submission->decisions[task->parents[i].task].left_out;
	decision->left_out = last->kept = last->kept && !new_input;
	if (last->kept && last->live)
		decision->live_job = last->job->id;
	else if (last->kept)
		_empty(task);
	else if (last->running) {
		ht_error_set(error,
			     "it must be submitted again, but job %u is still "
			     "running; wait for it, or cancel it",
			     last->job->id);
		return submission_blame(submission, task, error);
	} else if (!new_input && last->job->array_tasks &&
		   options_value(&task->options, "array"))
		decision->marker = last->job->marker;
	return 0;
}

/* A task's helper jobs go with it. */
static void _replace(submission_t *submission, const workflows_t *queue,
		     const ht_map_t *tries)
{
	const submit_record_t *record = &submission->record;

	for (size_t i = 0; i < record->count; i++) {
		recorded_job_t *job = record->jobs[i];
		const last_try_t *last =
			ht_map_get(tries, HT_TEXT_KEY(job->task));

		job->replaced |= !last || !last->kept;
	}
	for (size_t i = 0; i < queue->list.count; i++) {
		const recorded_job_t *job =
			record_find(record, &queue->list.jobs[i]);

		if (job && job->replaced && job_is_live(&queue->members[i]))
			HT_PUSH(submission->stale_jobs, submission->stale_count,
				job->id);
	}
}

int resume_submission(submission_t *submission, ht_error_t *error)
{
	const workflow_t *workflow = &submission->workflow;
	submit_record_t *record = &submission->record;
	workflows_t queue = { 0 };
	ht_map_t tries = { 0 };
	int status;

	if (record_load(record, error))
		return -1;
	if (!record->count) {
		cli_warn("%s was not submitted from this directory before, so "
			 "every task runs",
			 workflow->path);
		return 0;
	}
	if (!(status = _load_queue(&queue, record, error)))
		tries = _last_tries(record, &queue);
	for (size_t i = 0; !status && (i < workflow->task_count); i++) {
		size_t index = workflow->graph.order[i];
		last_try_t *last = ht_map_get(
			&tries, HT_TEXT_KEY(workflow->tasks[index].id));

		if (last)
			status = _decide(submission, index, last, error);
	}
	if (!status)
		_replace(submission, &queue, &tries);
	ht_map_clear(&tries, NULL);
	workflows_free(&queue);
	return status;
}
