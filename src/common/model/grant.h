/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What Slurm's select/cons_tres gives a request: whole cores or nodes, default
 * memory, and GPUs of the node's types. tests/live/grants.bats sets this beside
 * real allocations.
 */
#pragma once

#include "src/common/model/cluster.h"

/* What a job holds on one node. */
typedef struct {
	uint32_t node;
	ht_resources_t holds;
} ht_grant_t;

/* The first thing that a node has too little of. */
typedef enum {
	HT_LACKS_GPUS,
	HT_LACKS_CPUS,
	HT_LACKS_MEMORY,
	HT_LACKS_NOTHING,
} ht_shortage_t;

/* The share of a job that is on one node. */
typedef struct {
	uint32_t tasks;
	uint32_t gpus; /* counts only if the request has them for the job */
} ht_job_part_t;

/* All of the job, and the least that each of its nodes must take. */
ht_job_part_t ht_whole_job(const ht_request_t *request);
ht_job_part_t ht_least_part(const ht_request_t *request);

/*
 * Fills "holds" with what the part would get out of "free". Among GPU types
 * that match, it counts on the slowest, since Slurm may give any.
 */
ht_shortage_t ht_grant(const ht_select_rules_t *rules,
		       const ht_request_t *request, ht_job_part_t part,
		       const ht_node_t *node, const ht_resources_t *free,
		       ht_resources_t *holds);

/*
 * A job's grants on all its nodes, as they are gathered:
 *
 *     ht_allocation_begin(&allocation, rules, request);
 *     do
 *         for (each node, until ht_allocation_is_complete(&allocation))
 *             ht_allocation_add(&allocation, cluster, node, &free[node]);
 *     while (ht_allocation_retry(&allocation));
 *
 * Start with all zero. It keeps its memory from one job to the next.
 */
typedef struct {
	const ht_select_rules_t *rules;
	const ht_request_t *request;
	ht_grant_t *grants;
	uint32_t count;
	uint32_t capacity;
	ht_job_part_t left;
	bool evenly; /* a node must take its full share, or nothing */
} ht_allocation_t;

void ht_allocation_begin(ht_allocation_t *allocation,
			 const ht_select_rules_t *rules,
			 const ht_request_t *request);
/* Puts as much of the job on the node as fits. Gives whether any did. */
bool ht_allocation_add(ht_allocation_t *allocation, const ht_cluster_t *cluster,
		       uint32_t node, const ht_resources_t *free);
bool ht_allocation_is_complete(const ht_allocation_t *allocation);
/* Starts over if small nodes may have used up the job's count of nodes. */
bool ht_allocation_retry(ht_allocation_t *allocation);
/* On those nodes, as if all were idle. */
bool ht_allocation_on_idle(ht_allocation_t *allocation,
			   const ht_cluster_t *cluster, const uint32_t *nodes,
			   size_t count);
void ht_allocation_copy(ht_allocation_t *to, const ht_allocation_t *from);
void ht_allocation_free(ht_allocation_t *allocation);
