/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/choose.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/heap.h"
#include "src/common/model/hint.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/submit/forecast.h"

/* For a task without an estimate or a time limit. */
#define UNKNOWN_SECONDS 60

typedef struct {
	double ready;
	size_t parents_left;
	uint32_t *children;
	size_t child_count;
} progress_t;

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

static bool _plugin_covers(const site_t *site, const char *partition)
{
	const ht_cluster_t *cluster = &site->cluster;

	for (size_t i = 0; !partition && (i < cluster->partition_count); i++)
		if (cluster->partitions[i].is_default)
			partition = cluster->partitions[i].name;
	return ht_settings_cover_partition(&site->settings,
					   partition ? partition : "");
}

static bool _leave_to_plugin(const submission_t *submission, const site_t *site,
			     const workflow_task_t *task)
{
	workflow_words_t options = submission_options(submission, task);
	bool leave = submission->hints && !options_value(&options, "array") &&
		     !ht_hint_parse(options_value(&options, "comment")).off;

	for (size_t i = 0; leave && (i < task->variant_count); i++)
		leave = _plugin_covers(site,
				       task->variants[i].request.partition);
	free(options.items);
	return leave;
}

/* Books the variant that would end first, and gives its end. */
static double _place(submission_t *submission, forecast_t *forecast,
		     size_t index, double ready)
{
	const workflow_task_t *task = &submission->workflow.tasks[index];
	const job_spec_t *request = &task->request;
	forecast_job_t job = { request, task->devices, ready, task->estimate,
			       true };
	forecast_place_t best;

	if (!task->estimate)
		job.seconds = request->minutes ? (request->minutes * 60.0)
					       : UNKNOWN_SECONDS;
	best = forecast_best(forecast, &job);
	for (size_t k = 1; k < task->variant_count; k++) {
		forecast_place_t place;

		job.request = &task->variants[k].request;
		job.seconds = task->variants[k].estimate;
		place = forecast_best(forecast, &job);
		if (!(place.end < best.end))
			continue;
		best = place;
		request = job.request;
		if (submission->decisions[index].variant != CHOOSE_WHEN_READY)
			submission->decisions[index].variant = k;
	}
	forecast_book(forecast, request, best);
	return isinf(best.end) ? ready : best.end;
}

/* Takes the tasks in the order in which they would become ready. */
static void _place_all(submission_t *submission, forecast_t *forecast)
{
	const workflow_t *workflow = &submission->workflow;
	progress_t *tasks = ht_alloc(workflow->task_count, sizeof(*tasks));
	ht_heap_t ready = { 0 };

	for (uint32_t i = 0; i < workflow->task_count; i++) {
		const workflow_task_t *task = &workflow->tasks[i];

		for (size_t k = 0; k < task->parent_count; k++) {
			progress_t *parent = &tasks[task->parents[k].task];

			HT_PUSH(parent->children, parent->child_count, i);
		}
		if (!(tasks[i].parents_left = task->parent_count))
			ht_heap_push(&ready, 0, i);
	}
	while (ready.count) {
		ht_heap_item_t next = ht_heap_pop(&ready);
		double end = _place(submission, forecast, next.id, next.key);

		for (size_t k = 0; k < tasks[next.id].child_count; k++) {
			uint32_t child = tasks[next.id].children[k];

			tasks[child].ready = fmax(tasks[child].ready, end);
			if (!--tasks[child].parents_left)
				ht_heap_push(&ready, tasks[child].ready, child);
		}
	}
	for (size_t i = 0; i < workflow->task_count; i++)
		free(tasks[i].children);
	ht_heap_free(&ready);
	free(tasks);
}

int choose_variants(submission_t *submission, const site_t *site,
		    choose_when_t when, ht_error_t *error)
{
	const workflow_t *workflow = &submission->workflow;
	bool switches = site->settings.variants &&
			(site->settings.mode == HT_MODE_ON) &&
			_plugin_is_installed(site);
	bool any_now = false;
	forecast_t forecast;
	int status;

	for (size_t i = 0; i < workflow->task_count; i++) {
		const workflow_task_t *task = &workflow->tasks[i];

		if (task->variant_count < 2)
			continue;
		if ((when == CHOOSE_READY) ||
		    ((when == CHOOSE_AUTO) && switches &&
		     _leave_to_plugin(submission, site, task)))
			submission->decisions[i].variant = CHOOSE_WHEN_READY;
		else
			any_now = true;
	}
	if (!any_now)
		return 0;
	forecast_init(&forecast, &site->cluster);
	if (!(status = forecast_load_queue(&forecast, error)))
		_place_all(submission, &forecast);
	forecast_free(&forecast);
	return status;
}
