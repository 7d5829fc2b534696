/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A workflow on its way to becoming jobs. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/submit/record.h"

/* As a variant's index: one job that the plugin switches. */
#define CHOOSE_WHEN_READY UINT8_MAX

/* What submit decides about a task. */
typedef struct {
	uint8_t variant;
	/* Shell text that runs the words after it in a job step, or NULL. */
	const char *step;
	const char *exclude; /* nodes to stay off, or NULL */
	const char *marker; /* in the record's folder; NULL in a dry run */
	bool left_out; /* an earlier try's job has succeeded, or still may */
	uint32_t live_job; /* that job in the second case, else 0 */
} decision_t;

typedef struct {
	workflow_t workflow;
	/* The command line's sbatch options: as typed, and as read. */
	workflow_words_t arguments;
	workflow_words_t options;
	job_spec_t spec;
	const char *command; /* in place of the file's, or NULL */
	double scale;
	bool hints;
	decision_t *decisions; /* by task */
	submit_record_t record;
	const char *record_path; /* absolute; NULL if no record is kept */
	uint32_t *stale_jobs; /* of earlier tries, to be cancelled */
	size_t stale_count;
} submission_t;

/* One sbatch call, but for the job ids of what it waits for. */
typedef struct {
	char *label; /* the task's id, with a suffix for a helper job */
	const workflow_task_t *task;
	workflow_words_t arguments;
	char *dependency; /* on jobs outside this submission, or NULL */
	size_t *after; /* earlier jobs, counted from 0, that must succeed */
	size_t after_count;
	char *script;
	bool stays_held;
	bool is_helper;
} sbatch_call_t;

/* Applies the command line to every task, and checks what can be known. */
int submission_prepare(submission_t *submission, ht_error_t *error);

/* Passes each job to "take", parents first, until that fails. */
int submission_each_job(const submission_t *submission,
			int (*take)(void *context, const sbatch_call_t *job,
				    ht_error_t *error),
			void *context, ht_error_t *error);

/* Fails wherever submission_each_job() would, before anything is taken. */
int submission_count_jobs(const submission_t *submission, size_t *count,
			  ht_error_t *error);

/* Names the task and its line before the message, and gives -1. */
int submission_blame(const submission_t *submission,
		     const workflow_task_t *task, ht_error_t *error);

/* The variant that was chosen, the first if none was, or the task as one. */
workflow_variant_t submission_variant(const submission_t *submission,
				      const workflow_task_t *task);

/* Keeps the variants whose bits are set, of which there must be some. */
void submission_keep_variants(workflow_task_t *task, unsigned kept);
