/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns tasks into sbatch calls. */
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/submit/comment.h"
#include "src/shetero/submit/logs.h"
#include "src/shetero/submit/script.h"

/* Slurm and Linux both limit a --dependency to 128 KiB. */
#define MAX_AFTER 5000

typedef struct {
	const submission_t *submission;
	int (*take)(void *context, const sbatch_call_t *job, ht_error_t *error);
	void *context;
	ht_error_t *error;
	size_t job_count;
	size_t *job_of_task;
	double *most_read; /* by task: the most bytes that one child reads */
} walk_t;

#define ADD(job, ...) \
	HT_PUSH((job)->arguments.items, (job)->arguments.count, \
		ht_format(__VA_ARGS__))

static bool _is_any_of(const char *option, const char *const *names)
{
	while (*names && !option_value(option, *names))
		names++;
	return *names;
}

/* The options that say whose job it is and where its files are. */
static bool _suits_helper(const char *option)
{
	static const char *const names[] = { "account",	  "chdir",
					     "comment",	  "error",
					     "export",	  "hold",
					     "nice",	  "output",
					     "qos",	  "reservation",
					     "wckey",	  "export-file",
					     "open-mode", "kill-on-invalid-dep",
					     "time",	  NULL };

	return _is_any_of(option, names);
}

static void _add_gres(sbatch_call_t *job, const job_spec_t *spec,
		      const workflow_words_t *options)
{
	const char *others = options_value(options, "gres");

	if (spec->request.gpus && !options_ask_gpus(options))
		ADD(job, "--gres=%s:%u%s%s", spec->request.gpu,
		    spec->request.gpus, others ? "," : "",
		    others ? others : "");
	else if (others)
		ADD(job, "--gres=%s", others);
}

/* Adds all but the comment. */
static void _add_options(sbatch_call_t *job, const char *name,
			 const job_spec_t *spec,
			 const workflow_words_t *options,
			 const workflow_words_t *devices)
{
	static const char *const merged[] = { "comment",    "constraint",
					      "dependency", "gres",
					      "hold",	    "parsable",
					      NULL };

	const char *dependency = options_value(options, "dependency");
	char *constraint;

	ADD(job, "--job-name=%.200s", name);
	for (size_t i = 0; i < options->count; i++)
		if (!_is_any_of(options->items[i], merged))
			ADD(job, "%s", options->items[i]);
	if ((spec->request.cpus_per_task > 1) || job->task->variant_count)
		ADD(job, "--cpus-per-task=%u",
		    HT_MAX(spec->request.cpus_per_task, 1));
	if (spec->request.memory_mb)
		ADD(job, "--mem=%juM", (uintmax_t) spec->request.memory_mb);
	if (spec->minutes)
		ADD(job, "--time=%u", spec->minutes);
	if (spec->partition)
		ADD(job, "--partition=%s", spec->partition);
	_add_gres(job, spec, options);
	if ((constraint = options_constraint(options, devices)))
		ADD(job, "--constraint=%s", constraint);
	free(constraint);
	if (dependency)
		ht_append_item(&job->dependency, ",", "%s", dependency);
	job->stays_held = options_value(options, "hold");
}

static void _free_job(sbatch_call_t *job)
{
	shell_free_words(&job->arguments);
	free(job->label);
	free(job->dependency);
	free(job->after);
	free(job->script);
}

/* Frees the job. Its number is then job_count - 1. */
static int _emit(walk_t *walk, sbatch_call_t *job)
{
	char *log = logs_pattern(&walk->submission->workflow, job->label,
				 &job->arguments);
	int status;

	if (log)
		ADD(job, "--output=%s", log);
	free(log);
	status = walk->take(walk->context, job, walk->error);
	walk->job_count++;
	_free_job(job);
	return status;
}

/* A job of one CPU that works for the task. */
static int _emit_helper(walk_t *walk, sbatch_call_t *job, const char *name)
{
	const submission_t *submission = walk->submission;
	const workflow_task_t *task = job->task;
	job_spec_t spec = { .minutes = task->spec.minutes };
	workflow_words_t options = { 0 }, devices = { 0 };
	const char *comment;

	/* A partition of GPU nodes may refuse a job that asks for none. */
	if (!task->spec.request.gpus)
		spec.partition = task->spec.partition;
	job_spec_override(&spec, &submission->spec);
	/* Those of the command line come last, and are for every job. */
	for (size_t i = 0; i < task->options.count; i++)
		if (_suits_helper(task->options.items[i]) ||
		    (i + submission->options.count >= task->options.count))
			HT_PUSH(options.items, options.count,
				task->options.items[i]);
	_add_options(job, name, &spec, &options, &devices);
	if ((comment = options_value(&options, "comment")))
		ADD(job, "--comment=%s", comment);
	free(options.items);
	job->is_helper = true;
	return _emit(walk, job);
}

static void _wait_for(const walk_t *walk, sbatch_call_t *job, size_t task)
{
	const decision_t *decision = &walk->submission->decisions[task];

	if (!decision->left_out)
		HT_PUSH(job->after, job->after_count, walk->job_of_task[task]);
	else if (decision->live_job)
		ht_append_item(&job->dependency, ",", "afterok:%u",
			       decision->live_job);
}

static int _emit_stage_in(walk_t *walk, const workflow_task_t *task,
			  const graph_edge_t *parent)
{
	const submission_t *submission = walk->submission;
	sbatch_call_t job = {
		.label = ht_format("%s:stage-in:%s", task->id,
				   submission->workflow.tasks[parent->task].id),
		.task = task,
		.script = script_for_stage_in(submission, task, parent)
	};
	char *name = ht_format("%s.stage-in", task->name);
	int status;

	_wait_for(walk, &job, parent->task);
	status = _emit_helper(walk, &job, name);
	free(name);
	return status;
}

/* An empty job takes over what "job" waits for, and "job" waits for that. */
static int _emit_join(walk_t *walk, sbatch_call_t *job, size_t from)
{
	sbatch_call_t join = { .label = ht_format("%s:join:%zu", job->task->id,
						  from + 1),
			       .task = job->task,
			       .script = ht_strdup("true") };

	for (size_t i = from; i < job->after_count; i++)
		HT_PUSH(join.after, join.after_count, job->after[i]);
	job->after[from] = walk->job_count;
	job->after_count = from + 1;
	return _emit_helper(walk, &join, "join");
}

static int _add_parents(walk_t *walk, sbatch_call_t *job)
{
	const workflow_task_t *task = job->task;
	size_t joins = 0;

	for (size_t i = 0; i < task->parent_count; i++) {
		const graph_edge_t *parent = &task->parents[i];

		if (((job->after_count - joins) >= MAX_AFTER) &&
		    _emit_join(walk, job, joins++))
			return -1;
		_wait_for(walk, job, parent->task);
		if (!parent->label)
			continue;
		HT_PUSH(job->after, job->after_count, walk->job_count);
		if (_emit_stage_in(walk, task, parent))
			return -1;
	}
	return 0;
}

static int _describe_task(const walk_t *walk, sbatch_call_t *job, size_t index)
{
	const submission_t *submission = walk->submission;
	const workflow_task_t *task = job->task;
	const workflow_words_t *options = &task->options;
	workflow_variant_t variant = submission_variant(submission, task);
	char *comment = comment_for_task(submission, task,
					 options_value(options, "comment"),
					 walk->most_read[index]);
	const char *exclude = submission->decisions[index].exclude;
	const char *excluded = options_value(options, "exclude");
	size_t length = strlen(comment);

	job->label = ht_strdup(task->id);
	job->script = script_for_task(submission, task);
	_add_options(job, task->name, &variant.spec, options, &task->devices);
	if (exclude)
		ADD(job, "--exclude=%s%s%s", exclude, excluded ? "," : "",
		    excluded ? excluded : "");
	if (length)
		ADD(job, "--comment=%s", comment);
	free(comment);
	if (length > COMMENT_MAX_LENGTH)
		return HT_FAIL(walk->error,
			       "its comment has %zu bytes, and Slurm allows %d",
			       length, COMMENT_MAX_LENGTH);
	return 0;
}

static int _emit_task(walk_t *walk, size_t index)
{
	sbatch_call_t job = {
		.task = &walk->submission->workflow.tasks[index]
	};

	if (walk->submission->decisions[index].left_out)
		return 0;
	if (_describe_task(walk, &job, index) || _add_parents(walk, &job)) {
		_free_job(&job);
		return -1;
	}
	walk->job_of_task[index] = walk->job_count;
	return _emit(walk, &job);
}

/* A hint has one size for all of a task's edges. */
static double *_most_read(const workflow_t *workflow)
{
	double *most = ht_alloc(workflow->task_count, sizeof(*most));

	for (size_t i = 0; i < workflow->task_count; i++) {
		const workflow_task_t *task = &workflow->tasks[i];

		for (size_t k = 0; k < task->parent_count; k++)
			most[task->parents[k].task] =
				HT_MAX(most[task->parents[k].task],
				       task->parents[k].bytes);
	}
	return most;
}

int submission_each_job(const submission_t *submission,
			int (*take)(void *context, const sbatch_call_t *job,
				    ht_error_t *error),
			void *context, ht_error_t *error)
{
	const workflow_t *workflow = &submission->workflow;
	walk_t walk = { .submission = submission,
			.take = take,
			.context = context,
			.error = error,
			.job_of_task =
				ht_alloc(workflow->task_count, sizeof(size_t)),
			.most_read = _most_read(workflow) };
	int status = 0;

	for (size_t i = 0; !status && (i < workflow->task_count); i++)
		if (_emit_task(&walk, workflow->graph.order[i]))
			status = submission_blame(
				submission,
				&workflow->tasks[workflow->graph.order[i]],
				error);
	free(walk.job_of_task);
	free(walk.most_read);
	return status;
}

static int _count(void *context, const sbatch_call_t *job, ht_error_t *error)
{
	(void) job;
	(void) error;
	++*(size_t *) context;
	return 0;
}

int submission_count_jobs(const submission_t *submission, size_t *count,
			  ht_error_t *error)
{
	*count = 0;
	return submission_each_job(submission, _count, count, error);
}
