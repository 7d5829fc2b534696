/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/submission.h"

#include <stdlib.h>

#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/formats/workflow/variants.h"

workflow_words_t submission_options(const submission_t *submission,
				    const workflow_task_t *task)
{
	workflow_words_t all = { 0 };

	for (size_t i = 0; i < task->options.count; i++)
		HT_PUSH(all.items, all.count, task->options.items[i]);
	for (size_t i = 0; i < submission->options.count; i++)
		HT_PUSH(all.items, all.count, submission->options.items[i]);
	return all;
}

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
		  double *estimate, job_spec_t *spec, ht_error_t *error)
{
	/*
	 * Such options as --mem=0 are no part of a spec, yet replace the
	 * file's.
	 */
	if (options_value(&submission->options, "mem") ||
	    options_value(&submission->options, "mem-per-cpu") ||
	    options_value(&submission->options, "mem-per-gpu"))
		spec->request.memory_mb = spec->request.memory_per = 0;
	if (options_value(&submission->options, "time"))
		spec->minutes = 0;
	job_spec_override(spec, &submission->spec);
	*estimate *= submission->scale;
	if (submission->command)
		*command = submission->command;
	if (!*command)
		return HT_FAIL(error, "it has no command; give one in the "
				      "file, or with --command");
	return 0;
}

static int _check_options(const workflow_task_t *task,
			  const workflow_words_t *options, ht_error_t *error)
{
	const char *dependency = options_value(options, "dependency");

	if (task->parent_count && dependency && strchr(dependency, '?'))
		return HT_FAIL(error, "Slurm cannot join a --dependency that "
				      "has '?' to the task's parents");
	if (!task->variant_count)
		return 0;
	return variants_check(task->variants, task->variant_count, options,
			      error);
}

static int _prepare_task(const submission_t *submission, workflow_task_t *task,
			 ht_error_t *error)
{
	workflow_words_t options;
	int status;

	for (size_t i = 0; i < task->variant_count; i++) {
		workflow_variant_t *variant = &task->variants[i];

		if (_apply(submission, &variant->command, &variant->estimate,
			   &variant->spec, error))
			return HT_FAIL(error, "variant %s: %s", variant->name,
				       error->text);
	}
	if (_apply(submission, &task->command, &task->estimate, &task->spec,
		   error))
		return -1;
	options = submission_options(submission, task);
	status = _check_options(task, &options, error);
	free(options.items);
	return status;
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
