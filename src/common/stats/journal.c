/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/stats/journal.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/json.h"
#include "src/common/base/text.h"

/* Damaged lines that are named one by one. */
#define MAX_WARNINGS 10
/* So many damaged lines before any good one mean another kind of file. */
#define MAX_LEADING_DAMAGE 100
/* Keeps times within the calendar, and their sums finite. */
#define MAX_NUMBER 1e15

typedef enum {
	FIELD_INTEGER,
	FIELD_NUMBER, /* 0 if it is missing */
	FIELD_OPTIONAL, /* NAN if it is missing */
	FIELD_REQUIRED,
	FIELD_TEXT,
	FIELD_BOOL
} field_type_t;

typedef struct {
	const char *key;
	field_type_t type;
	size_t offset;
} field_t;

#define JOB(type, name) \
	{ \
#name, FIELD_##type, offsetof(ht_job_record_t, name) \
	}
#define WORKFLOW(type, name) \
	{ \
#name, FIELD_##type, offsetof(ht_workflow_record_t, name) \
	}

static const field_t job_fields[] = {
	JOB(INTEGER, id),
	JOB(INTEGER, array_id),
	JOB(INTEGER, array_task),
	JOB(INTEGER, het_id),
	JOB(INTEGER, workflow),
	JOB(INTEGER, uid),
	JOB(TEXT, name),
	JOB(TEXT, kind),
	JOB(TEXT, partition),
	JOB(TEXT, state),
	JOB(TEXT, mode),
	JOB(REQUIRED, submit),
	JOB(OPTIONAL, eligible),
	JOB(OPTIONAL, start),
	JOB(REQUIRED, end),
	JOB(NUMBER, blocked),
	JOB(NUMBER, limit),
	JOB(NUMBER, hint),
	JOB(NUMBER, run_time),
	JOB(TEXT, node),
	JOB(TEXT, class_name),
	JOB(NUMBER, factor),
	JOB(INTEGER, node_count),
	JOB(INTEGER, cpus),
	JOB(TEXT, class_cpus),
	JOB(INTEGER, gpus),
	JOB(TEXT, gpu_type),
	JOB(BOOL, exclusive),
	JOB(NUMBER, predicted),
	JOB(TEXT, source),
	JOB(TEXT, decision),
	JOB(OPTIONAL, balance),
	JOB(NUMBER, joules),
	JOB(NUMBER, earlier_cpu_seconds),
	JOB(NUMBER, earlier_work),
	JOB(BOOL, repeated),
	{ 0 },
};

static const field_t workflow_fields[] = {
	WORKFLOW(INTEGER, id),
	WORKFLOW(INTEGER, uid),
	WORKFLOW(TEXT, partition),
	WORKFLOW(TEXT, mode),
	WORKFLOW(INTEGER, jobs),
	WORKFLOW(INTEGER, failed),
	WORKFLOW(REQUIRED, submit),
	WORKFLOW(OPTIONAL, start),
	WORKFLOW(REQUIRED, end),
	WORKFLOW(NUMBER, lower_bound),
	{ 0 },
};

static json_object *_encode(const char *type, const field_t *field,
			    const void *record)
{
	json_object *json = json_object_new_object();

	ht_json_set_integer(json, "version", HT_JOURNAL_VERSION);
	ht_json_set_text(json, "type", type);
	for (; field->key; field++) {
		const void *value = (const char *) record + field->offset;

		if (field->type == FIELD_INTEGER)
			ht_json_set_integer(json, field->key,
					    *(const uint32_t *) value);
		else if (field->type == FIELD_TEXT)
			ht_json_set_text(json, field->key,
					 *(const char *const *) value);
		else if (field->type == FIELD_BOOL)
			ht_json_set_bool(json, field->key,
					 *(const bool *) value);
		else
			ht_json_set_number(json, field->key,
					   *(const double *) value);
	}
	return json;
}

static char *_finish_line(json_object *json)
{
	char *line = ht_format("%s\n", ht_json_line(json));

	json_object_put(json);
	return line;
}

char *ht_journal_job_line(const ht_job_record_t *job)
{
	json_object *json = _encode("job", job_fields, job);
	json_object *parents = ht_json_add_array(json, "parents");

	for (size_t i = 0; i < job->parent_count; i++)
		json_object_array_add(parents,
				      json_object_new_int64(job->parents[i]));
	return _finish_line(json);
}

char *ht_journal_workflow_line(const ht_workflow_record_t *workflow)
{
	return _finish_line(_encode("workflow", workflow_fields, workflow));
}

static bool _is_number(const json_object *json, double limit)
{
	return (json_object_is_type(json, json_type_int) ||
		json_object_is_type(json, json_type_double)) &&
	       (fabs(json_object_get_double(json)) <= limit);
}

static bool _read_integer(const json_object *json, uint32_t *value)
{
	double number = json_object_get_double(json);

	if (!_is_number(json, UINT32_MAX) || (number < 0) ||
	    (number != floor(number)))
		return false;
	*value = (uint32_t) number;
	return true;
}

static bool _read_field(field_type_t type, json_object *json, void *value)
{
	if (!json) {
		if (type == FIELD_OPTIONAL)
			*(double *) value = NAN;
		return type != FIELD_REQUIRED;
	}
	switch (type) {
	case FIELD_INTEGER:
		return _read_integer(json, value);
	case FIELD_TEXT:
		*(const char **) value = json_object_get_string(json);
		return json_object_is_type(json, json_type_string);
	case FIELD_BOOL:
		*(bool *) value = json_object_get_boolean(json);
		return json_object_is_type(json, json_type_boolean);
	default:
		*(double *) value = json_object_get_double(json);
		return _is_number(json, MAX_NUMBER);
	}
}

static int _decode(const json_object *json, const field_t *field, void *record,
		   ht_error_t *damage)
{
	for (; field->key; field++) {
		json_object *member = json_object_object_get(json, field->key);

		if (!_read_field(field->type, member,
				 (char *) record + field->offset))
			return HT_FAIL(damage, "\"%s\" %s", field->key,
				       member ? "has a bad value"
					      : "is missing");
	}
	return 0;
}

static int _visit_job(const json_object *json,
		      const ht_journal_visitor_t *visitor, ht_error_t *damage)
{
	const json_object *list = json_object_object_get(json, "parents");
	ht_job_record_t job = { 0 };
	uint32_t *parents;
	int status = _decode(json, job_fields, &job, damage);

	if (list && !json_object_is_type(list, json_type_array))
		return HT_FAIL(damage, "\"parents\" is not a list");
	job.parent_count = list ? json_object_array_length(list) : 0;
	job.parents = parents = ht_alloc(job.parent_count, sizeof(*parents));
	for (size_t i = 0; !status && (i < job.parent_count); i++)
		if (!_read_integer(json_object_array_get_idx(list, i),
				   &parents[i]))
			status = HT_FAIL(damage, "a parent is not a job id");
	if (!status && visitor->job)
		visitor->job(visitor->context, &job);
	free(parents);
	return status;
}

static int _visit(const json_object *json, const ht_journal_visitor_t *visitor,
		  ht_error_t *damage)
{
	const char *type = ht_json_get_text(json, "type");
	ht_workflow_record_t workflow = { 0 };

	if (!json)
		return HT_FAIL(damage, "not one whole JSON object");
	if (!type || (ht_json_get_number(json, "version", 0) < 1))
		return HT_FAIL(damage, "\"version\" or \"type\" is missing");
	if (!strcmp(type, "job"))
		return _visit_job(json, visitor, damage);
	if (strcmp(type, "workflow") != 0)
		return HT_FAIL(damage, "unknown type \"%.40s\"", type);
	if (_decode(json, workflow_fields, &workflow, damage))
		return -1;
	if (visitor->workflow)
		visitor->workflow(visitor->context, &workflow);
	return 0;
}

typedef struct {
	FILE *file;
	const char *name;
	json_tokener *tokener;
	char *line;
	size_t capacity;
	size_t number;
	size_t good;
	size_t damaged;
} journal_reader_t;

/* Gives 1 for a line, 0 at the end, or -1. A NUL in a line becomes damage. */
static int _next_line(journal_reader_t *reader, ht_error_t *error)
{
	size_t length = 0;
	int c;

	reader->number++;
	while (((c = getc_unlocked(reader->file)) != EOF) && (c != '\n')) {
		if (length == HT_JOURNAL_MAX_LINE)
			return HT_FAIL(error,
				       "%s:%zu: the line is longer than %d MB",
				       reader->name, reader->number,
				       HT_JOURNAL_MAX_LINE >> 20);
		if (length + 1 == reader->capacity)
			reader->line = ht_realloc(reader->line,
						  reader->capacity *= 2, 1);
		reader->line[length++] = c ? (char) c : '?';
	}
	reader->line[length] = '\0';
	if (ferror(reader->file))
		return HT_FAIL(error, "%s: %s", reader->name, strerror(errno));
	return length || (c != EOF);
}

static int _read_line(journal_reader_t *reader,
		      const ht_journal_visitor_t *visitor,
		      const ht_problems_t *problems, ht_error_t *error)
{
	const char *past_mark = ht_after_prefix(reader->line, "\xef\xbb\xbf");
	const char *text = ht_trim(reader->line + (past_mark ? 3 : 0));
	ht_error_t damage;
	json_object *json;
	double version;
	int status = 0;

	if (!*text)
		return 0;
	json_tokener_reset(reader->tokener);
	json = json_tokener_parse_ex(reader->tokener, text, -1);
	version = ht_json_get_number(json, "version", 0);
	if (version > HT_JOURNAL_VERSION)
		status = HT_FAIL(
			error,
			"%s:%zu: version %g is newer than this program's %d",
			reader->name, reader->number, version,
			HT_JOURNAL_VERSION);
	else if (!_visit(json, visitor, &damage))
		reader->good++;
	else if (++reader->damaged <= MAX_WARNINGS)
		ht_problem(problems, "%s:%zu: line skipped: %s", reader->name,
			   reader->number, damage.text);
	json_object_put(json);
	return status;
}

int ht_journal_read(FILE *file, const char *name,
		    const ht_journal_visitor_t *visitor,
		    const ht_problems_t *problems, ht_error_t *error)
{
	journal_reader_t reader = { .file = file,
				    .name = name,
				    .capacity = 1024 };
	int status = 0;

	if (!(reader.tokener = json_tokener_new()))
		return HT_FAIL(error, "%s: out of memory", name);
	json_tokener_set_flags(reader.tokener, JSON_TOKENER_STRICT);
	reader.line = ht_alloc(reader.capacity, 1);
	while ((reader.good || (reader.damaged < MAX_LEADING_DAMAGE)) &&
	       ((status = _next_line(&reader, error)) > 0))
		if ((status = _read_line(&reader, visitor, problems, error)))
			break;
	free(reader.line);
	json_tokener_free(reader.tokener);

	/* A crash may leave one torn line in a new file, but not more. */
	if (!status && !reader.good && (reader.damaged > 1))
		return HT_FAIL(error, "%s: not a file of hetero's job records",
			       name);
	if (reader.damaged > MAX_WARNINGS)
		ht_problem(problems, "%s: %zu more lines skipped", name,
			   reader.damaged - MAX_WARNINGS);
	return status;
}
