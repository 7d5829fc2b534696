/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs from the output of sacct -P. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/common/learn/history.h"
#include "src/shetero/formats/history/readers.h"
#include "src/shetero/formats/history/sheet.h"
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
	trace_totals_t totals;
	ht_request_t gpus; /* typed, if the list has a type */
} sacct_tres_t;

/* "cpu=12,mem=33600M,node=1,gres/gpu=2,gres/gpu:a100=2" */
static sacct_tres_t _tres(const ht_settings_t *settings, const char *list)
{
	sacct_tres_t all = { 0 };
	ht_request_t gpus = { 0 };
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres)) {
		if (!strcasecmp(tres.name, "cpu"))
			all.totals.cpus = _count(tres.count);
		else if (!strcasecmp(tres.name, "node"))
			all.totals.nodes = _count(tres.count);
		else if (!strcasecmp(tres.name, "mem"))
			all.totals.memory_mb =
				fmax(0, ht_tres_count(&tres)) / (1 << 20);
		else if (ht_request_set_gres(&gpus, &tres, HT_PER_JOB,
					     settings) &&
			 gpus.gpus) {
			all.totals.gpus = HT_MAX(all.totals.gpus, gpus.gpus);
			if (strlen(gpus.gpu) > strlen(all.gpus.gpu))
				all.gpus = gpus;
		}
	}
	return all;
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
			    trace_job_t *job, job_spec_t spec, double seconds)
{
	const ht_settings_t *settings = &trace->site->settings;
	sacct_tres_t asked = _tres(settings, sheet_cell(sheet, REQ_TRES)),
		     got = _tres(settings,
				 sheet_first_cell(sheet, ALLOC_TRES, REQ_TRES));
	uint32_t nodes = _count(sheet_first_cell(sheet, NODES, ALLOC_NODES)),
		 cpus = _count(sheet_first_cell(sheet, CPUS, REQ_CPUS));
	hostlist_t names = { 0 };
	ht_error_t ignored;

	hostlist_expand(&names, sheet_cell(sheet, NODE_LIST), &ignored);
	if (nodes || !got.totals.nodes)
		got.totals.nodes = nodes ? nodes : names.count;
	if (cpus)
		got.totals.cpus = cpus;
	trace_set_run(
		trace, job, seconds,
		_factor(trace, job->line, &names, ht_request_gpu(&got.gpus)));
	/* The type that it was given is not one that it asked for. */
	memset(got.gpus.gpu + strcspn(got.gpus.gpu, ":"), 0,
	       strlen(got.gpus.gpu) - strcspn(got.gpus.gpu, ":"));
	spec.request =
		(asked.gpus.gpus && got.gpus.gpus) ? asked.gpus : got.gpus;
	job->needs = trace_recorded_needs(trace, job->line, spec, got.totals);
	hostlist_free(&names);
}

static double _max_time(const ht_cluster_t *cluster, const job_spec_t *spec)
{
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (job_spec_names(spec, cluster, i))
			return cluster->partitions[i].max_time;
	return 0;
}

/* With --duplicates, each leg of a job has a row. "legs" maps ids to lines. */
static void _follow_legs(const sheet_t *sheet, trace_job_t *job, ht_map_t *legs)
{
	static const char *const interrupted[] = { "REQUEUED",	"RQ",
						   "RESIZING",	"RS",
						   "PREEMPTED", "PR",
						   "NODE_FAIL", "NF" };
	const char *id = sheet_first_cell(sheet, JOB_ID, JOB_ID_RAW);
	uint32_t *first = ht_map_remove(legs, HT_TEXT_KEY(id));

	job->continues = first;
	job->id = first ? *first : job->line;
	free(first);
	for (size_t i = 0; *id && (i < HT_COUNT(interrupted)); i++)
		if (!strcasecmp(sheet_cell(sheet, STATE), interrupted[i]))
			ht_map_put(legs, HT_TEXT_KEY(id),
				   memcpy(ht_alloc(1, sizeof(job->id)),
					  &job->id, sizeof(job->id)));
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

static void _read_hints(trace_t *trace, const sheet_t *sheet, trace_job_t *job,
			const job_spec_t *spec)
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

	if (isnan(limit))
		limit = _max_time(&trace->site->cluster, spec);
	job->limit = (float) fmin(limit, TRACE_MAX_SECONDS);
}

/* Gives why the row cannot be used, or NULL. */
static const char *_add_job(trace_t *trace, const sheet_t *sheet, unsigned line,
			    ht_map_t *legs)
{
	job_spec_t spec = { 0 };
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
		seconds = end - start -
			  fmax(0,
			       sheet_duration(sheet_cell(sheet, SUSPENDED), 1));
	if (isnan(job.submit) || !(seconds >= 0))
		return "it has no submit time or no run time";
	spec.partition =
		trace_partition(trace, line, sheet_cell(sheet, PARTITION));
	_read_hints(trace, sheet, &job, &spec);
	_read_resources(trace, sheet, &job, spec, seconds);
	_follow_legs(sheet, &job, legs);
	trace_add(trace, job, NULL, 0);
	return NULL;
}

int trace_parse_sacct(trace_t *trace, const char *path, char *text,
		      ht_error_t *error)
{
	sheet_t sheet = { 0 };
	ht_map_t legs = { 0 };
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

		if (reason || (reason = _add_job(trace, &sheet, number, &legs)))
			trace_skip(trace, number, reason);
	}
	ht_map_clear(&legs, free);
	return 0;
}
