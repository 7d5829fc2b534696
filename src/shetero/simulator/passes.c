/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/passes.h"

#include <math.h>

#include "src/shetero/simulator/jobs.h"
#include "src/shetero/simulator/nodes.h"

/* Slurm's default bf_max_job_test. */
#define BACKFILL_DEPTH 500
/* Slurm reserves for every job that it tests; the later ones rarely matter. */
#define MAX_RESERVATIONS 16

/* Backfill reserves whole nodes: those that free first. */
static void _reserve(controller_t *controller, ht_timelines_t *timelines,
		     uint32_t index, ht_allocation_t *allocation)
{
	double limit = job_planning_limit(&controller->runs[index]),
	       wait = nodes_earliest_accepted(controller, timelines, index,
					      limit, allocation);

	for (uint32_t i = 0; isfinite(wait) && (i < allocation->count); i++) {
		uint32_t node = allocation->grants[i].node;
		ht_resources_t all =
			ht_node_capacity(&controller->cluster->nodes[node]);

		ht_timeline_take(ht_timelines_of(timelines, node), &all, wait,
				 wait + limit);
		controller->open_until[node] = fmin(
			controller->open_until[node], controller->now + wait);
	}
}

/* A timeline that is made later finds the job among the running ones. */
static void _book_start(const controller_t *controller,
			const ht_timelines_t *timelines, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];

	for (uint32_t i = 0; timelines->nodes && (i < run->grant_count); i++) {
		ht_timeline_t *timeline =
			&timelines->nodes[run->grants[i].node];

		if (timeline->count)
			ht_timeline_take(timeline, &run->grants[i].holds, 0,
					 job_planning_limit(run));
	}
}

/*
 * Closes the job's partitions to those behind it. Gives whether a CPU is left.
 */
static bool _block(controller_t *controller, uint32_t index)
{
	const ht_cluster_t *cluster = controller->cluster;
	ht_facts_t facts = controller->runs[index].needs->facts;
	bool open = false;

	facts.reach = NULL;
	for (uint32_t i = 0; i < cluster->node_count; i++) {
		if (controller->free[i].of[HT_CPUS] <= 0)
			continue;
		if (ht_facts_partition_of(&facts, cluster, i) >= 0)
			controller->open_until[i] = -INFINITY;
		open |= (controller->open_until[i] > 0);
	}
	return open;
}

/*
 * Once the job's turn has come, only running jobs stand between it and a class.
 */
static void _note_class_ends(controller_t *controller, uint32_t index,
			     ht_allocation_t *allocation)
{
	const ht_cluster_t *cluster = controller->cluster;
	const job_result_t *results = controller->replay->results;
	double *ends = results ? results[index].class_ends : NULL;
	ht_timelines_t timelines = nodes_timelines(controller, false);

	for (int c = 0; ends && (c < cluster->class_count); c++) {
		double factor = jobs_speed(controller, index, c), end;

		if ((factor <= 0) || (ends[c] > 0))
			continue;
		end = jobs_run_time(controller, index, factor);
		end += nodes_earliest(controller, &timelines, index,
				      HT_CLASS_BIT(c), end, allocation);
		if (isfinite(end))
			ends[c] = controller->now + end;
	}
	ht_timelines_free(&timelines);
}

typedef struct {
	ht_timelines_t timelines;
	ht_allocation_t allocation; /* scratch */
	/* Jobs that backfill reserves for, and for how many it has done so. */
	uint32_t blocked[MAX_RESERVATIONS];
	size_t reserved;
	pass_result_t result;
} simulated_pass_t;

/* Reservations are costly, and matter only once a later job could start. */
static nodes_choice_t _choose(controller_t *controller, simulated_pass_t *pass,
			      uint32_t index, bool backfill)
{
	size_t due =
		backfill ? HT_MIN(pass->result.blocked, MAX_RESERVATIONS) : 0;
	nodes_choice_t choice;

	while (((choice = nodes_choose(controller, index)) != NODES_BUSY) &&
	       (pass->reserved < due))
		_reserve(controller, &pass->timelines,
			 pass->blocked[pass->reserved++], &pass->allocation);
	return choice;
}

pass_result_t passes_run(controller_t *controller, bool backfill)
{
	const ht_allocation_t *chosen = &controller->stock.chosen;
	simulated_pass_t pass = { .timelines =
					  nodes_timelines(controller, true) };
	pass_result_t *result = &pass.result;
	uint32_t id;

	for (size_t i = 0; i < controller->cluster->node_count; i++)
		controller->open_until[i] = INFINITY;
	for (size_t place = 0;
	     controller->free_cpus && (result->blocked < BACKFILL_DEPTH) &&
	     (id = ht_engine_queue_at(controller->engine, place));
	     place++) {
		nodes_choice_t choice =
			_choose(controller, &pass, id - 1, backfill);

		if (choice != NODES_BUSY)
			_note_class_ends(controller, id - 1, &pass.allocation);
		if (choice == NODES_CHOSEN) {
			jobs_start(controller, id - 1, chosen->grants,
				   chosen->count);
			_book_start(controller, &pass.timelines, id - 1);
			result->started++;
		} else if (choice == NODES_REFUSED) {
			result->waiting++;
		} else {
			if (result->blocked < MAX_RESERVATIONS)
				pass.blocked[result->blocked] = id - 1;
			result->blocked++;
			if (!backfill && !_block(controller, id - 1))
				break;
		}
	}
	ht_timelines_free(&pass.timelines);
	ht_allocation_free(&pass.allocation);
	return pass.result;
}
