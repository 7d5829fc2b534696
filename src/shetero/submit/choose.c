/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/choose.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/model/hint.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/simulator/forecast.h"
#include "src/shetero/simulator/workflow_trace.h"

/*
 * An array has one variant, its first task's; later ones only load the nodes.
 */
#define MAX_ARRAY_TASKS 10000

int choose_by_name(submission_t *submission, const char *name,
		   ht_error_t *error)
{
	workflow_t *workflow = &submission->workflow;
	bool found = false;

	for (size_t i = 0; i < workflow->task_count; i++) {
		workflow_task_t *task = &workflow->tasks[i];

		for (size_t k = 0; k < task->variant_count; k++) {
			if (!strcmp(task->variants[k].name, name)) {
				submission_keep_variants(task, 1U << k);
				found = true;
			}
		}
	}
	return found ? 0
		     : HT_FAIL(error, "%s: no task has a variant named \"%s\"",
			       workflow->path, name);
}

bool choose_is_needed(const submission_t *submission)
{
	for (size_t i = 0; i < submission->workflow.task_count; i++)
		if (submission->workflow.tasks[i].variant_count > 1)
			return true;
	return false;
}

/*
 * The plugin shadows a stock file, so two PluginDir entries hold that name. An
 * entry that this host lacks may be on the controller alone, and counts too.
 */
static bool _plugin_is_installed(const site_t *site)
{
	char *list = ht_strdup(site_value(site, "PluginDir")), *rest = list;
	int holders = 0;

	for (const char *directory; (directory = strsep(&rest, ":"));) {
		char *file = ht_format("%s/select_cons_tres.so", directory);

		holders += access(directory, X_OK) || !access(file, F_OK);
		free(file);
	}
	free(list);
	return holders > 1;
}

static bool _plugin_covers(const site_t *site, const job_spec_t *spec)
{
	const ht_cluster_t *cluster = &site->cluster;
	bool covered = true;

	for (size_t i = 0; i < cluster->partition_count; i++)
		covered &=
			!job_spec_names(spec, cluster, i) ||
			ht_settings_cover_partition(
				&site->settings, cluster->partitions[i].name);
	return covered;
}

static bool _leave_to_plugin(const submission_t *submission, task_jobs_t *jobs,
			     const workflow_task_t *task)
{
	const workflow_words_t *options = &task->options;
	bool leave = submission->hints &&
		     !ht_hint_parse(options_value(options, "comment")).off;

	for (size_t index = 0; leave && (index < task->variant_count);
	     index++) {
		task_job_t job = task_job(jobs, task, index, NULL);

		leave = _plugin_covers(jobs->site, &job.spec) &&
			ht_variants_can_switch(&job.spec.request,
					       options_value(options, "array"));
	}
	return leave;
}

static void _join_at_the_end(void *context, trace_job_t *job)
{
	static const trace_live_t last_in_queue = { .priority = 1 };

	(void) context;
	job->live = &last_in_queue;
	job->hint = (job->timing == TIMING_WORK) ? (float) job->work : 0;
	job->timing = TIMING_GUESS;
}

/* Takes the variants that the plugin's own policy picks in the forecast. */
static void _choose_in(submission_t *submission, task_jobs_t *jobs,
		       forecast_t *forecast)
{
	const workflow_t *file = &submission->workflow;
	workflow_trace_t workflow =
		workflow_trace_prepare(&forecast->trace, jobs, file);
	uint32_t *ids = ht_alloc(file->task_count, sizeof(*ids));
	char user[16];

	snprintf(user, sizeof(user), "%u", getuid());
	for (size_t i = 0; i < file->task_count; i++)
		workflow.array_tasks[i] =
			HT_MIN(workflow.array_tasks[i], MAX_ARRAY_TASKS);
	workflow_trace_add(
		&forecast->trace, &workflow,
		&(workflow_submission_t){ trace_user(&forecast->trace, user),
					  forecast->queue->now, 1,
					  _join_at_the_end, NULL },
		&forecast->last_id, ids);
	forecast_close(forecast);
	for (size_t i = 0; i < file->task_count; i++)
		if (ids[i] &&
		    (submission->decisions[i].variant != CHOOSE_WHEN_READY))
			forecast->results[ids[i] - 1].awaited =
				workflow.jobs[i].variants;
	forecast_run(forecast);
	for (size_t i = 0; i < file->task_count; i++) {
		const job_result_t *result =
			ids[i] ? &forecast->results[ids[i] - 1] : NULL;

		for (size_t index = 0; result && result->awaited &&
				       (index < file->tasks[i].variant_count);
		     index++)
			if (!strcmp(result->variant->name,
				    file->tasks[i].variants[index].name))
				submission->decisions[i].variant = index;
	}
	free(ids);
}

static int _choose_now(submission_t *submission, task_jobs_t *jobs,
		       bool plugin_acts, ht_error_t *error)
{
	workflows_t queue = { .site = *jobs->site };
	int status = workflows_reload(&queue, JOBS_OF_ALL, error);
	forecast_t forecast;

	if (!status && queue.site.cluster.partition_count) {
		forecast_begin(&forecast, &queue);
		if (plugin_acts)
			forecast.policy = POLICY_HETERO;
		_choose_in(submission, jobs, &forecast);
		forecast_free(&forecast);
	}
	/* The site is the caller's. */
	queue.site = (site_t){ 0 };
	workflows_free(&queue);
	return status;
}

int choose_variants(submission_t *submission, const site_t *site,
		    choose_when_t when, ht_error_t *error)
{
	const workflow_t *workflow = &submission->workflow;
	task_jobs_t jobs = { .site = site };
	bool acts = (site->settings.mode == HT_MODE_ON) &&
		    _plugin_is_installed(site),
	     any_now = false;
	int status;

	for (size_t i = 0; i < workflow->task_count; i++) {
		const workflow_task_t *task = &workflow->tasks[i];

		if (task->variant_count < 2)
			continue;
		if ((when == CHOOSE_READY) ||
		    ((when == CHOOSE_AUTO) && acts && site->settings.variants &&
		     _leave_to_plugin(submission, &jobs, task)))
			submission->decisions[i].variant = CHOOSE_WHEN_READY;
		else
			any_now = true;
	}
	status = any_now ? _choose_now(submission, &jobs, acts, error) : 0;
	task_jobs_free(&jobs);
	return status;
}
