/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated job's life, and what the engine is told of it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/simulator/controller.h"

#define TOP_PRIORITY 0xf0000000U

/* The index of a job's parent in this replay, or -1. */
static int64_t _parent(const controller_t *controller, const trace_job_t *job,
		       uint32_t i)
{
	return (int64_t) controller->replay->trace
		       ->parents[job->first_parent + i] -
	       (int64_t) controller->replay->first;
}

/* Job j's children start at runs[j].first_child, and end at the next job's. */
void jobs_link(controller_t *controller)
{
	simulated_job_t *runs = controller->runs;

	for (size_t j = 0; j < controller->job_count; j++)
		for (uint32_t i = 0; i < controller->jobs[j].parent_count; i++)
			if (_parent(controller, &controller->jobs[j], i) >= 0)
				runs[_parent(controller, &controller->jobs[j],
					     i)]
					.first_child++;
	for (size_t j = 1; j <= controller->job_count; j++)
		runs[j].first_child += runs[j - 1].first_child;
	controller->children = ht_alloc(runs[controller->job_count].first_child,
					sizeof(uint32_t));
	for (size_t j = controller->job_count; j--;) {
		for (uint32_t i = 0; i < controller->jobs[j].parent_count;
		     i++) {
			int64_t parent =
				_parent(controller, &controller->jobs[j], i);

			if (parent >= 0)
				controller
					->children[--runs[parent].first_child] =
					j;
		}
	}
}

static ht_view_t _view(const controller_t *controller, uint32_t index)
{
	const trace_job_t *job = &controller->jobs[index];
	const simulated_job_t *run = &controller->runs[index];

	return (ht_view_t){
		.facts = { .id = index + 1,
			   .uid = job->user,
			   .array_task = HT_NO_TASK,
			   .state = run->state,
			   .submit = job->submit,
			   .limit = job->limit,
			   .priority = TOP_PRIORITY - index,
			   .level = controller->cluster
					    ->partitions[job->partition]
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

static void _tell_engine(controller_t *controller, uint32_t index)
{
	ht_view_t view = _view(controller, index);

	ht_engine_update(controller->engine, &view, controller->now);
}

static void _cancel(controller_t *controller, uint32_t index)
{
	simulated_job_t *run = &controller->runs[index];

	run->state = HT_CANCELLED;
	run->overran = true;
	run->time = controller->now;
	_tell_engine(controller, index);
}

void jobs_submit(controller_t *controller, uint32_t index)
{
	const trace_job_t *job = &controller->jobs[index];
	ht_link_t *links = ht_alloc(job->parent_count, sizeof(*links));
	ht_view_t view = _view(controller, index);
	simulated_job_t *run = &controller->runs[index];
	bool doomed = false, off = job->opted_out;
	char comment[128];

	for (uint32_t i = 0; i < job->parent_count; i++) {
		int64_t parent = _parent(controller, job, i);
		bool met;

		if (parent < 0)
			continue;
		met = ht_state_is_final(controller->runs[parent].state);
		doomed |= met && controller->runs[parent].overran;
		run->open_parents += !met;
		links[view.link_count++] =
			(ht_link_t){ .id = parent + 1,
				     .type = HT_AFTER_ANY,
				     .state =
					     met ? HT_LINK_MET : HT_LINK_OPEN };
	}
	/* The engine would leave excluded jobs out of the statistics. */
	off |= !ht_settings_cover_partition(
		&controller->settings,
		controller->cluster->partitions[job->partition].name);
	snprintf(comment, sizeof(comment), "hetero:%sest=%.6f,kind=%s",
		 off ? "off," : "", job->hint, job->kind);
	view.comment =
		(controller->replay->policy == POLICY_HETERO) ? comment : NULL;
	view.links = links;
	ht_engine_update(controller->engine, &view, controller->now);
	free(links);
	if (doomed)
		_cancel(controller, index);
	else
		controller->queued += !run->open_parents;
}

static double _factor(const controller_t *controller, const trace_job_t *job,
		      const simulated_job_t *run)
{
	const ht_cluster_t *cluster = controller->cluster;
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

void jobs_start(controller_t *controller, uint32_t index, size_t count)
{
	const trace_job_t *job = &controller->jobs[index];
	totals_t *totals = &controller->outcome.users[job->user];
	simulated_job_t *run = &controller->runs[index];
	double seconds;

	run->state = HT_RUNNING;
	run->time = controller->now;
	run->share_count = count;
	run->shares = ht_alloc(count, sizeof(*run->shares));
	memcpy(run->shares, controller->choice, count * sizeof(*run->shares));
	seconds = job->work / _factor(controller, job, run);
	/* Rounding must not kill a job that once ran for just its limit. */
	if ((job->limit > 0) && (seconds > job->limit * (1 + 1e-6))) {
		seconds = job->limit;
		run->overran = (job->state == HT_COMPLETED);
		totals->timeouts += run->overran;
	}
	seconds += controller->replay->launch;
	for (size_t i = 0; i < count; i++)
		totals->billed +=
			seconds * nodes_rate(controller, job, &run->shares[i]);
	controller->queued--;
	nodes_occupy(controller, index);
	ht_heap_push(&controller->ends, controller->now + seconds, index);
	_tell_engine(controller, index);
}

/* What depends on a job that was killed never runs. */
static void _release_children(controller_t *controller, uint32_t first)
{
	uint32_t *ended = NULL;
	size_t count = 0;

	HT_PUSH(ended, count, first);
	for (size_t i = 0; i < count; i++) {
		const simulated_job_t *parent = &controller->runs[ended[i]];

		for (uint32_t c = parent->first_child;
		     (c < parent[1].first_child) &&
		     (controller->children[c] < controller->submitted);
		     c++) {
			uint32_t index = controller->children[c];
			simulated_job_t *child = &controller->runs[index];

			if (child->state != HT_PENDING)
				continue;
			if (parent->overran) {
				_cancel(controller, index);
				HT_PUSH(ended, count, index);
			} else {
				controller->queued += !--child->open_parents;
			}
		}
	}
	free(ended);
}

void jobs_end(controller_t *controller, uint32_t index)
{
	simulated_job_t *run = &controller->runs[index];

	nodes_release(controller, index);
	free(run->shares);
	run->shares = NULL;
	run->share_count = 0;
	run->time = controller->now;
	run->state = run->overran ? HT_TIMEOUT : controller->jobs[index].state;
	_tell_engine(controller, index);
	_release_children(controller, index);
}
