/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simulated controller's records. */
#pragma once

#include "src/common/base/heap.h"
#include "src/common/policy/engine.h"
#include "src/common/policy/stock_model.h"
#include "src/shetero/simulator/fair_share.h"
#include "src/shetero/simulator/replay.h"

/* What Slurm plans with for a job that has no time limit. */
#define YEAR (365.0 * 24 * 3600)

typedef struct {
	double start;
	double end; /* known from its start on */
	const trace_needs_t *needs; /* these three follow its variant */
	double work;
	float limit;
	ht_grant_t *grants;
	uint32_t grant_count;
	uint32_t priority;
	uint32_t open_links;
	uint32_t tasks_left; /* of the array that it is first in */
	uint8_t state;
	bool overran; /* it is killed at its limit, though it once completed */
	bool task_overran; /* the same of any task of its array */
	bool leads; /* it is the first of a workflow */
} simulated_job_t;

typedef struct {
	uint32_t *jobs;
	uint32_t count;
} running_jobs_t;

typedef struct {
	const replay_t *replay;
	const ht_cluster_t *cluster;
	ht_settings_t settings;
	ht_billing_t *billing; /* by partition; NULL if nothing is billed */
	ht_engine_t *engine;
	double now;

	/* The jobs of this replay. The engine's id is the index plus 1. */
	const trace_job_t *jobs;
	simulated_job_t *runs;
	size_t job_count;
	size_t submitted;
	size_t first_pending; /* no job before this one is pending */
	size_t queued; /* pending, with their dependencies met */
	size_t awaited; /* see job_result_t; SIZE_MAX if none ever was */
	bool has_variants;
	ht_heap_t ends;
	fair_share_t *fair_share; /* NULL: first come, first served */

	/* By node. */
	ht_resources_t *free;
	running_jobs_t *running;
	/* in a pass: a job that starts there must end by then */
	double *open_until;
	int64_t free_cpus;
	ht_node_order_t order;
	ht_stock_model_t stock;
	ht_map_t generations; /* by needs: those that could hold such a job */
	double limit_end; /* of the job that is being placed */

	outcome_t outcome;
} controller_t;

static inline double job_planning_limit(const simulated_job_t *run)
{
	return (run->limit > 0) ? run->limit : YEAR;
}
