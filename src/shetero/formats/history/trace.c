/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/history/trace.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"

static void _remark(trace_t *trace, trace_remark_t remark)
{
	for (size_t i = 0; i < trace->remark_count; i++) {
		if (!strcmp(trace->remarks[i].reason, remark.reason)) {
			trace->remarks[i].rows++;
			return;
		}
	}
	HT_PUSH(trace->remarks, trace->remark_count, remark);
}

void trace_skip(trace_t *trace, unsigned line, const char *reason)
{
	_remark(trace, (trace_remark_t){ reason, true, 1, line });
	trace->adjustment_count = 0;
}

void trace_adjust(trace_t *trace, unsigned line, const char *reason)
{
	if (trace->adjustment_count < TRACE_MAX_ADJUSTMENTS)
		trace->adjustments[trace->adjustment_count++] =
			(trace_remark_t){ reason, false, 1, line };
}

static void _count_adjustments(trace_t *trace)
{
	for (size_t i = 0; i < trace->adjustment_count; i++)
		_remark(trace, trace->adjustments[i]);
	trace->adjustment_count = 0;
}

uint32_t trace_user(trace_t *trace, const char *name)
{
	uint32_t *number = ht_map_get(&trace->user_numbers, HT_TEXT_KEY(name));

	if (!number) {
		number = ht_alloc(1, sizeof(*number));
		*number = trace->user_count;
		ht_map_put(&trace->user_numbers, HT_TEXT_KEY(name), number);
		HT_PUSH(trace->users, trace->user_count, ht_strdup(name));
	}
	return *number;
}

const char *trace_text(trace_t *trace, const char *text)
{
	char *copy = text ? ht_map_get(&trace->texts, HT_TEXT_KEY(text)) : NULL;

	if (text && !copy) {
		copy = ht_strdup(text);
		ht_map_put(&trace->texts, HT_TEXT_KEY(text), copy);
	}
	return copy;
}

const char *trace_partition(trace_t *trace, unsigned line, const char *names)
{
	const ht_cluster_t *cluster = &trace->site->cluster;

	if (!names || !*names)
		return NULL;
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (ht_list_has(names, ',', cluster->partitions[i].name))
			return names;
	trace_adjust(
		trace, line,
		"the partition is not in slurm.conf, so the default one is "
		"used");
	return NULL;
}

const trace_needs_t *trace_needs(trace_t *trace, const job_spec_t *spec)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	trace_needs_t key, *needs;
	ht_facts_t *facts = &key.facts;

	/* The padding is part of the key. */
	memset(&key, 0, sizeof(key));
	key.request = spec->request;
	facts->reach = job_spec_reach(spec, cluster, &trace->reaches);
	for (size_t i = 0; (i < cluster->partition_count) &&
			   (facts->partition_count < HT_MAX_JOB_PARTITIONS);
	     i++) {
		if (!job_spec_names(spec, cluster, i))
			continue;
		facts->partitions[facts->partition_count++] = i;
		facts->level =
			HT_MAX(facts->level, cluster->partitions[i].tier);
	}
	if (!(needs = ht_map_get(&trace->needs, HT_KEY(key)))) {
		job_spec_t untimed = *spec;

		untimed.minutes = 0;
		needs = pool_copy(&trace->pool, &key, 1, sizeof(key));
		needs->can_run =
			job_spec_check(&untimed, cluster, facts->reach, NULL);
		ht_map_put(&trace->needs, HT_KEY(key), needs);
	}
	return needs;
}

static bool _has_default_memory(const job_spec_t *spec,
				const ht_cluster_t *cluster)
{
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (job_spec_names(spec, cluster, i))
			return cluster->partitions[i].rules.default_memory_mb;
	return false;
}

/* A history without memory does not mean that each job had a whole node's. */
static void _set_recorded_memory(const site_t *site, job_spec_t *spec,
				 double megabytes, ht_per_t per)
{
	const char *counted = site_value(site, "SelectTypeParameters");
	ht_request_t *request = &spec->request;

	request->memory_mb = (counted && strcasestr(counted, "memory"))
				     ? (uint64_t) fmin(megabytes, UINT32_MAX)
				     : 0;
	if (request->memory_mb)
		request->memory_per = per;
	else
		request->memory_per = _has_default_memory(spec, &site->cluster)
					      ? HT_UNSTATED
					      : HT_PER_CPU;
}

const trace_needs_t *trace_recorded_needs(trace_t *trace, unsigned line,
					  job_spec_t spec,
					  trace_totals_t totals)
{
	ht_request_t *request = &spec.request;
	uint32_t nodes = HT_MAX(totals.nodes, 1), cpus = HT_MAX(totals.cpus, 1),
		 cpus_each = (cpus + nodes - 1) / nodes;
	const trace_needs_t *needs;

	request->gpus = (totals.gpus + nodes - 1) / nodes;
	request->gpus_per = totals.gpus ? HT_PER_NODE : HT_UNSTATED;
	if (totals.nodes || totals.gpus) {
		request->nodes = request->max_nodes = nodes;
		request->cpus_per_task = HT_MIN(cpus_each, HT_MAX_TASK_CPUS);
		_set_recorded_memory(trace->site, &spec,
				     totals.memory_mb / nodes, HT_PER_NODE);
		needs = trace_needs(trace, &spec);
		if (needs->can_run || (nodes < 2) || totals.gpus)
			return needs;
		trace_adjust(
			trace, line,
			"the job's CPUs do not fit in equal parts, so they "
			"may be on any nodes");
	}
	*request = (ht_request_t){ .tasks = cpus,
				   .exclusive = request->exclusive };
	_set_recorded_memory(trace->site, &spec,
			     totals.nodes ? 0 : (totals.memory_mb / cpus),
			     HT_PER_CPU);
	return trace_needs(trace, &spec);
}

void trace_set_run(trace_t *trace, trace_job_t *job, double seconds,
		   double factor)
{
	job->timing = (job->state == HT_TIMEOUT) ? TIMING_FIXED : TIMING_WORK;
	job->work =
		(job->timing == TIMING_FIXED) ? seconds : (seconds * factor);
	if ((job->limit <= 0) || (seconds <= job->limit))
		return;
	job->limit = nextafterf((float) seconds, INFINITY);
	if (job->state != HT_TIMEOUT)
		trace_adjust(trace, job->line,
			     "the job outran its time limit, so the limit is "
			     "raised");
}

static void _add_link(trace_t *trace, graph_edge_t link)
{
	HT_PUSH(trace->links, trace->link_count, link);
	trace->jobs[trace->job_count - 1].link_count++;
}

bool trace_add(trace_t *trace, trace_job_t job, const graph_edge_t *links,
	       size_t link_count)
{
	const char *reason = NULL;

	if (trace->job_count == TRACE_MAX_JOBS)
		reason = "past the limit of 20 million jobs";
	else if (trace->link_count + link_count > TRACE_MAX_LINKS)
		reason = "past the limit of 100 million dependencies";
	else if (!(fabs(job.submit) <= TRACE_MAX_SECONDS) || !(job.work >= 0) ||
		 (job.work > TRACE_MAX_SECONDS) ||
		 !(job.limit <= TRACE_MAX_SECONDS))
		reason = "a time is out of range";
	else if (!job.needs->can_run && !(job.live && job.live->grants))
		reason = "its partition has too few nodes, CPUs or GPUs, or "
			 "too little memory";
	if (reason) {
		trace_skip(trace, job.line, reason);
		return false;
	}
	_count_adjustments(trace);
	job.first_link = trace->link_count;
	job.link_count = 0;
	HT_PUSH(trace->jobs, trace->job_count, job);
	for (size_t i = 0; i < link_count; i++)
		_add_link(trace, links[i]);
	return true;
}

/* A throttle becomes chains, in which a task follows the one so many before. */
bool trace_add_array(trace_t *trace, trace_job_t job, const graph_edge_t *links,
		     size_t link_count, uint32_t tasks, uint32_t throttle)
{
	for (uint32_t i = 0; i < tasks; i++, job.id++) {
		bool follows = throttle && (i >= throttle);

		job.array_place = (tasks > 1) ? (i + 1) : 0;
		if (!trace_add(trace, job, links, follows ? 0 : link_count))
			return false;
		if (follows)
			_add_link(trace,
				  (graph_edge_t){ .task = job.id - throttle,
						  .type = HT_AFTER_ANY });
	}
	return true;
}

static int _by_submission(const void *left, const void *right)
{
	const trace_job_t *a = left, *b = right;

	if (a->submit != b->submit)
		return HT_COMPARE(a->submit, b->submit);
	return (a->id != b->id) ? HT_COMPARE(a->id, b->id)
				: HT_COMPARE(a->line, b->line);
}

/* Ids may come round again, so a link is to the latest job that has the id. */
static void _resolve_links(trace_t *trace, const trace_job_t *job,
			   const ht_map_t *by_id)
{
	bool lost = false;

	graph_add_task(&trace->graph);
	for (uint32_t i = 0; i < job->link_count; i++) {
		graph_edge_t link = trace->links[job->first_link + i];
		const trace_job_t *parent =
			ht_map_get(by_id, HT_KEY(link.task));

		lost |= !parent;
		link.task = parent ? (parent - trace->jobs) : 0;
		if (parent)
			graph_add_parent(&trace->graph, link);
	}
	if (lost)
		trace_adjust(trace, job->line,
			     "a parent is not among the earlier jobs, so that "
			     "dependency is left out");
	_count_adjustments(trace);
}

/*
 * A requeued job is replayed once, with the work and the time of all its legs.
 */
static void _add_leg(trace_t *trace, trace_job_t *job, const trace_job_t *leg)
{
	job->work += leg->work;
	if (job->record)
		job->record->seconds = NAN;
	job->limit = (leg->limit > 0) && (job->limit > 0)
			     ? (job->limit + leg->limit)
			     : 0;
	job->state = leg->state;
	job->timing = (job->timing == leg->timing) ? job->timing : TIMING_GUESS;
	trace_adjust(trace, leg->line,
		     "the job was requeued, so its runs are replayed as one");
	_count_adjustments(trace);
}

void trace_finish(trace_t *trace)
{
	ht_map_t by_id = { 0 }, firsts = { 0 };
	bool needs_ids = trace->link_count;
	size_t kept = 0;

	if (trace->job_count)
		qsort(trace->jobs, trace->job_count, sizeof(*trace->jobs),
		      _by_submission);
	for (size_t i = 0; i < trace->job_count; i++)
		needs_ids |= trace->jobs[i].continues;
	for (size_t i = 0; i < trace->job_count; i++) {
		trace_job_t *job = &trace->jobs[i],
			    *first = job->continues
					     ? ht_map_get(&by_id,
							  HT_KEY(job->id))
					     : NULL;

		if (first && (first->user == job->user)) {
			_add_leg(trace, first, job);
			continue;
		}
		trace->jobs[kept] = *job;
		first = job = &trace->jobs[kept++];
		_resolve_links(trace, job, &by_id);
		if (needs_ids)
			ht_map_put(&by_id, HT_KEY(job->id), job);
		if (job->workflow &&
		    !(first = ht_map_get(&firsts, HT_KEY(job->workflow))))
			ht_map_put(&firsts, HT_KEY(job->workflow), first = job);
		job->workflow = first - trace->jobs;
	}
	trace->job_count = kept;
	graph_finish(&trace->graph);
	free(trace->links);
	trace->links = NULL;
	ht_map_clear(&by_id, NULL);
	ht_map_clear(&firsts, NULL);
}

size_t trace_skipped(const trace_t *trace)
{
	size_t rows = 0;

	for (size_t i = 0; i < trace->remark_count; i++)
		if (trace->remarks[i].skipped)
			rows += trace->remarks[i].rows;
	return rows;
}

void trace_free(trace_t *trace)
{
	for (size_t i = 0; i < trace->user_count; i++)
		free(trace->users[i]);
	free(trace->users);
	free(trace->jobs);
	free(trace->links);
	graph_free(&trace->graph);
	ht_map_clear(&trace->needs, NULL);
	ht_map_clear(&trace->reaches, free);
	pool_free(&trace->pool);
	free(trace->remarks);
	ht_map_clear(&trace->user_numbers, free);
	ht_map_clear(&trace->texts, free);
}

char *trace_next_line(char **text, unsigned *number)
{
	while (**text) {
		char *line = *text, *end = line + strcspn(line, "\r\n");

		*text = end + (*end == '\r');
		*text += (**text == '\n');
		*end = '\0';
		++*number;
		if (line[strspn(line, " \t|,;")])
			return line;
	}
	return NULL;
}
