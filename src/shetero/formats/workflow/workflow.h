/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A workflow as its file describes it: YAML or JSON, Pegasus DAX or WfFormat.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/common/base/error.h"
#include "src/common/base/map.h"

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

/* What a job asks Slurm for. 0 and NULL leave the choice to Slurm. */
typedef struct {
	uint32_t cpus; /* at least 1 once read */
	uint32_t gpus;
	const char *gpu_type; /* "gpu" or "gpu:a100"; NULL exactly if no GPUs */
	uint64_t memory_mb;
	uint32_t minutes; /* the time limit */
	const char *partition; /* one name, or several with commas */
} job_spec_t;

/* One way to do a task. */
typedef struct {
	const char *name;
	const char *command;
	double estimate; /* seconds at factor 1; always positive */
	job_spec_t request;
} workflow_variant_t;

typedef struct {
	uint32_t task; /* the parent's index */
	double bytes; /* what the child reads from it */
	const char *stage_in; /* the command that fetches that, or NULL */
} workflow_parent_t;

typedef struct {
	const char *id; /* unique */
	const char *name; /* the kind of work; the id if the file gives none */
	unsigned line;
	const char *command; /* for a shell; NULL if the file gives none */
	const char *shell; /* NULL: /bin/sh */
	workflow_words_t environment; /* NAME=VALUE */
	/* Further sbatch arguments, each --name or --name=value. */
	workflow_words_t options;
	job_spec_t request;
	double estimate; /* seconds at factor 1; 0 if the file gives none */
	double output; /* bytes */
	/* A node must have one of these as a feature. None: any node will do.
	 */
	workflow_words_t devices;
	/* If there are any, the first is also in command, request and estimate.
	 */
	workflow_variant_t *variants;
	size_t variant_count;
	workflow_parent_t *parents; /* each parent once */
	size_t parent_count;
} workflow_task_t;

/* All zero is an empty workflow. It owns everything that it points to. */
typedef struct {
	const char *path; /* for messages */
	const char *name;
	const char *format; /* "hetero", "DAX" or "WfFormat" */
	workflow_task_t *tasks; /* in the file's order */
	size_t task_count;
	size_t edge_count;
	/* Task indices, parents first, and otherwise in the file's order. */
	uint32_t *order;
	struct pool_block *pool;
} workflow_t;

/*
 * Reads a plain or gzipped file ("-" is standard input), whose format is known
 * by its content. The result has at least one task and no cycle. Call
 * workflow_free() whether or not it succeeds.
 */
int workflow_read(workflow_t *workflow, const char *path,
		  const ht_problems_t *problems, ht_error_t *error);

/* The same, from memory. "path" is only for messages. */
int workflow_parse(workflow_t *workflow, const char *path, const void *data,
		   size_t size, const ht_problems_t *problems,
		   ht_error_t *error);

void workflow_free(workflow_t *workflow);
