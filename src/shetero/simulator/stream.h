/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Workflow files as a trace: each once, or drawn at random for several users.
 */
#pragma once

#include "src/shetero/formats/history/trace.h"

/* What the scheduler is told of run times. */
typedef enum {
	ESTIMATES_EXACT, /* hints */
	ESTIMATES_NOISY, /* hints, each off by a log-normal factor */
	ESTIMATES_INFLATED, /* only limits, 1 to 10 times the slowest run */
	ESTIMATES_ABSENT,
	ESTIMATES_COUNT
} estimates_t;

extern const char *const stream_estimate_names[];

typedef struct {
	const workflow_t *files;
	size_t file_count;
	double scale; /* multiplies every run time */
	estimates_t estimates;
	uint64_t seed;

	/* How many to draw. With 0, each file is its own user's, at time 0. */
	size_t workflows;
	double load; /* work that arrives, over work that the cluster can do */
	uint32_t users; /* each brings the same work, on average */
	uint32_t single_users; /* how many of them submit only single jobs */
} stream_t;

/* The same seed gives the same jobs and arrivals, whatever the estimates. */
int stream_generate(trace_t *trace, const stream_t *stream,
		    const ht_problems_t *problems, ht_error_t *error);
