/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/history/trace.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/history/sheet.h"

/* A title may come before sacct's header, but no more than this. */
#define HEAD_BYTES 16384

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

uint16_t trace_partition(trace_t *trace, unsigned line, const char *name)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	uint16_t fallback = 0;

	for (size_t i = 0; i < cluster->partition_count; i++) {
		if (name && ht_list_has(name, ',', cluster->partitions[i].name))
			return i;
		if (cluster->partitions[i].is_default)
			fallback = i;
	}
	if (name && *name)
		trace_adjust(trace, line,
			     "the partition is not in slurm.conf, so the "
			     "default one is used");
	return fallback;
}

void trace_set_size(trace_job_t *job, uint32_t nodes, uint32_t cpus,
		    uint32_t gpus, double memory_mb)
{
	uint32_t parts = HT_MAX(nodes, 1);

	job->nodes = (gpus || (cpus == 1)) ? parts : nodes;
	job->cpus = (uint32_t) HT_MAX(ceil((double) cpus / parts), 1);
	job->gpus = (uint32_t) ceil((double) gpus / parts);
	job->memory_mb =
		job->nodes ? (uint32_t) fmin(memory_mb / parts, UINT32_MAX) : 0;
}

void trace_set_run(trace_t *trace, trace_job_t *job, double seconds,
		   double factor)
{
	job->work = seconds * factor;
	if ((job->limit <= 0) || (seconds <= job->limit))
		return;
	job->limit = nextafterf((float) seconds, INFINITY);
	if (job->state != HT_TIMEOUT)
		trace_adjust(trace, job->line,
			     "the job outran its time limit, so the limit is "
			     "raised");
}

static bool _could_run(const ht_cluster_t *cluster, const trace_job_t *job)
{
	const bool *has_node = cluster->partitions[job->partition].has_node;
	int64_t missing = job->nodes ? job->nodes : job->cpus;

	for (size_t i = 0; (missing > 0) && (i < cluster->node_count); i++) {
		const ht_node_t *node = &cluster->nodes[i];

		if (!has_node[i])
			continue;
		if (!job->nodes)
			missing -= node->cpus;
		else
			missing -= (job->cpus <= node->cpus) &&
				   (job->memory_mb <= node->memory_mb ||
				    !job->memory_mb) &&
				   (job->gpus <=
				    ht_node_gpu_count(node, job->gpu));
	}
	return missing <= 0;
}

static bool _make_fit(trace_t *trace, trace_job_t *job)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	const char *counted = site_value(trace->site, "SelectTypeParameters");

	if (!counted || !strcasestr(counted, "memory"))
		job->memory_mb = 0;
	if (_could_run(cluster, job))
		return true;
	if ((job->nodes < 2) || job->gpus ||
	    ((uint64_t) job->cpus * job->nodes > TRACE_MAX_COUNT))
		return false;
	job->cpus *= job->nodes;
	job->nodes = job->memory_mb = 0;
	if (!_could_run(cluster, job))
		return false;
	trace_adjust(trace, job->line,
		     "the job's CPUs do not fit in equal parts, so they may "
		     "be on any nodes");
	return true;
}

void trace_add(trace_t *trace, trace_job_t job, const uint32_t *parent_ids,
	       size_t parent_count)
{
	const char *reason = NULL;

	if (trace->job_count == TRACE_MAX_JOBS)
		reason = "past the limit of 20 million jobs";
	else if (!(fabs(job.submit) <= TRACE_MAX_SECONDS) || !(job.work >= 0) ||
		 (job.work > TRACE_MAX_SECONDS) ||
		 !(job.limit <= TRACE_MAX_SECONDS))
		reason = "a time is out of range";
	else if (!_make_fit(trace, &job))
		reason = "its partition has too few nodes, CPUs or GPUs, or "
			 "too little memory";
	if (reason) {
		trace_skip(trace, job.line, reason);
		return;
	}
	_count_adjustments(trace);
	job.first_parent = trace->parent_count;
	job.parent_count = parent_count;
	for (size_t i = 0; i < parent_count; i++)
		HT_PUSH(trace->parents, trace->parent_count, parent_ids[i]);
	HT_PUSH(trace->jobs, trace->job_count, job);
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
static void _resolve_parents(trace_t *trace, trace_job_t *job,
			     const ht_map_t *by_id)
{
	uint32_t *parents = trace->parents + job->first_parent, kept = 0;

	for (uint32_t i = 0; i < job->parent_count; i++) {
		const trace_job_t *parent =
			ht_map_get(by_id, HT_KEY(parents[i]));

		if (parent)
			parents[kept++] = parent - trace->jobs;
	}
	if (kept < job->parent_count)
		trace_adjust(trace, job->line,
			     "a parent is not among the earlier jobs, so that "
			     "dependency is left out");
	_count_adjustments(trace);
	job->parent_count = kept;
}

void trace_finish(trace_t *trace)
{
	ht_map_t by_id = { 0 }, firsts = { 0 };

	if (trace->job_count)
		qsort(trace->jobs, trace->job_count, sizeof(*trace->jobs),
		      _by_submission);
	for (size_t i = 0; i < trace->job_count; i++) {
		trace_job_t *job = &trace->jobs[i], *first = job;

		if (job->parent_count)
			_resolve_parents(trace, job, &by_id);
		if (trace->parent_count)
			ht_map_put(&by_id, HT_KEY(job->id), job);
		if (job->workflow &&
		    !(first = ht_map_get(&firsts, HT_KEY(job->workflow))))
			ht_map_put(&firsts, HT_KEY(job->workflow), first = job);
		job->workflow = first - trace->jobs;
	}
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
	free(trace->parents);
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

typedef int parser_t(trace_t *trace, const char *path, char *text,
		     ht_error_t *error);

static parser_t *_parser_of(const char *text)
{
	char *head = ht_strndup(text, HEAD_BYTES), *rest = head, *line;
	parser_t *parser = NULL;
	unsigned number = 0;

	while (!parser && (line = trace_next_line(&rest, &number))) {
		line = ht_trim(line);
		if (*line == '{') {
			if (strstr(line, "\"type\"") && strstr(line, "\"uid\""))
				parser = trace_parse_journal;
			break;
		}
		if ((*line == '<') || ht_after_prefix(line, "tasks:"))
			break;
		if (sheet_separator(line))
			parser = trace_parse_sacct;
		else if ((*line == ';') || (strspn(line, "0123456789 \t.-") >
					    strlen("1 0 0 1 1 -1 -1 1")))
			parser = trace_parse_swf;
	}
	free(head);
	return parser;
}

bool trace_is_history(const char *text)
{
	return _parser_of(text) != NULL;
}

int trace_parse(trace_t *trace, const char *path, char *text, ht_error_t *error)
{
	parser_t *parser = _parser_of(text);

	if (!parser)
		return HT_FAIL(error,
			       "%s is not an SWF trace, a jobs.jsonl, or the "
			       "output of sacct -P with its header",
			       path);
	return parser(trace, path, text, error);
}
