/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated job's life, and what the engine is told of it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/simulator/controller.h"

#define TOP_PRIORITY 0xf0000000U

/* The index of a job's parent in this replay, or -1. */
static int64_t _parent(const world_t *world, const trace_job_t *job, uint32_t i)
{
	return (int64_t) world->replay->trace->parents[job->first_parent + i] -
	       (int64_t) world->replay->first;
}

/* Job j's children start at runs[j].first_child, and end at the next job's. */
void jobs_link(world_t *world)
{
	run_t *runs = world->runs;

	for (size_t j = 0; j < world->job_count; j++)
		for (uint32_t i = 0; i < world->jobs[j].parent_count; i++)
			if (_parent(world, &world->jobs[j], i) >= 0)
				runs[_parent(world, &world->jobs[j], i)]
					.first_child++;
	for (size_t j = 1; j <= world->job_count; j++)
		runs[j].first_child += runs[j - 1].first_child;
	world->children =
		ht_alloc(runs[world->job_count].first_child, sizeof(uint32_t));
	for (size_t j = world->job_count; j--;) {
		for (uint32_t i = 0; i < world->jobs[j].parent_count; i++) {
			int64_t parent = _parent(world, &world->jobs[j], i);

			if (parent >= 0)
				world->children[--runs[parent].first_child] = j;
		}
	}
}

static ht_view_t _view(const world_t *world, uint32_t index)
{
	const trace_job_t *job = &world->jobs[index];
	const run_t *run = &world->runs[index];

	return (ht_view_t){
		.facts = { .id = index + 1,
			   .uid = job->user,
			   .array_task = HT_NO_TASK,
			   .state = run->state,
			   .submit = job->submit,
			   .limit = job->limit,
			   .priority = TOP_PRIORITY - index,
			   .level = world->cluster->partitions[job->partition]
					    .tier,
			   .peers = ((uint32_t) job->user << 16) |
				    job->partition,
			   .partition_count = 1,
			   .partitions = { job->partition },
			   .demand = { .nodes = job->nodes ? job->nodes
							   : job->cpus,
				       .cpus = job->nodes ? job->cpus : 1,
				       .gpus = job->gpus,
				       .exclusive = job->exclusive,
				       .may_span = (job->nodes != 1),
				       .memory_mb = job->memory_mb,
				       .gpu = job->gpu } },
		.name = job->kind,
		.shares = run->shares,
		.share_count = run->share_count,
	};
}

static void _tell_engine(world_t *world, uint32_t index)
{
	ht_view_t view = _view(world, index);

	ht_engine_update(world->engine, &view, world->now);
}

static void _cancel(world_t *world, uint32_t index)
{
	run_t *run = &world->runs[index];

	run->state = HT_CANCELLED;
	run->overran = true;
	run->time = world->now;
	_tell_engine(world, index);
}

void jobs_submit(world_t *world, uint32_t index)
{
	const trace_job_t *job = &world->jobs[index];
	ht_link_t *links = ht_alloc(job->parent_count, sizeof(*links));
	ht_view_t view = _view(world, index);
	run_t *run = &world->runs[index];
	bool doomed = false, off = job->opted_out;
	char comment[128];

	for (uint32_t i = 0; i < job->parent_count; i++) {
		int64_t parent = _parent(world, job, i);
		bool met;

		if (parent < 0)
			continue;
		met = ht_state_is_final(world->runs[parent].state);
		doomed |= met && world->runs[parent].overran;
		run->open_parents += !met;
		links[view.link_count++] =
			(ht_link_t){ .id = parent + 1,
				     .type = HT_AFTER_ANY,
				     .state =
					     met ? HT_LINK_MET : HT_LINK_OPEN };
	}
	/* The engine would leave excluded jobs out of the statistics. */
	off |= !ht_settings_cover_partition(
		&world->settings,
		world->cluster->partitions[job->partition].name);
	snprintf(comment, sizeof(comment), "hetero:%sest=%.6f,kind=%s",
		 off ? "off," : "", job->hint, job->kind);
	view.comment =
		(world->replay->policy == POLICY_HETERO) ? comment : NULL;
	view.links = links;
	ht_engine_update(world->engine, &view, world->now);
	free(links);
	if (doomed)
		_cancel(world, index);
	else
		world->queued += !run->open_parents;
}

static double _factor(const world_t *world, const trace_job_t *job,
		      const run_t *run)
{
	const ht_cluster_t *cluster = world->cluster;
	double slowest = INFINITY;

	for (uint32_t i = 0; i < run->share_count; i++) {
		const ht_node_t *node = &cluster->nodes[run->shares[i].node];
		double factor =
			job->gpu ? ht_class_factor(
					   &cluster->classes[node->class_index],
					   job->gpu)
				 : 0;

		slowest = fmin(slowest,
			       (factor > 0) ? factor : node->traits.perf);
	}
	return slowest;
}

void jobs_start(world_t *world, uint32_t index, size_t count)
{
	const trace_job_t *job = &world->jobs[index];
	totals_t *totals = &world->outcome.users[job->user];
	run_t *run = &world->runs[index];
	double seconds;

	run->state = HT_RUNNING;
	run->time = world->now;
	run->share_count = count;
	run->shares = ht_alloc(count, sizeof(*run->shares));
	memcpy(run->shares, world->choice, count * sizeof(*run->shares));
	seconds = job->work / _factor(world, job, run);
	/* Rounding must not kill a job that once ran for just its limit. */
	if ((job->limit > 0) && (seconds > job->limit * (1 + 1e-6))) {
		seconds = job->limit;
		run->overran = (job->state == HT_COMPLETED);
		totals->timeouts += run->overran;
	}
	seconds += world->replay->launch;
	for (size_t i = 0; i < count; i++)
		totals->billed +=
			seconds * nodes_rate(world, job, &run->shares[i]);
	world->queued--;
	nodes_occupy(world, index);
	ht_heap_push(&world->ends, world->now + seconds, index);
	_tell_engine(world, index);
}

/* What depends on a job that was killed never runs. */
static void _release_children(world_t *world, uint32_t first)
{
	uint32_t *ended = NULL;
	size_t count = 0;

	HT_PUSH(ended, count, first);
	for (size_t i = 0; i < count; i++) {
		const run_t *parent = &world->runs[ended[i]];

		for (uint32_t c = parent->first_child;
		     (c < parent[1].first_child) &&
		     (world->children[c] < world->submitted);
		     c++) {
			uint32_t index = world->children[c];
			run_t *child = &world->runs[index];

			if (child->state != HT_PENDING)
				continue;
			if (parent->overran) {
				_cancel(world, index);
				HT_PUSH(ended, count, index);
			} else {
				world->queued += !--child->open_parents;
			}
		}
	}
	free(ended);
}

void jobs_end(world_t *world, uint32_t index)
{
	run_t *run = &world->runs[index];

	nodes_release(world, index);
	free(run->shares);
	run->shares = NULL;
	run->share_count = 0;
	run->time = world->now;
	run->state = run->overran ? HT_TIMEOUT : world->jobs[index].state;
	_tell_engine(world, index);
	_release_children(world, index);
}
