/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of sacct -P, whose columns are known by its header. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "src/common/base/text.h"
#include "src/common/learn/history.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/formats/request.h"
#include "src/shetero/simulate/trace.h"

#define MAX_FIELDS 1024

/* Where two columns say the same, the one listed first is preferred. */
typedef enum {
	JOB_ID,
	JOB_ID_RAW,
	USER,
	UID,
	NAME,
	PARTITION,
	SUBMIT,
	ELIGIBLE,
	START,
	END,
	ELAPSED_RAW,
	ELAPSED,
	LIMIT_RAW,
	LIMIT,
	NODES,
	ALLOC_NODES,
	CPUS,
	ALLOC_CPUS,
	REQ_CPUS,
	ALLOC_TRES,
	REQ_TRES,
	NODE_LIST,
	STATE,
	COMMENT,
	/* These are not used, but may hold the separator, like the name. */
	CONSTRAINTS,
	SUBMIT_LINE,
	WORK_DIR,
	COLUMN_COUNT
} column_t;

static const char *const column_names[COLUMN_COUNT] = {
	"JobID",      "JobIDRaw", "User",	  "UID",       "JobName",
	"Partition",  "Submit",	  "Eligible",	  "Start",     "End",
	"ElapsedRaw", "Elapsed",  "TimelimitRaw", "Timelimit", "NNodes",
	"AllocNodes", "NCPUS",	  "AllocCPUS",	  "ReqCPUS",   "AllocTRES",
	"ReqTRES",    "NodeList", "State",	  "Comment",   "Constraints",
	"SubmitLine", "WorkDir",
};

static const column_t free_texts[] = { CONSTRAINTS, NAME, COMMENT, SUBMIT_LINE,
				       WORK_DIR };

typedef struct {
	char separator;
	int places[COLUMN_COUNT]; /* -1 for a column that is not there */
	int width;
	/* The row. Fields after "split_place" are shifted by "surplus". */
	char *fields[MAX_FIELDS];
	int split_place;
	int surplus;
} sheet_t;

/* Gives how many fields there are, even past MAX_FIELDS. */
static int _split(sheet_t *sheet, char *line)
{
	int count = 0;

	for (char *field; line; count++) {
		bool quoted = (*line == '"') && (sheet->separator != '|');
		char *close = quoted ? strchr(line + 1, '"') : line;

		field = line;
		line = strchr(close ? close : line, sheet->separator);
		if (line)
			*line++ = '\0';
		if (quoted && close) {
			*strrchr(field, '"') = '\0';
			field++;
		}
		if (count < MAX_FIELDS)
			sheet->fields[count] = ht_trim(field);
	}
	return count;
}

static bool _has(const sheet_t *sheet, column_t column)
{
	return sheet->places[column] >= 0;
}

/* Gives how many columns it knows. */
static int _read_header(sheet_t *sheet, char *line)
{
	int known = 0;

	sheet->width = _split(sheet, line);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		sheet->places[column] = -1;
		for (int i = HT_MIN(sheet->width, MAX_FIELDS); i--;)
			if (!strcasecmp(sheet->fields[i], column_names[column]))
				sheet->places[column] = i;
		known += _has(sheet, column);
	}
	return known;
}

char trace_sacct_separator(const char *line)
{
	for (const char *each = "|\t;,"; *each; each++) {
		sheet_t sheet = { .separator = *each };
		char *copy = ht_strdup(line);
		int known = _read_header(&sheet, copy);

		free(copy);
		if (known >= 2)
			return *each;
	}
	return 0;
}

static const char *_cell(const sheet_t *sheet, column_t column)
{
	int place = sheet->places[column];

	if (place < 0)
		return "";
	return sheet
		->fields[place +
			 ((place > sheet->split_place) ? sheet->surplus : 0)];
}

/* The first of a range of columns that is not empty. */
static const char *_first_cell(const sheet_t *sheet, column_t first,
			       column_t last)
{
	while ((first < last) && !*_cell(sheet, first))
		first++;
	return _cell(sheet, first);
}

/* NAN for "Unknown" and "None". Only differences matter, so no zone does. */
static double _time(const char *text)
{
	static const char *const formats[] = { "%Y-%m-%dT%T", "%Y-%m-%d %T" };
	double seconds;

	for (size_t i = 0; i < HT_COUNT(formats); i++) {
		struct tm parts = { 0 };
		const char *rest = strptime(text, formats[i], &parts);

		if (rest && (!*rest || strchr(".Z", *rest)))
			return (double) timegm(&parts);
	}
	return ht_parse_number(text, &seconds) ? seconds : NAN;
}

static bool _is_time(const sheet_t *sheet, column_t column)
{
	const char *text = _cell(sheet, column);

	return !_has(sheet, column) || !strcasecmp(text, "Unknown") ||
	       !strcasecmp(text, "None") || !isnan(_time(text));
}

/* NAN if it is none. */
static double _duration(const char *text, double unit)
{
	double seconds;

	return request_parse_duration(text, unit, &seconds) ? seconds : NAN;
}

/* sacct writes large counts as "1.50K". 0 if it is none. */
static uint32_t _count(const char *text)
{
	double count;

	return ht_parse_bytes(text, &count)
		       ? (uint32_t) fmin(round(count), TRACE_MAX_COUNT)
		       : 0;
}

static bool _is_aligned(const sheet_t *sheet)
{
	const char *id = _first_cell(sheet, JOB_ID, JOB_ID_RAW),
		   *elapsed = _first_cell(sheet, ELAPSED_RAW, ELAPSED);

	return (strspn(id, "0123456789") || !(_has(sheet, JOB_ID))) &&
	       (!*elapsed || !isnan(_duration(elapsed, 1))) &&
	       _is_time(sheet, SUBMIT) && _is_time(sheet, START) &&
	       _is_time(sheet, END) && _is_time(sheet, ELIGIBLE);
}

/* sacct does not quote, so it finds the text that holds the surplus fields. */
static const char *_align(sheet_t *sheet, int count)
{
	sheet->surplus = count - sheet->width;
	sheet->split_place = MAX_FIELDS;
	if (sheet->surplus < 0)
		return "it has fewer fields than the header";
	if (!sheet->surplus)
		return NULL;
	for (size_t i = 0; (count <= MAX_FIELDS) && (i < HT_COUNT(free_texts));
	     i++) {
		sheet->split_place = sheet->places[free_texts[i]];
		if ((sheet->split_place >= 0) && _is_aligned(sheet))
			return NULL;
	}
	return "it has more fields than the header";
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
	tres_t asked = _tres(settings, _cell(sheet, REQ_TRES)),
	       got = _tres(settings, _first_cell(sheet, ALLOC_TRES, REQ_TRES));
	uint32_t nodes = _count(_first_cell(sheet, NODES, ALLOC_NODES)),
		 cpus = _count(_first_cell(sheet, CPUS, REQ_CPUS));
	hostlist_t names = { 0 };
	ht_error_t ignored;

	hostlist_expand(&names, _cell(sheet, NODE_LIST), &ignored);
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
	const char *comment = _cell(sheet, COMMENT),
		   *user = _first_cell(sheet, USER, UID);
	double limit = _duration(_first_cell(sheet, LIMIT_RAW, LIMIT), 60);
	ht_hint_t hint = ht_hint_parse(comment);
	char kind[HT_KIND_SIZE];

	ht_kind_of_job(kind, &hint, _cell(sheet, NAME), comment);
	job->kind = trace_text(trace, kind);
	job->hint = (float) fmin(hint.estimate, TRACE_MAX_SECONDS);
	job->opted_out = hint.off;
	job->user = trace_user(trace, *user ? user : "unknown");
	job->partition =
		trace_partition(trace, job->line, _cell(sheet, PARTITION));
	if (isnan(limit))
		limit = trace->site->cluster.partitions[job->partition]
				.max_time;
	job->limit = (float) fmin(limit, TRACE_MAX_SECONDS);
}

/* Gives why the row cannot be used, or NULL. */
static const char *_add_job(trace_t *trace, const sheet_t *sheet, unsigned line)
{
	const char *state = _cell(sheet, STATE);
	double start = _time(_cell(sheet, START)),
	       end = _time(_cell(sheet, END)),
	       seconds = _duration(_first_cell(sheet, ELAPSED_RAW, ELAPSED), 1);
	/* fmax() passes over a time that is unknown. */
	trace_job_t job = { .line = line,
			    .submit = fmax(_time(_cell(sheet, SUBMIT)),
					   _time(_cell(sheet, ELIGIBLE))),
			    .state = _state(state) };

	if (strchr(_first_cell(sheet, JOB_ID, JOB_ID_RAW), '.'))
		return "it is a job step";
	if (!_is_aligned(sheet))
		return "its id or one of its times cannot be read; write times "
		       "as 2024-01-31T12:00:00, or as seconds";
	if ((_has(sheet, START) && isnan(start)) ||
	    ht_after_prefix(state, "PENDING") ||
	    ht_after_prefix(_cell(sheet, NODE_LIST), "None assigned"))
		return "the job never started";
	if ((_has(sheet, END) && isnan(end)) ||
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
	       !(sheet.separator = trace_sacct_separator(line)))
		;
	if (!line)
		return HT_FAIL(error, "%s lacks sacct's header", path);
	_read_header(&sheet, line);
	if ((sheet.width > MAX_FIELDS) ||
	    !(_has(&sheet, SUBMIT) || _has(&sheet, ELIGIBLE)) ||
	    !(_has(&sheet, ELAPSED) || _has(&sheet, ELAPSED_RAW) ||
	      (_has(&sheet, START) && _has(&sheet, END))))
		return HT_FAIL(error,
			       "%s:%u: the header needs Submit, and either "
			       "Elapsed or Start and End",
			       path, number);
	trace->format = "sacct";
	while ((line = trace_next_line(&text, &number))) {
		const char *reason = _align(&sheet, _split(&sheet, line));

		if (reason || (reason = _add_job(trace, &sheet, number)))
			trace_skip(trace, number, reason);
	}
	return 0;
}
