/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a job asks Slurm for, in the terms of sbatch's options. What it then
 * gets depends on the node and the partition: see grant.h.
 */
#pragma once

#include "src/common/base/map.h"
#include "src/common/model/settings.h"
#include "src/common/model/tres.h"

/* Slurm counts a task's CPUs in 16 bits, of which the top values are flags. */
#define HT_MAX_TASK_CPUS 65533

/* What a number of GPUs or of megabytes is given for. */
typedef enum {
	HT_UNSTATED,
	HT_PER_NODE,
	HT_PER_JOB,
	HT_PER_TASK,
	HT_PER_SOCKET,
	HT_PER_CPU,
	HT_PER_GPU,
} ht_per_t;

/*
 * 0 leaves a field to Slurm, so all zero asks for one CPU. The fields leave no
 * padding, since requests are compared as bytes.
 */
typedef struct {
	/* 0 for each node is all of the node's; 0 for each CPU is none. */
	uint64_t memory_mb;
	uint32_t nodes; /* at least */
	uint32_t max_nodes;
	uint32_t tasks;
	uint32_t gpus;
	uint16_t tasks_per_node;
	uint16_t tasks_per_core;
	uint16_t cpus_per_task;
	uint16_t cpus_per_gpu;
	uint16_t min_cpus; /* on each node */
	uint16_t threads_per_core;
	uint8_t memory_per; /* an ht_per_t, as is the next */
	uint8_t gpus_per;
	bool exclusive;
	bool shards; /* "gpus" counts shares of a GPU */
	char gpu[HT_GPU_TYPE_SIZE]; /* "gpu" or "gpu:a100"; "" without GPUs */
} ht_request_t;

typedef enum {
	HT_OPTION_SET,
	HT_OPTION_BAD_VALUE, /* the request is unchanged */
	HT_OPTION_UNKNOWN, /* it does not bear on the request */
} ht_option_result_t;

/*
 * Applies one of sbatch's options by its long name, as in ("mem", "4G"). GPUs
 * are [gpu:][TYPE:]COUNT, or a type alone for one. Of a list of "gres", the
 * first accelerator counts; with NULL settings only GPUs are accelerators.
 */
ht_option_result_t ht_request_set(ht_request_t *request, const char *option,
				  const char *value,
				  const ht_settings_t *settings);
/* Asks for the entry's GPUs or shards. False if it is no accelerator. */
bool ht_request_set_gres(ht_request_t *request, const ht_tres_t *tres,
			 ht_per_t per, const ht_settings_t *settings);
/*
 * Replaces the CPUs for each task, the GPUs and the memory that "over" states.
 */
void ht_request_override(ht_request_t *request, const ht_request_t *over);
bool ht_request_same_gpus(const ht_request_t *a, const ht_request_t *b);

/* As ht_class_factor() takes it: NULL for a job without GPUs. */
static inline const char *ht_request_gpu(const ht_request_t *request)
{
	return request->gpus ? request->gpu : NULL;
}

/* The least that the whole job has, before Slurm rounds anything up. */
uint32_t ht_request_nodes(const ht_request_t *request);
uint32_t ht_request_tasks(const ht_request_t *request);
double ht_request_cpus(const ht_request_t *request);
double ht_request_gpus(const ht_request_t *request);
/* Whether Slurm may give it more than one node. */
bool ht_request_may_span(const ht_request_t *request);
/*
 * Whether it asks for tasks alone, and holds the same on any number of nodes.
 */
bool ht_request_takes_any_node_count(const ht_request_t *request);

/*
 * One shared copy of each distinct request, since most jobs of a queue ask the
 * same. Equal requests get equal pointers. All zero is an empty set.
 */
typedef struct {
	ht_map_t entries;
} ht_request_set_t;

const ht_request_t *ht_requests_hold(ht_request_set_t *set,
				     const ht_request_t *request);
/* Takes NULL too. */
void ht_requests_release(ht_request_set_t *set, const ht_request_t *held);
void ht_requests_clear(ht_request_set_t *set);
