/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the readers of every workflow format fill in, and the checks they share.
 */
#pragma once

#include "src/shetero/formats/pool.h"
#include "src/shetero/formats/source.h"
#include "src/shetero/formats/workflow/workflow.h"

/* For an edge: take the files that its ends share, or the parent's output. */
#define BUILDER_DERIVED_BYTES (-1.0)

typedef struct {
	const char *parent;
	const char *child;
	unsigned line;
	double bytes;
	const char *stage_in;
} builder_edge_t;

typedef struct {
	uint32_t task;
	uint32_t is_output;
	size_t file;
	double bytes;
} builder_use_t;

typedef struct {
	size_t count;
	unsigned first_line;
} builder_tally_t;

typedef struct {
	workflow_t *workflow;
	const char *path; /* the file that is being read now */
	ht_error_t *error;
	bool may_open_files;
	pool_t scratch; /* lasts until the workflow is finished */

	ht_map_t task_by_id; /* to uint32_t */
	ht_map_t file_by_name; /* to size_t */
	builder_edge_t *edges;
	size_t edge_count;
	builder_use_t *uses;
	size_t use_count;
	builder_tally_t bad_times;
	builder_tally_t bad_sizes;
} builder_t;

#define BUILDER_FAIL(builder, line, ...) \
	FAIL_AT((builder)->error, (builder)->path, (line), __VA_ARGS__)

/* Refuses an id that is missing, unprintable or taken. */
int builder_check_id(builder_t *builder, const char *id, unsigned line);
/* Copies the id. The result lasts until the next call; NULL is a failure. */
workflow_task_t *builder_add_task(builder_t *builder, const char *id,
				  unsigned line);
/* NULL if there is none. */
workflow_task_t *builder_find_task(const builder_t *builder, const char *id);

/* Its tasks may be added later. The texts must last as long as the builder. */
int builder_add_edge(builder_t *builder, builder_edge_t edge);

/* The newest task reads or writes a file. */
void builder_add_use(builder_t *builder, const char *file, double bytes,
		     bool is_output);

/* These replace a value of zero or less, and count it for the one warning. */
double builder_run_time(builder_t *builder, double seconds, unsigned line);
double builder_size(builder_t *builder, double bytes, unsigned line);

/* Recorded core counts may be fractions, or nonsense. */
uint16_t builder_cpus(double cores);

/* Joins the tasks by their edges, and orders them. */
int builder_finish(builder_t *builder, const ht_problems_t *problems);
void builder_free(builder_t *builder);
