/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs from the output of sacct -P. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/common/learn/history.h"
#include "src/shetero/formats/history/sheet.h"
#include "src/shetero/formats/history/trace.h"
#include "src/shetero/formats/hostlist.h"

/* sacct writes large counts as "1.50K". 0 if it is none. */
static uint32_t _count(const char *text)
{
	double count;

	return ht_parse_bytes(text, &count)
		       ? (uint32_t) fmin(round(count), TRACE_MAX_COUNT)
		       : 0;
}

typedef struct {
	uint32_t nodes, cpus, gpus;
	double memory_mb;
	char gpu[HT_GPU_TYPE_SIZE]; /* typed, if the list has a type */
} tres_t;

/* "cpu=12,mem=33600M,node=1,gres/gpu=2,gres/gpu:a100=2" */
static tres_t _tres(const ht_settings_t *settings, const char *text)
{
	char *copy = ht_strdup(text), *rest = copy;
	tres_t tres = { 0 };

	for (char *value; (value = strsep(&rest, ","));) {
		const char *key = strsep(&value, "="),
			   *gres = ht_after_prefix(key, "gres/");
		char name[HT_GPU_TYPE_SIZE];

		if (!value)
			continue;
		if (!strcasecmp(key, "cpu"))
			tres.cpus = _count(value);
		else if (!strcasecmp(key, "node"))
			tres.nodes = _count(value);
		else if (!strcasecmp(key, "mem") &&
			 ht_parse_bytes(value, &tres.memory_mb))
			tres.memory_mb /= 1 << 20;
		if (!gres || !_count(value))
			continue;
		snprintf(name, sizeof(name), "%.*s", (int) strcspn(gres, ":"),
			 gres);
		if (!ht_settings_is_accelerator(settings, name))
			continue;
		tres.gpus = HT_MAX(tres.gpus, _count(value));
		if (strlen(gres) > strlen(tres.gpu))
			snprintf(tres.gpu, sizeof(tres.gpu), "%s", gres);
	}
	free(copy);
	return tres;
}

/* Of the slowest of the nodes; "gpu" is the type that the job got. */
static double _factor(trace_t *trace, unsigned line, const hostlist_t *nodes,
		      const char *gpu)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	double slowest = INFINITY;

	for (size_t i = 0; i < nodes->count; i++) {
		int index = ht_cluster_find_node(cluster, nodes->names[i]);
		const ht_node_t *node = &cluster->nodes[HT_MAX(index, 0)];
		double factor =
			gpu ? ht_class_factor(
				      &cluster->classes[node->class_index], gpu)
			    : node->traits.perf;

		if ((index >= 0) && (factor > 0))
			slowest = fmin(slowest, factor);
	}
	if (nodes->count && isinf(slowest))
		trace_adjust(trace, line,
			     "its nodes are not in slurm.conf, so its run time "
			     "counts as taken at factor 1");
	return isinf(slowest) ? 1 : slowest;
}

static void _read_resources(trace_t *trace, const sheet_t *sheet,
			    trace_job_t *job, double seconds)
{
	const ht_settings_t *settings = &trace->site->settings;
	tres_t asked = _tres(settings, sheet_cell(sheet, REQ_TRES)),
	       got = _tres(settings,
			   sheet_first_cell(sheet, ALLOC_TRES, REQ_TRES));
	uint32_t nodes = _count(sheet_first_cell(sheet, NODES, ALLOC_NODES)),
		 cpus = _count(sheet_first_cell(sheet, CPUS, REQ_CPUS));
	hostlist_t names = { 0 };
	ht_error_t ignored;

	hostlist_expand(&names, sheet_cell(sheet, NODE_LIST), &ignored);
	if (!nodes)
		nodes = got.nodes ? got.nodes : names.count;
	trace_set_size(job, nodes, HT_MAX(cpus ? cpus : got.cpus, 1), got.gpus,
		       got.memory_mb);
	trace_set_run(
		trace, job, seconds,
		_factor(trace, job->line, &names, got.gpus ? got.gpu : NULL));
	/* The type that it was given is not one that it asked for. */
	got.gpu[strcspn(got.gpu, ":")] = '\0';
	if (got.gpus)
		job->gpu = trace_text(trace, asked.gpus ? asked.gpu : got.gpu);
	hostlist_free(&names);
}

static ht_state_t _state(const char *text)
{
	if (!*text || ht_after_prefix(text, "COMPLETED") ||
	    !strcasecmp(text, "CD"))
		return HT_COMPLETED;
	if (ht_after_prefix(text, "CA"))
		return HT_CANCELLED;
	return ht_after_prefix(text, "T") ? HT_TIMEOUT : HT_FAILED;
}

static void _read_wishes(trace_t *trace, const sheet_t *sheet, trace_job_t *job)
{
	const char *comment = sheet_cell(sheet, COMMENT),
		   *user = sheet_first_cell(sheet, USER, UID);
	double limit =
		sheet_duration(sheet_first_cell(sheet, LIMIT_RAW, LIMIT), 60);
	ht_hint_t hint = ht_hint_parse(comment);
	char kind[HT_KIND_SIZE];

	ht_kind_of_job(kind, &hint, sheet_cell(sheet, NAME), comment);
	job->kind = trace_text(trace, kind);
	job->hint = (float) fmin(hint.estimate, TRACE_MAX_SECONDS);
	job->opted_out = hint.off;
	job->user = trace_user(trace, *user ? user : "unknown");
	job->partition =
		trace_partition(trace, job->line, sheet_cell(sheet, PARTITION));
	if (isnan(limit))
		limit = trace->site->cluster.partitions[job->partition]
				.max_time;
	job->limit = (float) fmin(limit, TRACE_MAX_SECONDS);
}

/* Gives why the row cannot be used, or NULL. */
static const char *_add_job(trace_t *trace, const sheet_t *sheet, unsigned line)
{
	const char *state = sheet_cell(sheet, STATE);
	double start = sheet_time(sheet_cell(sheet, START)),
	       end = sheet_time(sheet_cell(sheet, END)),
	       seconds = sheet_duration(
		       sheet_first_cell(sheet, ELAPSED_RAW, ELAPSED), 1);
	/* fmax() passes over a time that is unknown. */
	trace_job_t job = { .line = line,
			    .submit = fmax(
				    sheet_time(sheet_cell(sheet, SUBMIT)),
				    sheet_time(sheet_cell(sheet, ELIGIBLE))),
			    .state = _state(state) };

	if (strchr(sheet_first_cell(sheet, JOB_ID, JOB_ID_RAW), '.'))
		return "it is a job step";
	if (!sheet_is_aligned(sheet))
		return "its id or one of its times cannot be read; write times "
		       "as 2024-01-31T12:00:00, or as seconds";
	if ((sheet_has(sheet, START) && isnan(start)) ||
	    ht_after_prefix(state, "PENDING") ||
	    ht_after_prefix(sheet_cell(sheet, NODE_LIST), "None assigned"))
		return "the job never started";
	if ((sheet_has(sheet, END) && isnan(end)) ||
	    ht_after_prefix(state, "RUNNING"))
		return "the job had not ended";
	if (isnan(seconds))
		seconds = end - start;
	if (isnan(job.submit) || !(seconds >= 0))
		return "it has no submit time or no run time";
	_read_wishes(trace, sheet, &job);
	_read_resources(trace, sheet, &job, seconds);
	trace_add(trace, job, NULL, 0);
	return NULL;
}

int trace_parse_sacct(trace_t *trace, const char *path, char *text,
		      ht_error_t *error)
{
	sheet_t sheet = { 0 };
	unsigned number = 0;
	char *line;

	while ((line = trace_next_line(&text, &number)) &&
	       !(sheet.separator = sheet_separator(line)))
		;
	if (!line)
		return HT_FAIL(error, "%s lacks sacct's header", path);
	sheet_read_header(&sheet, line);
	if ((sheet.width > MAX_FIELDS) ||
	    !(sheet_has(&sheet, SUBMIT) || sheet_has(&sheet, ELIGIBLE)) ||
	    !(sheet_has(&sheet, ELAPSED) || sheet_has(&sheet, ELAPSED_RAW) ||
	      (sheet_has(&sheet, START) && sheet_has(&sheet, END))))
		return HT_FAIL(error,
			       "%s:%u: the header needs Submit, and either "
			       "Elapsed or Start and End",
			       path, number);
	trace->format = "sacct";
	while ((line = trace_next_line(&text, &number))) {
		const char *reason = sheet_read_row(&sheet, line);

		if (reason || (reason = _add_job(trace, &sheet, number)))
			trace_skip(trace, number, reason);
	}
	return 0;
}
