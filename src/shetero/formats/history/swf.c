/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Standard Workload Format of the Parallel Workloads Archive. */
#include <math.h>
#include <stdio.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/history/readers.h"

/* A field that is not known is -1. */
enum {
	SWF_JOB,
	SWF_SUBMIT,
	SWF_WAIT,
	SWF_RUN,
	SWF_CPUS,
	SWF_CPU_TIME,
	SWF_MEMORY,
	SWF_REQUESTED_CPUS,
	SWF_LIMIT,
	SWF_REQUESTED_MEMORY,
	SWF_STATUS,
	SWF_USER,
	SWF_GROUP,
	SWF_PROGRAM,
	SWF_QUEUE,
	SWF_PARTITION,
	SWF_PARENT,
	SWF_THINK_TIME,
	SWF_FIELDS
};

enum {
	STATUS_FAILED = 0,
	STATUS_FIRST_PART = 2,
	STATUS_LAST_PART = 4,
	STATUS_CANCELLED = 5
};

/* Gives why the line cannot be used, or NULL. Some sites add further fields. */
static const char *_read_fields(char *line, double *fields)
{
	char *rest;
	int count = 0;

	for (char *word = strtok_r(line, " \t", &rest);
	     word && (*word != ';') && (count < SWF_FIELDS);
	     word = strtok_r(NULL, " \t", &rest)) {
		if (!ht_parse_number(word, &fields[count++]))
			return "a field is not a number";
	}
	if (count != SWF_FIELDS)
		return "it has fewer than 18 fields";
	if (fields[SWF_CPUS] < 1)
		fields[SWF_CPUS] = fields[SWF_REQUESTED_CPUS];
	if ((fields[SWF_STATUS] >= STATUS_FIRST_PART) &&
	    (fields[SWF_STATUS] <= STATUS_LAST_PART))
		return "it is a part of a job that has a row of its own";
	if (fields[SWF_SUBMIT] < 0)
		return "it has no submit time";
	if (fields[SWF_RUN] < 0)
		return "it has no run time";
	if ((fields[SWF_CPUS] < 1) || (fields[SWF_CPUS] > TRACE_MAX_COUNT))
		return "it has no usable processor count";
	return NULL;
}

static uint32_t _id(double field)
{
	return (uint32_t) fmin(fmax(field, 0), UINT32_MAX);
}

static void _add_job(trace_t *trace, unsigned line, const double *fields)
{
	graph_edge_t parent = { .task = _id(fields[SWF_PARENT]),
				.type = HT_AFTER_ANY };
	trace_job_t job = {
		.line = line,
		.id = _id(fields[SWF_JOB]),
		.submit = fields[SWF_SUBMIT],
		.limit = (float) fmin(fmax(fields[SWF_LIMIT], 0), 1e30),
		.state = HT_COMPLETED,
	};
	char text[64];

	if (fields[SWF_STATUS] == STATUS_FAILED)
		job.state = HT_FAILED;
	else if (fields[SWF_STATUS] == STATUS_CANCELLED)
		job.state = HT_CANCELLED;
	snprintf(text, sizeof(text), "%.0f", fields[SWF_USER]);
	job.user = trace_user(trace, (fields[SWF_USER] < 0) ? "unknown" : text);
	snprintf(text, sizeof(text), "program%.0f", fields[SWF_PROGRAM]);
	job.kind = trace_text(trace, (fields[SWF_PROGRAM] < 0) ? "job" : text);
	job.needs = trace_recorded_needs(
		trace, line, (job_spec_t){ 0 },
		(trace_totals_t){ .cpus = (uint32_t) fields[SWF_CPUS] });
	/* The format has no status for a job that was killed at its limit. */
	if ((job.limit > 0) && (fields[SWF_RUN] >= job.limit) &&
	    (job.state != HT_COMPLETED))
		job.state = HT_TIMEOUT;
	trace_set_run(trace, &job, fields[SWF_RUN], 1);
	trace_add(trace, job, &parent, parent.task > 0);
}

int trace_parse_swf(trace_t *trace, const char *path, char *text,
		    ht_error_t *error)
{
	unsigned number = 0, rows = 0;

	trace->format = "swf";
	for (char *line; (line = trace_next_line(&text, &number));) {
		double fields[SWF_FIELDS];
		const char *reason;

		if (strchr(";#", line[strspn(line, " \t")]))
			continue;
		rows++;
		if ((reason = _read_fields(line, fields)))
			trace_skip(trace, number, reason);
		else
			_add_job(trace, number, fields);
	}
	return rows ? 0 : HT_FAIL(error, "%s holds only comments", path);
}
