/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds the jobs of a workflow file to a trace. */
#pragma once

#include "src/shetero/formats/history/trace.h"
#include "src/shetero/formats/workflow/task_jobs.h"

/* A file's tasks as jobs of a trace, ready to be added any number of times. */
typedef struct {
	const workflow_t *file;
	/* By task. "work" and the variants' estimates are the file's own. */
	trace_job_t *jobs;
	uint32_t *array_tasks;
	uint32_t *throttles;
	double job_count;
	double cpu_seconds; /* of all its jobs, at factor 1 */
} workflow_trace_t;

/* The result lasts as long as the trace. Tasks that cannot run are skipped. */
workflow_trace_t workflow_trace_prepare(trace_t *trace, task_jobs_t *source,
					const workflow_t *file);

typedef struct {
	uint32_t user;
	double submit;
	double scale; /* of its run times */
	/* Sets a job's hint, and may change its limit. */
	void (*estimate)(void *context, trace_job_t *job);
	void *context;
} workflow_submission_t;

/*
 * The jobs get the ids after "*last_id". If "ids" is not NULL, it gets each
 * task's first, or 0 for one that is skipped.
 */
void workflow_trace_add(trace_t *trace, const workflow_trace_t *workflow,
			const workflow_submission_t *submission,
			uint32_t *last_id, uint32_t *ids);
