/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/submission.h"

#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/formats/workflow/variants.h"

int submission_blame(const submission_t *submission,
		     const workflow_task_t *task, ht_error_t *error)
{
	return FAIL_AT(error, submission->workflow.path, task->line,
		       "task \"%s\": %s", task->id, error->text);
}

workflow_variant_t submission_variant(const submission_t *submission,
				      const workflow_task_t *task)
{
	uint8_t choice =
		submission->decisions[task - submission->workflow.tasks]
			.variant;

	if (!task->variant_count)
		return (workflow_variant_t){ NULL, task->command,
					     task->estimate, task->spec };
	return task->variants[(choice == CHOOSE_WHEN_READY) ? 0 : choice];
}

static int _apply(const submission_t *submission, const char **command,
		  double *estimate, ht_error_t *error)
{
	*estimate *= submission->scale;
	if (submission->command)
		*command = submission->command;
	if (!*command)
		return HT_FAIL(error, "it has no command; give one in the "
				      "file, or with --command");
	return 0;
}

static int _check_options(const workflow_task_t *task, ht_error_t *error)
{
	const workflow_words_t *options = &task->options;
	const char *dependency = options_value(options, "dependency");

	if (task->parent_count && dependency && strchr(dependency, '?'))
		return HT_FAIL(error, "Slurm cannot join a --dependency that "
				      "has '?' to the task's parents");
	if (!task->variant_count)
		return 0;
	return variants_check(task->variants, task->variant_count, options,
			      error);
}

static int _prepare_task(submission_t *submission, workflow_task_t *task,
			 ht_error_t *error)
{
	pool_t *pool = &submission->workflow.pool;

	for (size_t i = 0; i < task->variant_count; i++) {
		workflow_variant_t *variant = &task->variants[i];

		if (options_read(&submission->arguments,
				 &(workflow_words_t){ 0 }, &variant->spec, pool,
				 error) ||
		    _apply(submission, &variant->command, &variant->estimate,
			   error))
			return HT_FAIL(error, "variant %s: %s", variant->name,
				       error->text);
	}
	if (options_read(&submission->arguments, &task->options, &task->spec,
			 pool, error) ||
	    _apply(submission, &task->command, &task->estimate, error))
		return -1;
	return _check_options(task, error);
}

int submission_prepare(submission_t *submission, ht_error_t *error)
{
	workflow_t *workflow = &submission->workflow;

	submission->decisions = pool_alloc(
		&workflow->pool, workflow->task_count, sizeof(decision_t));
	for (size_t i = 0; i < workflow->task_count; i++)
		if (_prepare_task(submission, &workflow->tasks[i], error))
			return submission_blame(submission, &workflow->tasks[i],
						error);
	return 0;
}

void submission_keep_variants(workflow_task_t *task, unsigned kept)
{
	size_t count = 0;

	for (size_t i = 0; i < task->variant_count; i++)
		if (kept & (1U << i))
			task->variants[count++] = task->variants[i];
	task->variant_count = count;
	task->command = task->variants[0].command;
	task->estimate = task->variants[0].estimate;
	task->spec = task->variants[0].spec;
}
