/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/task_jobs.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/formats/source.h"
#include "src/shetero/formats/workflow/options.h"

/* Slurm's greatest MaxArraySize. */
#define MAX_ARRAY_INDEX 4000000

/* Those that task_job() reads itself, and those that change no schedule. */
static const char understood_options[] =
	"array,constraint,exclude,nodelist,time,"
	"account,chdir,comment,cpu-bind,distribution,error,export,export-file,"
	"get-user-env,input,job-name,kill-on-invalid-dep,mail-type,mail-user,"
	"mem-bind,no-kill,no-requeue,open-mode,output,parsable,profile,"
	"propagate,requeue,signal,verbose,wckey";

/* "1-99:2,200%4". It leaves the job alone if the text is not good. */
static bool _read_array(task_job_t *job, const char *text)
{
	uint64_t count = 0;
	char *end;

	do {
		uint64_t first = strtoull(text, &end, 10), last = first,
			 stride = 1;

		if (end == text)
			return false;
		if (*end == '-')
			last = strtoull(end + 1, &end, 10);
		if (*end == ':')
			stride = strtoull(end + 1, &end, 10);
		if ((last < first) || (last > MAX_ARRAY_INDEX) || !stride)
			return false;
		count += ((last - first) / stride) + 1;
		text = end + 1;
	} while (*end == ',');
	if ((*end && (*end != '%')) || (count > MAX_ARRAY_INDEX + 1))
		return false;
	job->array_tasks = count;
	job->throttle = *end ? strtoul(text, NULL, 10) : 0;
	return true;
}

static bool _lists_other_gres(const char *list, const ht_settings_t *settings)
{
	ht_request_t request = { 0 };
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres))
		if (request.gpus || !ht_request_set_gres(&request, &tres,
							 HT_PER_NODE, settings))
			return true;
	return false;
}

/* Gives false if the option bears on a schedule, and is left out. */
static bool _apply(task_job_t *job, const char *option,
		   const ht_settings_t *settings)
{
	char *name = ht_strndup(option + 2, strcspn(option + 2, "="));
	bool understood = ht_list_has(understood_options, ',', name);
	const char *value;

	free(name);
	if ((value = option_value(option, "array")))
		return _read_array(job, value);
	if ((value = option_value(option, "nodelist")))
		job->spec.nodelist = value;
	if ((value = option_value(option, "exclude")))
		job->spec.exclude = value;
	if ((value = option_value(option, "gres")) && job->spec.request.gpus)
		return false;
	return understood || ((option_apply(option, &job->spec.request,
					    settings) == HT_OPTION_SET) &&
			      !_lists_other_gres(value, settings));
}

/* A job gets every node that it lists, and maybe others. */
static void _count_listed_nodes(job_spec_t *spec)
{
	hostlist_t list = { 0 };
	ht_error_t ignored;

	hostlist_expand(&list, spec->nodelist, &ignored);
	if (!spec->request.nodes)
		spec->request.nodes = list.count;
	if (spec->request.nodes > list.count)
		spec->nodelist = NULL;
	hostlist_free(&list);
}

task_job_t task_job(task_jobs_t *jobs, const workflow_task_t *task,
		    size_t variant, ht_error_t *reason)
{
	const site_t *site = jobs->site;
	task_job_t job = {
		.spec = variant ? task->variants[variant].spec : task->spec,
		.work = variant ? task->variants[variant].estimate
				: task->estimate,
		.array_tasks = 1,
	};
	job_spec_t *spec = &job.spec;
	char *constraint;

	/* submit does not pass on a 1, so that DefCpuPerGPU still applies. */
	if ((spec->request.cpus_per_task == 1) && !task->variant_count)
		spec->request.cpus_per_task = 0;
	for (size_t i = 0; i < task->options.count; i++)
		_apply(&job, task->options.items[i], &site->settings);
	if ((constraint = options_constraint(&task->options, &task->devices)))
		spec->constraint = pool_take(&jobs->pool, constraint);
	if (spec->nodelist)
		_count_listed_nodes(spec);
	if (!spec->partition)
		spec->partition = jobs->partition;
	if (job.work <= 0)
		job.work = spec->minutes ? (spec->minutes * 60.0)
					 : TASK_UNKNOWN_SECONDS;
	job.reach = job_spec_reach(spec, &site->cluster, &jobs->reaches);
	job.nodes = job_spec_check(spec, &site->cluster, job.reach, reason);
	return job;
}

task_job_t task_first_job(task_jobs_t *jobs, const workflow_task_t *task)
{
	task_job_t job = task_job(jobs, task, 0, NULL);

	for (size_t variant = 1; !job.nodes && (variant < task->variant_count);
	     variant++)
		job = task_job(jobs, task, variant, NULL);
	return job;
}

static void _warn(const task_jobs_t *jobs, const workflow_t *workflow,
		  const workflow_task_t *task, ht_map_t *told,
		  const ht_problems_t *problems)
{
	task_job_t job = { .spec = task->spec };

	if ((task->estimate <= 0) &&
	    !ht_map_get(told, HT_TEXT_KEY("estimate"))) {
		ht_map_put(told, HT_TEXT_KEY("estimate"), told);
		ht_problem(
			problems,
			"%s:%u: task \"%s\" has no estimate; such tasks count "
			"as their time limit, or else as %d s",
			workflow->path, task->line, task->id,
			TASK_UNKNOWN_SECONDS);
	}
	for (size_t i = 0; i < task->options.count; i++) {
		const char *option = task->options.items[i];
		size_t length = strcspn(option, "=");

		if (_apply(&job, option, &jobs->site->settings) ||
		    ht_map_get(told, option, length))
			continue;
		ht_map_put(told, option, length, told);
		ht_problem(problems,
			   "%s:%u: %.80s is not modelled, and is left out",
			   workflow->path, task->line, option);
	}
}

int task_jobs_check(task_jobs_t *jobs, const workflow_t *workflow,
		    const ht_problems_t *problems, ht_error_t *error)
{
	ht_map_t told = { 0 };
	int status = 0;

	for (size_t i = 0; !status && (i < workflow->task_count); i++) {
		const workflow_task_t *task = &workflow->tasks[i];
		size_t variant = task_variant_count(task);
		ht_error_t reason;

		_warn(jobs, workflow, task, &told, problems);
		while (variant &&
		       !task_job(jobs, task, variant - 1, &reason).nodes)
			variant--;
		if (!variant)
			status = FAIL_AT(error, workflow->path, task->line,
					 "no node can run task \"%s\": %s",
					 task->id, reason.text);
	}
	ht_map_clear(&told, NULL);
	return status;
}

void task_jobs_free(task_jobs_t *jobs)
{
	pool_free(&jobs->pool);
	ht_map_clear(&jobs->reaches, free);
}
