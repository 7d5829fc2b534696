/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each workflow's critical path, and the time that it still needs. */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/query/workflows.h"

enum {
	CPU_POOL,
	GPU_POOL,
	POOLS
};

/* One job's claim on a pool, with the time that must pass on either side. */
typedef struct {
	double before;
	double after;
	double work;
} load_t;

static const char *_gpu(const queued_job_t *job)
{
	return *job->gpu ? job->gpu : NULL;
}

/* All classes if its partitions are not shown. */
static ht_class_set_t _offered(const ht_cluster_t *cluster,
			       const queued_job_t *job)
{
	ht_class_set_t offered = 0;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (ht_list_has(job->partitions, ',',
				cluster->partitions[i].name))
			offered |= cluster->partitions[i].classes;
	return offered ? offered : ~offered;
}

double workflows_factor(const workflows_t *queue, const queued_job_t *job,
			int class)
{
	const ht_cluster_t *cluster = &queue->site.cluster;

	return (_offered(cluster, job) & HT_CLASS_BIT(class))
		       ? ht_class_factor(&cluster->classes[class], _gpu(job))
		       : 0;
}

/* That of the node that it runs on, else the best that it can get. */
static double _factor(const workflows_t *queue, const queued_job_t *job)
{
	const ht_cluster_t *cluster = &queue->site.cluster;
	int node = ht_cluster_find_node(
		cluster, *job->note.node ? job->note.node : job->nodes);
	double best = 0;

	for (int c = 0; c < cluster->class_count; c++)
		if ((job->state == HT_PENDING) || (node < 0) ||
		    (cluster->nodes[node].class_index == c))
			best = fmax(best, workflows_factor(queue, job, c));
	return (best > 0) ? best : 1;
}

/* One task's seconds from now on; NaN if nothing is known of it. */
static double _time_left(const workflows_t *queue, const queued_job_t *job)
{
	const ht_note_t *note = &job->note;
	bool running = (job->state != HT_PENDING);
	double time = (job->limit > 0) ? job->limit : NAN;

	if (job->has_note && (note->source != HT_SOURCE_NONE))
		time = (running && (note->run_time > 0))
			       ? note->run_time
			       : (note->work / _factor(queue, job));
	/* As in the plugin, a job past its estimate needs half as long again.
	 */
	if (running && !isnan(time))
		time = (time > job->elapsed) ? (time - job->elapsed)
					     : (job->elapsed / 2);
	return ((job->limit > 0) && (time > job->limit - job->elapsed))
		       ? fmax(0, job->limit - job->elapsed)
		       : time;
}

/* The wait that the plugin or the job's begin time already imply. */
static double _known_delay(const workflows_t *queue,
			   const workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	const ht_note_t *note = &job->note;

	if (job->state != HT_PENDING)
		return 0;
	if (!strcmp(job->reason, "BeginTime"))
		return fmax(0, job->start - queue->now);
	if (!note->class_count || *job->dependency || isnan(member->duration))
		return 0;
	return fmax(0, note->at + note->classes[0].finish - queue->now -
			       member->duration);
}

static double _earliest_through(const need_t *need)
{
	const workflow_job_t *parent = need->parent;

	if (need->type != HT_AFTER_START)
		return parent->start + parent->duration;
	return parent->start + fmax(0, need->delay - parent->job->elapsed);
}

static bool _is_expected(const workflow_job_t *member)
{
	return job_is_live(member) && !member->dead && !member->retry &&
	       !member->on_cycle;
}

/* Its parents have been settled. */
static void _settle(const workflows_t *queue, workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	size_t dead = 0, retries = 0,
	       fatal = member->any_of ? (member->need_count + member->unseen)
				      : 1;
	double start = 0, waves = 1;

	for (size_t i = 0; i < member->need_count; i++) {
		const need_t *need = &member->needs[i];
		double through = _earliest_through(need);

		member->on_cycle |= need->parent->on_cycle;
		if (need->parent->dead) {
			dead++;
		} else if (need->parent->retry ||
			   (need->type == HT_AFTER_NOT_OK)) {
			retries++;
		} else if (!member->waits_for ||
			   (member->any_of == (through < start))) {
			member->waits_for = need->parent;
			start = through;
		}
	}
	member->dead = (job->state == HT_PENDING) &&
		       (member->doomed || (dead && (dead >= fatal)) ||
			(*job->dependency &&
			 ((job->note.decision == HT_DECISION_DEAD) ||
			  !strcmp(job->reason, "DependencyNeverSatisfied"))));
	member->retry = retries && (retries + dead >= fatal);
	if (job->throttle)
		waves = ceil((double) job->tasks / job->throttle);
	member->duration = _time_left(queue, job);
	member->start = fmax(start, _known_delay(queue, member));
	member->duration =
		isnan(member->duration) ? 0 : (waves * member->duration);
}

/* Parents first, by a depth-first walk. An edge back marks a cycle. */
static void _sort(const workflows_t *queue, workflow_job_t **sorted)
{
	size_t total = queue->list.count, count = 0, depth = 0;
	size_t *stack = ht_alloc(total, sizeof(*stack));
	struct {
		size_t next_need;
		bool entered;
		bool left;
	} *visits = ht_alloc(total, sizeof(*visits));

	for (size_t root = 0; root < total; root++) {
		if (!visits[root].entered)
			stack[depth++] = root;
		while (depth) {
			size_t at = stack[depth - 1], parent;
			workflow_job_t *member = &queue->members[at];

			visits[at].entered = true;
			if (visits[at].next_need == member->need_count) {
				visits[at].left = true;
				sorted[count++] = member;
				depth--;
				continue;
			}
			parent = member->needs[visits[at].next_need++].parent -
				 queue->members;
			if (!visits[parent].entered)
				stack[depth++] = parent;
			else if (!visits[parent].left)
				member->on_cycle = true;
		}
	}
	free(visits);
	free(stack);
}

static void _pass_tail_up(const workflow_job_t *member)
{
	for (size_t i = 0; i < member->need_count; i++) {
		workflow_job_t *parent = member->needs[i].parent;
		double through = _earliest_through(&member->needs[i]);

		if (!member->any_of || (parent == member->waits_for))
			parent->tail =
				fmax(parent->tail,
				     through + member->duration + member->tail -
					     parent->start - parent->duration);
	}
}

static void _find_path(queued_workflow_t *workflow)
{
	workflow_job_t *last = NULL;

	for (size_t i = 0; i < workflow->member_count; i++) {
		workflow_job_t *member = workflow->members[i];

		if (_is_expected(member) &&
		    (member->start + member->duration >= workflow->path_time)) {
			workflow->path_time = member->start + member->duration;
			last = member;
		}
	}
	for (workflow_job_t *member = last;
	     member && (member->workflow == workflow);
	     member = member->waits_for)
		workflow->path_length++;
	workflow->path =
		ht_alloc(workflow->path_length, sizeof(*workflow->path));
	for (size_t at = workflow->path_length; last && at;
	     last = last->waits_for) {
		workflow->path[--at] = last;
		last->critical = true;
	}
}

/* The sum of the factors of the CPUs or GPUs in the workflow's partitions. */
static double _pool_speed(const ht_cluster_t *cluster, const bool *named,
			  int pool)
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
		if (pool == CPU_POOL)
			speed += node->cpus * node->traits.perf;
		for (size_t g = 0; (pool == GPU_POOL) && (g < node->gpu_types);
		     g++)
			speed += node->gpus[g].count * node->gpus[g].factor;
	}
	return speed;
}

static int _latest_first(const void *left, const void *right)
{
	return HT_COMPARE(((const load_t *) right)->before,
			  ((const load_t *) left)->before);
}

/*
 * The jobs that cannot start before some time need that time, then their work
 * at the pool's speed, then the shortest chain after any of them. This sees a
 * wide stage in the middle of a long chain, which the path and the sum do not.
 */
static double _squeeze(load_t *loads, size_t count, double speed)
{
	double longest = 0, work = 0, after = INFINITY;

	qsort(loads, count, sizeof(*loads), _latest_first);
	for (size_t i = 0; i < count; i++) {
		work += loads[i].work;
		after = fmin(after, loads[i].after);
		longest =
			fmax(longest, loads[i].before + (work / speed) + after);
	}
	return longest;
}

/* Keeps the jobs with more than the given chain after them. */
static size_t _keep_from(load_t *loads, size_t count, double after)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (loads[i].after > after)
			loads[kept++] = loads[i];
	return kept;
}

static void _weigh_loads(queued_workflow_t *workflow, load_t *loads,
			 size_t count, double speed)
{
	/* Each round drops the jobs nearest the end; the rounds are bounded. */
	const double least_step = workflow->path_time / 64;
	double work = 0;

	for (size_t i = 0; i < count; i++)
		work += loads[i].work;
	workflow->work_time = fmax(workflow->work_time, work / speed);
	while (count) {
		double after = INFINITY;

		workflow->left =
			fmax(workflow->left, _squeeze(loads, count, speed));
		for (size_t i = 0; i < count; i++)
			after = fmin(after, loads[i].after);
		count = _keep_from(loads, count, after + least_step);
	}
}

static void _weigh_pool(const workflows_t *queue, queued_workflow_t *workflow,
			int pool)
{
	const ht_cluster_t *cluster = &queue->site.cluster;
	load_t *loads = ht_alloc(workflow->member_count, sizeof(*loads));
	bool *named = ht_alloc(cluster->partition_count, sizeof(*named));
	size_t count = 0, tasks = 0;
	double speed;

	for (size_t i = 0; i < workflow->member_count; i++) {
		const workflow_job_t *member = workflow->members[i];
		const queued_job_t *job = member->job;
		double units = _gpu(job) ? job->gpus : job->cpus;

		if (!_is_expected(member) || (!_gpu(job) != (pool == CPU_POOL)))
			continue;
		for (size_t p = 0; p < cluster->partition_count; p++)
			named[p] |= ht_list_has(job->partitions, ',',
						cluster->partitions[p].name);
		tasks += job->tasks;
		loads[count++] = (load_t){ member->start, member->tail,
					   fmax(0, _time_left(queue, job)) *
						   _factor(queue, job) * units *
						   job->tasks };
	}
	if ((tasks > 1) && ((speed = _pool_speed(cluster, named, pool)) > 0))
		_weigh_loads(workflow, loads, count, speed);
	free(named);
	free(loads);
}

static void _predict_flow(const workflows_t *queue, queued_workflow_t *workflow)
{
	_find_path(workflow);
	workflow->left = workflow->path_length ? workflow->path_time : NAN;
	for (int pool = 0; pool < POOLS; pool++)
		_weigh_pool(queue, workflow, pool);
	for (size_t i = 0; i < workflow->member_count; i++) {
		const workflow_job_t *member = workflow->members[i];

		if (member->on_cycle ||
		    (_is_expected(member) &&
		     (job_is_held(member->job) ||
		      isnan(_time_left(queue, member->job)))))
			workflow->left = NAN;
	}
}

void workflows_predict(workflows_t *queue)
{
	workflow_job_t **sorted = ht_alloc(queue->list.count, sizeof(*sorted));
	size_t count = queue->list.count;

	_sort(queue, sorted);
	for (size_t i = 0; i < count; i++)
		if (job_is_live(sorted[i]))
			_settle(queue, sorted[i]);
	for (size_t i = count; i--;)
		if (_is_expected(sorted[i]))
			_pass_tail_up(sorted[i]);
	for (size_t i = 0; i < queue->workflow_count; i++)
		_predict_flow(queue, &queue->workflows[i]);
	free(sorted);
}
