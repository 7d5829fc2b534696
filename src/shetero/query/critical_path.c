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

double outlook_factor(const outlook_t *outlook, const queued_job_t *job,
		      int class)
{
	const ht_cluster_t *cluster = &outlook->site.cluster;

	return (_offered(cluster, job) & HT_CLASS_BIT(class))
		       ? ht_class_factor(&cluster->classes[class], _gpu(job))
		       : 0;
}

/* That of the node that it runs on, else the best that it can get. */
static double _factor(const outlook_t *outlook, const queued_job_t *job)
{
	const ht_cluster_t *cluster = &outlook->site.cluster;
	int node = ht_cluster_find_node(
		cluster, *job->note.node ? job->note.node : job->nodes);
	double best = 0;

	for (int c = 0; c < cluster->class_count; c++)
		if ((job->state == HT_PENDING) || (node < 0) ||
		    (cluster->nodes[node].class_index == c))
			best = fmax(best, outlook_factor(outlook, job, c));
	return (best > 0) ? best : 1;
}

/* One task's seconds from now on; NaN if nothing is known of it. */
static double _time_left(const outlook_t *outlook, const queued_job_t *job)
{
	const ht_note_t *note = &job->note;
	bool running = (job->state != HT_PENDING);
	double time = (job->limit > 0) ? job->limit : NAN;

	if (job->has_note && (note->source != HT_SOURCE_NONE))
		time = (running && (note->run_time > 0))
			       ? note->run_time
			       : (note->work / _factor(outlook, job));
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
static double _known_delay(const outlook_t *outlook, const step_t *step)
{
	const queued_job_t *job = step->job;
	const ht_note_t *note = &job->note;

	if (job->state != HT_PENDING)
		return 0;
	if (!strcmp(job->reason, "BeginTime"))
		return fmax(0, job->start - outlook->now);
	if (!note->class_count || *job->dependency || isnan(step->duration))
		return 0;
	return fmax(0, note->at + note->classes[0].finish - outlook->now -
			       step->duration);
}

static double _earliest_through(const need_t *need)
{
	const step_t *parent = need->parent;

	if (need->type != HT_AFTER_START)
		return parent->start + parent->duration;
	return parent->start + fmax(0, need->delay - parent->job->elapsed);
}

static bool _is_expected(const step_t *step)
{
	return step_is_live(step) && !step->dead && !step->retry &&
	       !step->on_cycle;
}

/* Its parents have been settled. */
static void _settle(const outlook_t *outlook, step_t *step)
{
	const queued_job_t *job = step->job;
	size_t dead = 0, retries = 0,
	       fatal = step->any_of ? (step->need_count + step->unseen) : 1;
	double start = 0, waves = 1;

	for (size_t i = 0; i < step->need_count; i++) {
		const need_t *need = &step->needs[i];
		double through = _earliest_through(need);

		step->on_cycle |= need->parent->on_cycle;
		if (need->parent->dead) {
			dead++;
		} else if (need->parent->retry ||
			   (need->type == HT_AFTER_NOT_OK)) {
			retries++;
		} else if (!step->waits_for ||
			   (step->any_of == (through < start))) {
			step->waits_for = need->parent;
			start = through;
		}
	}
	step->dead = (job->state == HT_PENDING) &&
		     (step->doomed || (dead && (dead >= fatal)) ||
		      (*job->dependency &&
		       ((job->note.decision == HT_DECISION_DEAD) ||
			!strcmp(job->reason, "DependencyNeverSatisfied"))));
	step->retry = retries && (retries + dead >= fatal);
	if (job->throttle)
		waves = ceil((double) job->tasks / job->throttle);
	step->duration = _time_left(outlook, job);
	step->start = fmax(start, _known_delay(outlook, step));
	step->duration = isnan(step->duration) ? 0 : (waves * step->duration);
}

/* Parents first, by a depth-first walk. An edge back marks a cycle. */
static void _sort(const outlook_t *outlook, step_t **sorted)
{
	size_t total = outlook->list.count, count = 0, depth = 0;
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
			step_t *step = &outlook->steps[at];

			visits[at].entered = true;
			if (visits[at].next_need == step->need_count) {
				visits[at].left = true;
				sorted[count++] = step;
				depth--;
				continue;
			}
			parent = step->needs[visits[at].next_need++].parent -
				 outlook->steps;
			if (!visits[parent].entered)
				stack[depth++] = parent;
			else if (!visits[parent].left)
				step->on_cycle = true;
		}
	}
	free(visits);
	free(stack);
}

static void _pass_tail_up(const step_t *step)
{
	for (size_t i = 0; i < step->need_count; i++) {
		step_t *parent = step->needs[i].parent;
		double through = _earliest_through(&step->needs[i]);

		if (!step->any_of || (parent == step->waits_for))
			parent->tail =
				fmax(parent->tail,
				     through + step->duration + step->tail -
					     parent->start - parent->duration);
	}
}

static void _find_path(flow_t *flow)
{
	step_t *last = NULL;

	for (size_t i = 0; i < flow->step_count; i++) {
		step_t *step = flow->steps[i];

		if (_is_expected(step) &&
		    (step->start + step->duration >= flow->path_time)) {
			flow->path_time = step->start + step->duration;
			last = step;
		}
	}
	for (step_t *step = last; step && (step->flow == flow);
	     step = step->waits_for)
		flow->path_length++;
	flow->path = ht_alloc(flow->path_length, sizeof(*flow->path));
	for (size_t at = flow->path_length; last && at;
	     last = last->waits_for) {
		flow->path[--at] = last;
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

static void _weigh_loads(flow_t *flow, load_t *loads, size_t count,
			 double speed)
{
	/* Each round drops the jobs nearest the end; the rounds are bounded. */
	const double least_step = flow->path_time / 64;
	double work = 0;

	for (size_t i = 0; i < count; i++)
		work += loads[i].work;
	flow->work_time = fmax(flow->work_time, work / speed);
	while (count) {
		double after = INFINITY;

		flow->left = fmax(flow->left, _squeeze(loads, count, speed));
		for (size_t i = 0; i < count; i++)
			after = fmin(after, loads[i].after);
		count = _keep_from(loads, count, after + least_step);
	}
}

static void _weigh_pool(const outlook_t *outlook, flow_t *flow, int pool)
{
	const ht_cluster_t *cluster = &outlook->site.cluster;
	load_t *loads = ht_alloc(flow->step_count, sizeof(*loads));
	bool *named = ht_alloc(cluster->partition_count, sizeof(*named));
	size_t count = 0, tasks = 0;
	double speed;

	for (size_t i = 0; i < flow->step_count; i++) {
		const step_t *step = flow->steps[i];
		const queued_job_t *job = step->job;
		double units = _gpu(job) ? job->gpus : job->cpus;

		if (!_is_expected(step) || (!_gpu(job) != (pool == CPU_POOL)))
			continue;
		for (size_t p = 0; p < cluster->partition_count; p++)
			named[p] |= ht_list_has(job->partitions, ',',
						cluster->partitions[p].name);
		tasks += job->tasks;
		loads[count++] = (load_t){ step->start, step->tail,
					   fmax(0, _time_left(outlook, job)) *
						   _factor(outlook, job) *
						   units * job->tasks };
	}
	if ((tasks > 1) && ((speed = _pool_speed(cluster, named, pool)) > 0))
		_weigh_loads(flow, loads, count, speed);
	free(named);
	free(loads);
}

static void _predict_flow(const outlook_t *outlook, flow_t *flow)
{
	_find_path(flow);
	flow->left = flow->path_length ? flow->path_time : NAN;
	for (int pool = 0; pool < POOLS; pool++)
		_weigh_pool(outlook, flow, pool);
	for (size_t i = 0; i < flow->step_count; i++) {
		const step_t *step = flow->steps[i];

		if (step->on_cycle || (_is_expected(step) &&
				       (job_is_held(step->job) ||
					isnan(_time_left(outlook, step->job)))))
			flow->left = NAN;
	}
}

void outlook_predict(outlook_t *outlook)
{
	step_t **sorted = ht_alloc(outlook->list.count, sizeof(*sorted));
	size_t count = outlook->list.count;

	_sort(outlook, sorted);
	for (size_t i = 0; i < count; i++)
		if (step_is_live(sorted[i]))
			_settle(outlook, sorted[i]);
	for (size_t i = count; i--;)
		if (_is_expected(sorted[i]))
			_pass_tail_up(sorted[i]);
	for (size_t i = 0; i < outlook->flow_count; i++)
		_predict_flow(outlook, &outlook->flows[i]);
	free(sorted);
}
