/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simulated controller's records, shared by the files of a replay. */
#pragma once

#include "src/common/base/heap.h"
#include "src/common/policy/engine.h"
#include "src/shetero/simulator/replay.h"

/* What Slurm plans with for a job that has no time limit. */
#define YEAR (365.0 * 24 * 3600)

typedef struct {
	double time; /* of its start while it runs, and then of its end */
	ht_share_t *shares;
	uint32_t share_count;
	uint32_t open_parents;
	uint32_t first_child;
	uint8_t state;
	bool overran; /* it is killed at its limit, though it once completed */
	bool leads; /* it is the first of a workflow */
} simulated_job_t;

typedef struct {
	ht_share_t used;
	uint32_t *tenants;
	uint32_t tenant_count;
	/* In a pass: a job that starts here must end by then. */
	double open_until;
	/* In a backfill pass: when its last reservation ends. */
	double reserved_until;
} simulated_node_t;

typedef struct {
	const replay_t *replay;
	const ht_cluster_t *cluster;
	ht_settings_t settings;
	ht_billing_t *billing; /* by partition */
	ht_engine_t *engine;
	double now;

	/* The jobs of this replay. The engine's id is the index plus 1. */
	const trace_job_t *jobs;
	size_t job_count;
	size_t submitted;
	simulated_job_t *runs; /* one more than there are jobs */
	uint32_t *children;
	size_t queued; /* pending, with their dependencies met */
	ht_heap_t ends;

	simulated_node_t *nodes;
	uint32_t *stock_order; /* node indices, as stock Slurm tries them */
	uint64_t free_cpus;
	ht_share_t *choice; /* scratch, with room for every node */
	outcome_t outcome;
} controller_t;

typedef enum {
	CHOICE_MADE,
	CHOICE_WAITS, /* it fits, but is advised to wait */
	CHOICE_NO_ROOM
} choice_t;

static inline double job_planning_limit(const trace_job_t *job)
{
	return (job->limit > 0) ? job->limit : YEAR;
}

/* jobs.c */
void jobs_link(controller_t *controller);
void jobs_submit(controller_t *controller, uint32_t index);
/* On the first "count" of world->choice. */
void jobs_start(controller_t *controller, uint32_t index, size_t count);
void jobs_end(controller_t *controller, uint32_t index);

/* nodes.c */
void nodes_create(controller_t *controller);
void nodes_free(controller_t *controller);
/* Puts the nodes that the job would start on now into world->choice. */
choice_t nodes_choose(controller_t *controller, uint32_t index, size_t *count);
/* What the job would take of a node beside "used"; no CPUs if it cannot. */
ht_share_t nodes_share(const controller_t *controller, const trace_job_t *job,
		       uint32_t node, const ht_share_t *used);
void nodes_occupy(controller_t *controller, uint32_t index);
void nodes_release(controller_t *controller, uint32_t index);
double nodes_rate(const controller_t *controller, const trace_job_t *job,
		  const ht_share_t *share);

/* passes.c */
typedef struct {
	size_t started;
	size_t waiting;
	size_t blocked;
} pass_result_t;

pass_result_t passes_run(controller_t *controller, bool backfill);
