/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A month of jobs is gigabytes of JSON, so it is parsed one job at a time. */
#include "src/shetero/formats/history/sacct_json.h"

#include <json-c/json_pointer.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/json.h"
#include "src/common/base/text.h"
#include "src/shetero/formats/delimited.h"

#define SPACE " \t\r\n"
#define MAX_VALUE_BYTES (64 << 20)
/* sacct writes "meta", "errors" and "warnings" too. */
#define MAX_OTHER_MEMBERS 3

static const char *const places[COLUMN_COUNT] = {
	[JOB_ID] = "/job_id",
	[USER] = "/user",
	[ACCOUNT] = "/account",
	[PARTITION] = "/partition",
	[SUBMIT] = "/time/submission",
	[ELIGIBLE] = "/time/eligible",
	[START] = "/time/start",
	[END] = "/time/end",
	[ELAPSED_RAW] = "/time/elapsed",
	[LIMIT_RAW] = "/time/limit",
	[ALLOC_NODES] = "/allocation_nodes",
	[ALLOC_TRES] = "/tres/allocated",
	[REQ_TRES] = "/tres/requested",
	[NODE_LIST] = "/nodes",
	[STATE] = "/state/current",
	[NAME] = "/name",
	[CONSTRAINTS] = "/constraints",
	[COMMENT] = "/comment/job",
};

/* Parses one value, and passes it and the white space after it. */
static json_object *_take_value(json_tokener *tokener, const char **text)
{
	json_object *value = NULL;
	size_t length;

	json_tokener_reset(tokener);
	for (size_t done = 0; !value && (done < MAX_VALUE_BYTES) &&
			      (length = strnlen(*text, BUFSIZ));
	     done += length) {
		value = json_tokener_parse_ex(tokener, *text, (int) length);
		*text += json_tokener_get_parse_end(tokener);
		if (json_tokener_get_error(tokener) != json_tokener_continue)
			break;
	}
	*text += strspn(*text, SPACE);
	return value;
}

static bool _take_mark(const char **text, char mark)
{
	*text += strspn(*text, SPACE);
	if (**text != mark)
		return false;
	*text += 1 + strspn(*text + 1, SPACE);
	return true;
}

/* Gives the text after the [ of "jobs", or NULL. */
static const char *_find_jobs(json_tokener *tokener, const char *text)
{
	for (int passed = 0; (passed <= MAX_OTHER_MEMBERS) &&
			     _take_mark(&text, passed ? ',' : '{');
	     passed++) {
		json_object *key = _take_value(tokener, &text);
		const char *name = json_object_is_type(key, json_type_string)
					   ? json_object_get_string(key)
					   : "";
		bool is_jobs = !strcmp(name, "jobs"),
		     is_known = ht_list_has("meta errors warnings", ' ', name);

		json_object_put(key);
		if (!_take_mark(&text, ':'))
			break;
		if (is_jobs)
			return _take_mark(&text, '[') ? text : NULL;
		if (!is_known)
			break;
		json_object_put(_take_value(tokener, &text));
	}
	return NULL;
}

bool sacct_json_is(const char *text)
{
	json_tokener *tokener = json_tokener_new();
	bool is = _find_jobs(tokener, text);

	json_tokener_free(tokener);
	return is;
}

/* As sacct -P writes it. */
static char *_tres_text(const json_object *list)
{
	char *text = NULL;

	for (size_t i = 0; i < json_object_array_length(list); i++) {
		const json_object *tres = json_object_array_get_idx(list, i);
		const char *type = ht_json_get_text(tres, "type"),
			   *name = ht_json_get_text(tres, "name");

		if (type)
			ht_append_item(&text, ",", "%s%s%s=%.0f%s", type,
				       (name && *name) ? "/" : "",
				       name ? name : "",
				       ht_json_get_number(tres, "count", 0),
				       strcmp(type, "mem") ? "" : "M");
	}
	return text ? text : ht_strdup("");
}

static char *_cell_text(sacct_column_t column, json_object *value)
{
	bool is_time = (column >= SUBMIT) && (column <= END);

	if (json_object_is_type(value, json_type_array)) {
		if ((column == ALLOC_TRES) || (column == REQ_TRES))
			return _tres_text(value);
		value = json_object_array_get_idx(value, 0);
	}
	/* Since 23.02, a number that may be unset is an object. */
	if (json_object_is_type(value, json_type_object))
		value = (json_object_get_boolean(
				 json_object_object_get(value, "set")) &&
			 !json_object_get_boolean(
				 json_object_object_get(value, "infinite")))
				? json_object_object_get(value, "number")
				: NULL;
	if (is_time && ((json_object_get_int64(value) <= 0) ||
			(json_object_get_int64(value) >= UINT32_MAX - 1)))
		return ht_strdup("Unknown");
	if ((column == LIMIT_RAW) &&
	    (json_object_get_int64(value) >= INT32_MAX))
		value = NULL;
	return ht_strdup(value ? json_object_get_string(value) : "");
}

int sacct_json_read(const char *path, const char *text, sacct_row_taker_t *take,
		    void *context, ht_error_t *error)
{
	json_tokener *tokener = json_tokener_new();
	const char *at = _find_jobs(tokener, text);
	unsigned line = 1;
	bool sound = at;

	while (sound && !_take_mark(&at, ']')) {
		sacct_row_t row = { 0 };
		json_object *job, *value;

		delimited_next(text, at, &line);
		text = at;
		row.line = line;
		job = _take_value(tokener, &at);
		sound = json_object_is_type(job, json_type_object) &&
			((*at == ']') || _take_mark(&at, ','));
		for (sacct_column_t column = 0;
		     sound && (column < COLUMN_COUNT); column++)
			if (places[column] &&
			    !json_pointer_get(job, places[column], &value))
				sacct_row_set(&row, column,
					      _cell_text(column, value));
		row.damage = sacct_row_fault(&row);
		if (sound)
			take(context, &row);
		sacct_row_clear(&row);
		json_object_put(job);
	}
	json_tokener_free(tokener);
	return sound ? 0
		     : HT_FAIL(error,
			       "%s:%u: this job's JSON is damaged, or the file "
			       "is cut short",
			       path, line);
}
