/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that a task becomes, as plan, simulate and submit all count them. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/slurm/site.h"

/* What a task counts as if it has neither an estimate nor a time limit. */
#define TASK_UNKNOWN_SECONDS 60

typedef struct {
	job_spec_t spec; /* with its sbatch options applied */
	const bool *reach;
	uint32_t nodes; /* on an idle cluster; 0 if it cannot run */
	double work; /* seconds at factor 1 */
	uint32_t array_tasks; /* 1 without --array */
	uint32_t throttle; /* 0 if none */
} task_job_t;

/* Set the first two fields, and zero the rest. */
typedef struct {
	const site_t *site;
	const char *partition; /* for tasks that name none; may be NULL */

	pool_t pool;
	ht_map_t reaches;
} task_jobs_t;

/* A task that lists no variants is its own only one. */
static inline size_t task_variant_count(const workflow_task_t *task)
{
	return task->variant_count ? task->variant_count : 1;
}

/* The result lasts until task_jobs_free(). "reason" may be NULL. */
task_job_t task_job(task_jobs_t *jobs, const workflow_task_t *task,
		    size_t variant, ht_error_t *reason);
/* As its first variant that can run, or else as its last. */
task_job_t task_first_job(task_jobs_t *jobs, const workflow_task_t *task);
/*
 * Fails for a task that has no variant that can run. It warns once of missing
 * estimates, and once of each option that bears on a schedule and is left out.
 */
int task_jobs_check(task_jobs_t *jobs, const workflow_t *workflow,
		    const ht_problems_t *problems, ht_error_t *error);
void task_jobs_free(task_jobs_t *jobs);
