/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs to replay on a site, from a history or from workflow files. */
#pragma once

#include "src/common/model/job.h"
#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/slurm/site.h"

#define TRACE_MAX_BYTES ((size_t) 1 << 31)
#define TRACE_MAX_JOBS 20000000
#define TRACE_MAX_LINKS 100000000
/* Longer times are mistakes, and would cost the clock its precision. */
#define TRACE_MAX_SECONDS 1e11
#define TRACE_MAX_COUNT 100000000
#define TRACE_MAX_ADJUSTMENTS 8

/* What jobs ask for. Those that ask the same share one. */
typedef struct {
	ht_request_t request;
	ht_facts_t facts; /* only the partitions, level and reach are set */
	bool can_run;
} trace_needs_t;

typedef struct {
	size_t count;
	ht_variant_t variants[HT_MAX_VARIANTS];
	const trace_needs_t *needs[HT_MAX_VARIANTS];
} trace_variants_t;

/* What a job of the live queue has beyond one of a history. */
typedef struct {
	uint32_t priority;
	double not_before;
	ht_reason_t
		reason; /* why the plugin does not steer it, or let it wait */
	/* If it is running. */
	const ht_grant_t *grants;
	uint32_t grant_count;
	double elapsed;
	double left;
} trace_live_t;

typedef struct {
	uint32_t nodes; /* 0 if unknown */
	uint32_t cpus;
	uint32_t gpus;
	double memory_mb;
} trace_totals_t;

#define TRACE_NO_UID UINT32_MAX

/* What a history says of how a job really ran. The texts may be NULL. */
typedef struct {
	float seconds; /* NAN if it was requeued */
	float wait; /* NAN if unknown */
	float factor; /* at which its work was reckoned */
	uint32_t uid;
	uint32_t node_count; /* 0 unless slurm.conf has all its nodes */
	const uint32_t *nodes;
	const char *gpu; /* the type that it got, or "gpu" */
	const char *account;
	const char *partition;
	const char *constraint;
	trace_totals_t totals;
} trace_record_t;

typedef enum {
	TIMING_WORK, /* it takes its work over its factor, or is killed */
	/* the same, but it completes by its limit at the latest */
	TIMING_GUESS,
	TIMING_FIXED, /* it ran until it was killed, and does so on any node */
} trace_timing_t;

typedef struct {
	double submit;
	double work; /* seconds at factor 1 */
	const char *kind;
	const trace_needs_t *needs;
	/* These four may be NULL. */
	trace_record_t *record;
	const float *speeds; /* by class: its own, in place of the factors */
	const trace_variants_t *variants;
	const trace_live_t *live;
	float limit; /* seconds; 0 if unlimited */
	float hint;
	uint32_t line;
	uint32_t id; /* by which its children name it */
	/*
	 * While reading, any number that a workflow's jobs share, or 0. After
	 * trace_finish(), the index of the workflow's first job, or its own.
	 */
	uint32_t workflow;
	/* from 1, among tasks that are next to each other */
	uint32_t array_place;
	uint32_t user; /* an index */
	uint32_t first_link; /* while reading */
	uint32_t link_count;
	uint8_t state; /* how it ends if its limit allows */
	uint8_t timing;
	bool opted_out;
	bool continues; /* it is a later leg of the job of its id */
} trace_job_t;

/* What was done about some rows, and why. */
typedef struct {
	const char *reason;
	bool skipped; /* otherwise they are replayed, with a change */
	size_t rows;
	unsigned first_line; /* 0 if unknown */
} trace_remark_t;

/* Zero but for "site" is an empty trace. */
typedef struct {
	const site_t *site;
	const char *format;
	trace_job_t *jobs;
	size_t job_count;
	graph_edge_t *links; /* while reading: to the parents' ids */
	size_t link_count;
	graph_t graph; /* after trace_finish() */
	char **users;
	size_t user_count;
	trace_remark_t *remarks;
	size_t remark_count;
	/* Of the row being read. They count only if its job is added. */
	trace_remark_t adjustments[TRACE_MAX_ADJUSTMENTS];
	size_t adjustment_count;
	ht_map_t user_numbers;
	ht_map_t texts;
	ht_map_t needs;
	ht_map_t reaches;
	pool_t pool;
} trace_t;

/* For the readers. Reasons must be string literals. */
void trace_skip(trace_t *trace, unsigned line, const char *reason);
void trace_adjust(trace_t *trace, unsigned line, const char *reason);
uint32_t trace_user(trace_t *trace, const char *name);
/* A copy that lasts as long as the trace. NULL gives NULL. */
const char *trace_text(trace_t *trace, const char *text);
/* Gives the names, or NULL for the default partition if slurm.conf has none. */
const char *trace_partition(trace_t *trace, unsigned line, const char *names);
/* It lasts as long as the trace. */
const trace_needs_t *trace_needs(trace_t *trace, const job_spec_t *spec);
/*
 * The same for a job of a history, which records totals and not a request. The
 * spec has the partition, the GPUs' type and whether the job was exclusive.
 */
const trace_needs_t *trace_recorded_needs(trace_t *trace, unsigned line,
					  job_spec_t spec,
					  trace_totals_t totals);
/* "factor" is that of the nodes on which it ran for so long. */
void trace_set_run(trace_t *trace, trace_job_t *job, double seconds,
		   double factor);
/*
 * Gives false, and counts the job as skipped, if the site could never run it.
 */
bool trace_add(trace_t *trace, trace_job_t job, const graph_edge_t *links,
	       size_t link_count);
/*
 * Adds a job or an array. Its tasks get the ids from the job's on, and a child
 * names it by a "whole_array" link to the first. A throttle of 0 is none.
 */
bool trace_add_array(trace_t *trace, trace_job_t job, const graph_edge_t *links,
		     size_t link_count, uint32_t tasks, uint32_t throttle);

/* Sorts the jobs by submission. Call it once, after the last is added. */
void trace_finish(trace_t *trace);
size_t trace_skipped(const trace_t *trace);
void trace_free(trace_t *trace);

/* Cuts off the next line that is not blank, and counts lines. NULL ends. */
char *trace_next_line(char **text, unsigned *number);
