/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/query/critical_path.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/query/estimates.h"

static double _earliest_through(const workflow_job_t *parent,
				const graph_edge_t *link)
{
	if (link->type != HT_AFTER_START)
		return parent->start + parent->duration;
	return parent->start + fmax(0, link->label - parent->job->elapsed);
}

static bool _is_dead_to_slurm(const queued_job_t *job)
{
	return *job->dependency &&
	       ((job->note.decision == HT_DECISION_DEAD) ||
		!strcmp(job->reason, "DependencyNeverSatisfied"));
}

/* A parent that has not been "settled" closes a cycle. */
static void _settle(workflows_t *queue, uint32_t index, const bool *settled)
{
	workflow_job_t *member = &queue->members[index];
	const queued_job_t *job = member->job;
	size_t dead = 0, retries = 0,
	       fatal = member->any_of ? (member->parent_count + member->unseen)
				      : 1;
	double start = 0,
	       waves = job->throttle ? ceil((double) job->tasks / job->throttle)
				     : 1;

	for (GRAPH_EACH_EDGE(&queue->graph.parents, index, link)) {
		workflow_job_t *parent = &queue->members[link->task];
		double through = _earliest_through(parent, link);

		member->on_cycle |= parent->on_cycle || !settled[link->task];
		if (parent->dead) {
			member->dead_parent =
				dead++ ? member->dead_parent : parent;
		} else if (parent->retry || (link->type == HT_AFTER_NOT_OK)) {
			retries++;
		} else if (!member->waits_for ||
			   (member->any_of == (through < start))) {
			member->waits_for = parent;
			start = through;
		}
	}
	member->dead = (job->state == HT_PENDING) &&
		       (member->doomed || (dead && (dead >= fatal)) ||
			_is_dead_to_slurm(job));
	member->retry = retries && (retries + dead >= fatal);
	member->start = fmax(start, job_not_before(job) - queue->now);
	member->tail = job_tail_time(&queue->site.cluster, job);
	if (job_has_estimate(job))
		member->duration =
			waves * job_time_left(&queue->site.cluster, job);
}

static void _pass_tail_up(workflows_t *queue, uint32_t index)
{
	const workflow_job_t *member = &queue->members[index];

	for (GRAPH_EACH_EDGE(&queue->graph.parents, index, link)) {
		workflow_job_t *parent = &queue->members[link->task];
		double end = _earliest_through(parent, link) +
			     member->duration + member->tail;

		if (parent->job->array_id && (parent->job->tasks == 1) &&
		    (parent->rank <= member->rank))
			parent->rank = member->rank + parent->duration;
		if (!member->any_of || (parent == member->waits_for))
			parent->tail =
				fmax(parent->tail,
				     end - parent->start - parent->duration);
	}
}

static void _find_path(const ht_cluster_t *cluster, queued_workflow_t *workflow)
{
	workflow_job_t *last = NULL;

	for (size_t i = 0; i < workflow->member_count; i++) {
		workflow_job_t *member = workflow->members[i];
		double end = member->start + member->duration +
			     job_tail_time(cluster, member->job);

		if (job_is_expected(member) && (end >= workflow->path_time)) {
			workflow->path_time = end;
			last = member;
		}
	}
	for (workflow_job_t *member = last;
	     member && (member->workflow == workflow);
	     member = member->waits_for)
		workflow->path_length++;
	workflow->path =
		ht_alloc(workflow->path_length, sizeof(workflow_job_t *));
	for (size_t at = workflow->path_length; last && at;
	     last = last->waits_for) {
		workflow->path[--at] = last;
		last->critical = true;
	}
}

/* The sum of the factors of the CPUs or GPUs in the named partitions. */
static double _pool_speed(const ht_cluster_t *cluster, const bool *named,
			  bool gpus)
{
	double speed = 0;

	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];
		size_t p = 0;

		while ((p < cluster->partition_count) &&
		       !(named[p] && cluster->partitions[p].has_node[i]))
			p++;
		if (p == cluster->partition_count)
			continue;
		if (!gpus)
			speed += node->cpus * node->traits.perf;
		for (size_t g = 0; gpus && (g < node->gpu_types); g++)
			speed += node->gpus[g].count * node->gpus[g].factor;
	}
	return speed;
}

/* Its work on CPUs or on GPUs, spread over all those of its partitions. */
static double _work_time(const ht_cluster_t *cluster,
			 const queued_workflow_t *workflow, bool gpus)
{
	bool *named = ht_alloc(cluster->partition_count, sizeof(*named));
	double work = 0, tasks = 0, speed;

	for (size_t i = 0; i < workflow->member_count; i++) {
		const queued_job_t *job = workflow->members[i]->job;
		double units = gpus ? ht_request_gpus(&job->request)
				    : ht_request_cpus(&job->request);

		if (!job_is_expected(workflow->members[i]) ||
		    (!job->request.gpus == gpus))
			continue;
		for (size_t p = 0; p < cluster->partition_count; p++)
			named[p] |= ht_list_has(job->partitions, ',',
						cluster->partitions[p].name);
		tasks += job->tasks;
		if (job_has_estimate(job))
			work += job_time_left(cluster, job) *
				job_factor(cluster, job) * units * job->tasks *
				((job->state == HT_PENDING) ? 1
							    : job->node_count);
	}
	speed = (tasks > 1) ? _pool_speed(cluster, named, gpus) : 0;
	free(named);
	return (speed > 0) ? (work / speed) : 0;
}

void critical_paths_find(workflows_t *queue)
{
	const ht_cluster_t *cluster = &queue->site.cluster;
	const uint32_t *order = queue->graph.order;
	size_t count = queue->list.count;
	bool *settled = ht_alloc(count, sizeof(*settled));

	for (size_t i = 0; i < count; i++) {
		queue->members[i].rank = queue->list.jobs[i].note.rank;
		if (job_is_live(&queue->members[order[i]]))
			_settle(queue, order[i], settled);
		settled[order[i]] = true;
	}
	for (size_t i = count; i--;)
		if (job_is_expected(&queue->members[order[i]]))
			_pass_tail_up(queue, order[i]);
	for (size_t i = 0; i < queue->workflow_count; i++) {
		queued_workflow_t *workflow = &queue->workflows[i];

		_find_path(cluster, workflow);
		workflow->work_time = fmax(_work_time(cluster, workflow, false),
					   _work_time(cluster, workflow, true));
		workflow->left = NAN;
	}
	free(settled);
}
