/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes of the job that this process runs in, with their speeds. */
#pragma once

#include "src/shetero/slurm/site.h"

#define ALLOCATION_HELP \
	"get one with \"salloc -N 4 --exclusive\", or put this command in a " \
	"script for sbatch"

typedef struct {
	char type[HT_GPU_TYPE_SIZE]; /* "gpu:a100", or "gpu" */
	double factor;
	unsigned long device;
} allocated_gpu_t;

typedef struct {
	char *name;
	unsigned component; /* of a heterogeneous job; else 0 */
	double factor;
	uint32_t cpus;
	uint16_t threads; /* CPUs in a core */
	uint64_t memory_mb; /* 0 where Slurm does not count it */
	bool has_gres;
	allocated_gpu_t *gpus; /* in the order in which tasks see them */
	size_t gpu_count;
	ht_request_t task; /* the job's CPUs and GPUs for each task */
} allocated_node_t;

/* All zero is an empty allocation. */
typedef struct {
	allocated_node_t *nodes; /* by component */
	size_t node_count;
	unsigned component_count;
	site_t site;
} allocation_t;

bool allocation_exists(void);

/* Call allocation_free() whether or not these succeed. */
int allocation_load(allocation_t *allocation, const ht_problems_t *problems,
		    ht_error_t *error);
/* Reads, and overwrites, what "scontrol --details show job" printed. */
int allocation_parse(allocation_t *allocation, char *text, const char *job_id,
		     ht_error_t *error);

/* What follows the key in scontrol's text, or "". */
const char *scontrol_after(const char *line, const char *key);

/* The factors of the node's CPUs, or of its GPUs, added up. */
double allocated_speed(const allocated_node_t *node, bool gpus);

/* The number of nodes in the component that begins with this node. */
size_t allocation_component_size(const allocation_t *allocation, size_t first);

/* A variable such as SLURM_TASKS_PER_NODE as set for a component, or NULL. */
const char *allocation_variable(const allocation_t *allocation,
				unsigned component, const char *name);

/* Expands "4(x2),1". False unless it has one count for each node. */
bool allocation_counts(const char *list, uint32_t *counts, size_t node_count);

void allocation_free(allocation_t *allocation);
