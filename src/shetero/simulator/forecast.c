/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/forecast.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/formats/hostlist.h"
#include "src/shetero/query/estimates.h"

/*
 * Each event costs time in proportion to the ready jobs that the engine holds.
 * So the more jobs there are, the fewer it is shown at once.
 */
#define QUEUE_BUDGET 1000000
#define LEAST_QUEUED 100
#define EXACT_JOBS 1000
#define LOWEST_PRIORITY 1

/* These do not hold up the jobs behind them, so they go last. */
static bool _is_stalled(const queued_job_t *job)
{
	static const char *const reasons[] = { "Assoc",	      "QOS",
					       "Max",	      "Licenses",
					       "Reservation", "Partition" };

	for (size_t i = 0; i < HT_COUNT(reasons); i++)
		if (ht_after_prefix(job->reason, reasons[i]))
			return true;
	return false;
}

static uint32_t _priority(const queued_job_t *job)
{
	return _is_stalled(job) ? LOWEST_PRIORITY
				: HT_MAX(job->priority, LOWEST_PRIORITY);
}

/* "free" follows the running jobs, so that each gets GPUs of its own. */
static void _read_grants(trace_t *trace, const queued_job_t *job,
			 const trace_needs_t *needs, ht_resources_t *free,
			 trace_live_t *live)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	hostlist_t names = { 0 };
	ht_error_t ignored;
	ht_grant_t *grants;

	hostlist_expand(&names, job->nodes, &ignored);
	grants = pool_alloc(&trace->pool, names.count + 1, sizeof(*grants));
	for (size_t i = 0; i < names.count; i++) {
		int node = ht_cluster_find_node(cluster, names.names[i]);
		ht_grant_t *grant = &grants[live->grant_count];

		if (node < 0)
			continue;
		/* Its real share of this node was less than an even one. */
		if (ht_grant(&cluster->partitions[needs->facts.partitions[0]]
				      .rules,
			     &job->request, ht_whole_job(&job->request),
			     &cluster->nodes[node], &free[node],
			     &grant->holds) != HT_LACKS_NOTHING)
			grant->holds = (ht_resources_t){
				{ [HT_CPUS] = HT_MAX(
					  HT_MIN(free[node].of[HT_CPUS],
						 job->request.cpus_per_task),
					  0) }
			};
		grant->node = node;
		ht_resources_subtract(&free[node], &grant->holds);
		live->grant_count++;
	}
	live->grants = live->grant_count ? grants : NULL;
	live->elapsed = job->elapsed;
	live->left = job_time_left(cluster, job);
	hostlist_free(&names);
}

static trace_job_t _describe(forecast_t *forecast, const queued_job_t *job,
			     ht_resources_t *free)
{
	trace_t *trace = &forecast->trace;
	const ht_cluster_t *cluster = &trace->site->cluster;
	bool pending = (job->state == HT_PENDING);
	job_spec_t spec = { .request = job->request,
			    .partition =
				    trace_partition(trace, 0, job->partitions),
			    .constraint = pending ? job->constraint : NULL,
			    .nodelist = pending ? job->nodelist : NULL,
			    .exclude = pending ? job->exclude : NULL };
	trace_live_t *live = pool_alloc(&trace->pool, 1, sizeof(*live));
	trace_job_t described = {
		.id = forecast->last_id + 1,
		.submit = forecast->queue->now,
		.work = fmin(job_work(cluster, job), TRACE_MAX_SECONDS),
		.kind = "job",
		.needs = trace_needs(trace, &spec),
		.live = live,
		.limit = (float) fmin(job->limit, TRACE_MAX_SECONDS),
		.state = HT_COMPLETED,
		.timing = TIMING_GUESS,
		.opted_out = job->hint.off
	};
	char user[16];

	snprintf(user, sizeof(user), "%u", job->uid);
	described.user = trace_user(trace, user);
	/* Without a hint, the engine guesses as it did for the note. */
	if (job->has_note ? (job->note.source > HT_SOURCE_LIMIT)
			  : (job->hint.estimate > 0))
		described.hint = (float) described.work;
	*live = (trace_live_t){ .priority = _priority(job),
				.not_before = job_not_before(job),
				.reason = job->note.reason };
	if (!pending)
		_read_grants(trace, job, described.needs, free, live);
	return described;
}

/* Gives false if it waits for a job that is left out. */
static bool _list_links(const forecast_t *forecast, uint32_t index,
			graph_edge_t *links, size_t *count)
{
	const workflows_t *queue = forecast->queue;
	const workflow_job_t *member = &queue->members[index];

	for (GRAPH_EACH_EDGE(&queue->graph.parents, index, link)) {
		const workflow_job_t *parent = &queue->members[link->task];

		if (member->any_of && (parent != member->waits_for))
			continue;
		if (!forecast->ids[link->task])
			return false;
		links[*count] = *link;
		links[*count].task = forecast->ids[link->task];
		links[(*count)++].whole_array = (parent->job->tasks > 1);
	}
	/*
	 * The parts of a throttled array that has been split follow each other.
	 */
	if (member->job->throttle && index &&
	    (member[-1].job->id == member->job->id) && forecast->ids[index - 1])
		links[(*count)++] =
			(graph_edge_t){ .task = forecast->ids[index - 1] +
						member[-1].job->tasks - 1,
					.type = HT_AFTER_START };
	return true;
}

static void _add_member(forecast_t *forecast, uint32_t index,
			ht_resources_t *idle)
{
	const workflow_job_t *member = &forecast->queue->members[index];
	const queued_job_t *job = member->job;
	graph_edge_t *links =
		ht_alloc(member->parent_count + 1, sizeof(*links));
	size_t count = 0;

	if (job_is_expected(member) && !job_is_held(job) &&
	    (job->state != HT_SUSPENDED) &&
	    (forecast->last_id < FORECAST_MAX_JOBS) &&
	    _list_links(forecast, index, links, &count)) {
		trace_job_t described = _describe(forecast, job, idle);

		if (((job->state == HT_PENDING) || described.live->grants) &&
		    trace_add_array(
			    &forecast->trace, described, links, count,
			    HT_MIN(job->tasks,
				   FORECAST_MAX_JOBS - forecast->last_id),
			    job->throttle))
			forecast->ids[index] = described.id;
		forecast->last_id = forecast->trace.job_count;
	}
	free(links);
}

static int _in_queue_order(const void *left, const void *right, void *context)
{
	const queued_job_t *jobs = context,
			   *a = &jobs[*(const uint32_t *) left],
			   *b = &jobs[*(const uint32_t *) right];

	if ((a->state == HT_PENDING) != (b->state == HT_PENDING))
		return (a->state == HT_PENDING) ? 1 : -1;
	return (_priority(a) != _priority(b))
		       ? HT_COMPARE(_priority(b), _priority(a))
		       : HT_COMPARE(a, b);
}

/* Running jobs, then the rest by priority, but each after its parents. */
static uint32_t *_sort_members(const workflows_t *queue)
{
	size_t count = queue->list.count;
	uint32_t *members = ht_alloc(count, sizeof(*members)),
		 *places = ht_alloc(count, sizeof(*places));
	graph_t renumbered = { 0 };

	for (uint32_t i = 0; i < count; i++)
		members[i] = i;
	qsort_r(members, count, sizeof(*members), _in_queue_order,
		queue->list.jobs);
	for (uint32_t i = 0; i < count; i++)
		places[members[i]] = i;
	for (uint32_t i = 0; i < count; i++) {
		graph_add_task(&renumbered);
		for (GRAPH_EACH_EDGE(&queue->graph.parents, members[i], link))
			graph_add_parent(
				&renumbered,
				(graph_edge_t){ .task = places[link->task] });
	}
	graph_finish(&renumbered);
	for (uint32_t i = 0; i < count; i++)
		places[i] = members[renumbered.order[i]];
	graph_free(&renumbered);
	free(members);
	return places;
}

void forecast_begin(forecast_t *forecast, const workflows_t *queue)
{
	const ht_cluster_t *cluster = &queue->site.cluster;
	ht_resources_t *idle = ht_alloc(cluster->node_count, sizeof(*idle));
	uint32_t *order = _sort_members(queue);

	*forecast = (forecast_t){ .queue = queue,
				  .policy = POLICY_STOCK,
				  .trace.site = &queue->site,
				  .ids = ht_alloc(queue->list.count,
						  sizeof(uint32_t)) };
	for (size_t i = 0; i < cluster->node_count; i++)
		idle[i] = ht_node_capacity(&cluster->nodes[i]);
	for (size_t i = 0; cluster->partition_count && (i < queue->list.count);
	     i++) {
		if (queue->list.jobs[i].has_note &&
		    (queue->site.settings.mode == HT_MODE_ON))
			forecast->policy = POLICY_HETERO;
		_add_member(forecast, order[i], idle);
	}
	free(idle);
	free(order);
}

void forecast_close(forecast_t *forecast)
{
	trace_finish(&forecast->trace);
	forecast->results =
		ht_alloc(forecast->trace.job_count, sizeof(*forecast->results));
}

void forecast_run(forecast_t *forecast)
{
	size_t jobs = HT_MAX(forecast->trace.job_count, 1);
	replay_t replay = { .trace = &forecast->trace,
			    .policy = forecast->policy,
			    .max_queued =
				    HT_MAX(QUEUE_BUDGET / jobs, LEAST_QUEUED),
			    .coarse = (jobs > EXACT_JOBS),
			    .learns_nothing = true,
			    .results = forecast->results };

	free(replay_run(&replay).users);
}

void forecast_free(forecast_t *forecast)
{
	trace_free(&forecast->trace);
	free(forecast->ids);
	free(forecast->results);
}

/* The results of a member's tasks; NULL unless all are in the forecast. */
static job_result_t *_results_of(const forecast_t *forecast,
				 const workflow_job_t *member)
{
	uint32_t id = forecast->ids[member - forecast->queue->members];

	return (id &&
		(id - 1 + member->job->tasks <= forecast->trace.job_count))
		       ? &forecast->results[id - 1]
		       : NULL;
}

static double _time_left(const forecast_t *forecast,
			 const queued_workflow_t *workflow)
{
	bool hidden_nodes = !forecast->queue->site.cluster.node_count;
	double end =
		hidden_nodes ? (forecast->queue->now + workflow->path_time) : 0;

	for (size_t i = 0; i < workflow->member_count; i++) {
		const workflow_job_t *member = workflow->members[i];
		const queued_job_t *job = member->job;
		const job_result_t *results = _results_of(forecast, member);
		double tail =
			job_tail_time(&forecast->queue->site.cluster, job);

		if (!job_is_expected(member) && !member->on_cycle)
			continue;
		if (member->on_cycle || !job_has_estimate(job) ||
		    job_is_held(job) || (job->state == HT_SUSPENDED) ||
		    (!results && !hidden_nodes))
			return NAN;
		for (uint32_t task = 0; results && (task < job->tasks); task++)
			end = (results[task].end > 0)
				      ? fmax(end, results[task].end + tail)
				      : INFINITY;
	}
	return (workflow->path_length && isfinite(end))
		       ? (end - forecast->queue->now)
		       : NAN;
}

void forecast_workflows(workflows_t *queue)
{
	forecast_t forecast;
	bool asked = false;

	forecast_begin(&forecast, queue);
	forecast_close(&forecast);
	for (size_t i = 0; i < queue->list.count; i++) {
		const workflow_job_t *member = &queue->members[i];
		job_result_t *results = _results_of(&forecast, member);
		uint32_t tasks = member->workflow->asked_for
					 ? member->job->tasks
					 : !!member->class_ends;

		for (uint32_t task = 0; results && (task < tasks); task++)
			asked = results[task].awaited = true;
		if (results)
			results->class_ends = member->class_ends;
	}
	if (asked)
		forecast_run(&forecast);
	for (size_t i = 0; i < queue->workflow_count; i++)
		if (queue->workflows[i].asked_for)
			queue->workflows[i].left =
				_time_left(&forecast, &queue->workflows[i]);
	forecast_free(&forecast);
}
