/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's two walks down the queue: the main pass, and backfill. */
#include <math.h>

#include "src/shetero/simulator/controller.h"

/* Slurm's default bf_max_job_test. */
#define BACKFILL_DEPTH 500
/* Slurm reserves for every job that it tests; the later ones rarely matter. */
#define MAX_RESERVATIONS 16

static ht_share_t _held_on(const simulated_job_t *run, uint32_t node)
{
	uint32_t i = 0;

	while (run->shares[i].node != node)
		i++;
	return run->shares[i];
}

static double _limit_end(const controller_t *controller, uint32_t index)
{
	return controller->runs[index].time +
	       job_planning_limit(&controller->jobs[index]);
}

/* When the node can take its part of the job, going by time limits. */
static double _free_at(const controller_t *controller, const trace_job_t *job,
		       uint32_t node, ht_heap_t *releases)
{
	const simulated_node_t *host = &controller->nodes[node];
	double at = fmax(controller->now, host->reserved_until);
	uint32_t needed =
		HT_MIN(job->cpus, controller->cluster->nodes[node].cpus);
	ht_share_t used = host->used;

	releases->count = 0;
	for (uint32_t i = 0; i < host->tenant_count; i++)
		ht_heap_push(releases, _limit_end(controller, host->tenants[i]),
			     host->tenants[i]);
	while (releases->count &&
	       (nodes_share(controller, job, node, &used).cpus < needed)) {
		ht_heap_item_t next = ht_heap_pop(releases);

		at = fmax(at, next.key);
		if (releases->count) {
			ht_share_t held =
				_held_on(&controller->runs[next.id], node);

			used.cpus -= held.cpus;
			used.gpus -= held.gpus;
			used.memory_mb -= held.memory_mb;
		}
	}
	return at;
}

/* Backfill reserves whole nodes: those that free first. */
static void _reserve(controller_t *controller, const trace_job_t *job)
{
	int64_t missing = job->nodes ? job->nodes : job->cpus;
	ht_heap_t soonest = { 0 }, releases = { 0 };
	double start = controller->now;
	size_t count = 0;

	for (size_t i = 0; i < controller->cluster->node_count; i++) {
		uint32_t node = controller->stock_order[i];

		if (nodes_share(controller, job, node, &(ht_share_t){ 0 }).cpus)
			ht_heap_push(&soonest,
				     _free_at(controller, job, node, &releases),
				     i);
	}
	while ((missing > 0) && soonest.count) {
		ht_heap_item_t next = ht_heap_pop(&soonest);
		uint32_t node = controller->stock_order[next.id];

		start = next.key;
		missing -=
			job->nodes ? 1 : controller->cluster->nodes[node].cpus;
		controller->choice[count++].node = node;
	}
	while (count--) {
		simulated_node_t *host =
			&controller->nodes[controller->choice[count].node];

		host->open_until = fmin(host->open_until, start);
		host->reserved_until = start + job_planning_limit(job);
	}
	ht_heap_free(&soonest);
	ht_heap_free(&releases);
}

/* Closes the job's partition to those behind it. Gives whether any CPU is left.
 */
static bool _block(controller_t *controller, const trace_job_t *job)
{
	const ht_cluster_t *cluster = controller->cluster;
	bool open = false;

	for (size_t i = 0; i < cluster->node_count; i++) {
		simulated_node_t *host = &controller->nodes[i];

		if (cluster->partitions[job->partition].has_node[i])
			host->open_until = -INFINITY;
		open |= (host->open_until > 0) &&
			(host->used.cpus < cluster->nodes[i].cpus);
	}
	return open;
}

pass_result_t passes_run(controller_t *controller, bool backfill)
{
	pass_result_t result = { 0 };
	uint32_t id;

	for (size_t i = 0; i < controller->cluster->node_count; i++) {
		controller->nodes[i].open_until = INFINITY;
		controller->nodes[i].reserved_until = -INFINITY;
	}
	for (size_t place = 0;
	     controller->free_cpus && (result.blocked < BACKFILL_DEPTH) &&
	     (id = ht_engine_queue_at(controller->engine, place));
	     place++) {
		const trace_job_t *job = &controller->jobs[id - 1];
		size_t count;
		choice_t choice = nodes_choose(controller, id - 1, &count);

		if (choice == CHOICE_MADE) {
			jobs_start(controller, id - 1, count);
			result.started++;
		} else if (choice == CHOICE_WAITS) {
			result.waiting++;
		} else if (backfill) {
			if (result.blocked++ < MAX_RESERVATIONS)
				_reserve(controller, job);
		} else {
			result.blocked++;
			if (!_block(controller, job))
				break;
		}
	}
	return result;
}
