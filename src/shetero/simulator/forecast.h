/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What will become of the live queue: the simulator, started from the running
 * jobs and their estimates. It knows nothing of limits, licences, reservations
 * or later submissions.
 */
#pragma once

#include "src/shetero/query/workflows.h"
#include "src/shetero/simulator/replay.h"

/* A forecast leaves out the jobs behind so many. */
#define FORECAST_MAX_JOBS 200000

/* A job's id in the trace is its index in the results, plus 1. */
typedef struct {
	const workflows_t *queue;
	policy_t policy;
	trace_t trace;
	uint32_t last_id;
	uint32_t *ids; /* by member: its first task's; 0 if it is left out */
	job_result_t *results;
} forecast_t;

/* Takes in the queue. The caller may then add jobs to the trace. */
void forecast_begin(forecast_t *forecast, const workflows_t *queue);
/* Makes the results, in which the caller marks the jobs that it asks about. */
void forecast_close(forecast_t *forecast);
void forecast_run(forecast_t *forecast);
void forecast_free(forecast_t *forecast);

/* All of that, for the members' "class_ends" and the workflows' "left". */
void forecast_workflows(workflows_t *queue);
