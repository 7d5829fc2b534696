/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs to replay on a site, from a history or from workflow files. */
#pragma once

#include "src/common/model/job.h"
#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/slurm/site.h"

#define TRACE_MAX_BYTES ((size_t) 1 << 31)
#define TRACE_MAX_JOBS 20000000
/* Longer times are mistakes, and would cost the clock its precision. */
#define TRACE_MAX_SECONDS 1e11
#define TRACE_MAX_COUNT 100000000
#define TRACE_MAX_ADJUSTMENTS 8

typedef struct {
	double submit;
	double work; /* seconds at factor 1 */
	const char *kind;
	const char *gpu; /* as in ht_demand_t */
	float limit; /* seconds; 0 if unlimited */
	float hint;
	uint32_t line;
	uint32_t id; /* by which its children name it */
	/*
	 * While reading, any number that a workflow's jobs share, or 0. After
	 * trace_finish(), the index of the workflow's first job, or its own.
	 */
	uint32_t workflow;
	uint32_t user; /* an index */
	uint32_t first_parent;
	uint32_t parent_count;
	uint32_t nodes; /* 0: its CPUs may be anywhere */
	uint32_t cpus; /* on each node, or in all if "nodes" is 0 */
	uint32_t gpus; /* on each node */
	uint32_t memory_mb; /* on each node */
	uint16_t partition;
	uint8_t state; /* how it ends if its limit allows */
	bool exclusive;
	bool opted_out;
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
	/* Ids while reading, and indices after trace_finish(). */
	uint32_t *parents;
	size_t parent_count;
	char **users;
	size_t user_count;
	trace_remark_t *remarks;
	size_t remark_count;
	/* Of the row being read. They count only if its job is added. */
	trace_remark_t adjustments[TRACE_MAX_ADJUSTMENTS];
	size_t adjustment_count;
	ht_map_t user_numbers;
	ht_map_t texts;
} trace_t;

/* For the readers. Reasons must be string literals. */
void trace_skip(trace_t *trace, unsigned line, const char *reason);
void trace_adjust(trace_t *trace, unsigned line, const char *reason);
uint32_t trace_user(trace_t *trace, const char *name);
/* A copy that lasts as long as the trace. NULL gives NULL. */
const char *trace_text(trace_t *trace, const char *text);
/* NULL, "" and unknown names give the default partition. */
uint16_t trace_partition(trace_t *trace, unsigned line, const char *name);
/* Shares out a recorded job's totals among its nodes. */
void trace_set_size(trace_job_t *job, uint32_t nodes, uint32_t cpus,
		    uint32_t gpus, double memory_mb);
/* "factor" is that of the nodes on which it ran for so long. */
void trace_set_run(trace_t *trace, trace_job_t *job, double seconds,
		   double factor);
/* Adds the job, or skips it if the site could never run it. */
void trace_add(trace_t *trace, trace_job_t job, const uint32_t *parent_ids,
	       size_t parent_count);

/* Sorts the jobs by submission. Call it once, after the last is added. */
void trace_finish(trace_t *trace);
size_t trace_skipped(const trace_t *trace);
void trace_free(trace_t *trace);

/* Whether the text is a history, rather than a workflow file. */
bool trace_is_history(const char *text);

/*
 * Adds the jobs of an SWF trace, of sacct's output or of a jobs.jsonl, and
 * overwrites the text. "path" is for messages.
 */
int trace_parse(trace_t *trace, const char *path, char *text,
		ht_error_t *error);

/* The same, for each format. */
int trace_parse_swf(trace_t *trace, const char *path, char *text,
		    ht_error_t *error);
int trace_parse_sacct(trace_t *trace, const char *path, char *text,
		      ht_error_t *error);
int trace_parse_journal(trace_t *trace, const char *path, char *text,
			ht_error_t *error);

/* Cuts off the next line that is not blank, and counts lines. NULL ends. */
char *trace_next_line(char **text, unsigned *number);
