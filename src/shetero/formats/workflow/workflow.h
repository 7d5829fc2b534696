/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A workflow as its file describes it: YAML or JSON, Pegasus DAX or WfFormat.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/shetero/formats/pool.h"
#include "src/shetero/model/graph.h"
#include "src/shetero/model/job_spec.h"

#define WORKFLOW_MAX_BYTES ((size_t) 1 << 30)
#define WORKFLOW_MAX_TASKS 2000000
#define WORKFLOW_MAX_EDGES 20000000
#define WORKFLOW_MAX_VARIANTS 8
/* What a recorded run time of zero or less counts as, in seconds. */
#define WORKFLOW_LEAST_ESTIMATE 0.001

typedef struct {
	char **items;
	size_t count;
} workflow_words_t;

/* One way to do a task. */
typedef struct {
	const char *name;
	const char *command;
	double estimate; /* seconds at factor 1; always positive */
	job_spec_t spec;
} workflow_variant_t;

typedef struct {
	const char *id; /* unique */
	const char *name; /* the kind of work; the id if the file gives none */
	unsigned line;
	const char *command; /* for a shell; NULL if the file gives none */
	const char *shell; /* NULL if the file gives none */
	workflow_words_t environment; /* NAME=VALUE */
	/* Further sbatch arguments, each --name or --name=value. */
	workflow_words_t options;
	job_spec_t spec;
	double estimate; /* seconds at factor 1; 0 if the file gives none */
	double output; /* bytes */
	/*
	 * A node must have one of these as a feature. None: any node will do.
	 */
	workflow_words_t devices;
	/*
	 * If there are any, the first is also in command, spec and estimate.
	 */
	workflow_variant_t *variants;
	size_t variant_count;
	/* Its edges in the workflow's graph: each parent once. */
	const graph_edge_t *parents;
	size_t parent_count;
} workflow_task_t;

/* All zero is an empty workflow. It owns everything that it points to. */
typedef struct {
	const char *path; /* for messages */
	const char *name;
	const char *format; /* "hetero", "DAX" or "WfFormat" */
	unsigned version; /* of hetero's format; 0 for the others */
	workflow_task_t *tasks; /* in the file's order */
	size_t task_count;
	graph_t graph;
	/* By an edge's label: the command that fetches its bytes, or NULL. */
	const char **stage_ins;
	size_t stage_in_count;
	pool_t pool;
} workflow_t;

/*
 * Reads a plain or gzipped file ("-" is standard input), whose format is known
 * by its content. The result has at least one task and no cycle. Call
 * workflow_free() whether or not it succeeds.
 */
int workflow_read(workflow_t *workflow, const char *path,
		  const ht_problems_t *problems, ht_error_t *error);

/* The same, from memory. If "path" is NULL, no other file is opened. */
int workflow_parse(workflow_t *workflow, const char *path, const void *data,
		   size_t size, const ht_problems_t *problems,
		   ht_error_t *error);

void workflow_free(workflow_t *workflow);
