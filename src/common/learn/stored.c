/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stored form of a history (doc/learning.md). Samples are rows of integers
 * inside strings: a JSON object for each number would take ten times as long.
 */
#include <stdlib.h>

#include "src/common/learn/tables.h"

#define MAX_COLUMNS 5
#define MAX_CELL_BYTES 12
#define MAX_NODE_NAME 255

typedef struct {
	int64_t cells[HT_WINDOW][MAX_COLUMNS];
	int count;
} stored_rows_t;

/* A letter a column: digest or count, logarithm, hint, uid or seconds. */
#define WINDOW_COLUMNS "l"
#define SAMPLE_COLUMNS "dldlh"
#define SPEEDUP_COLUMNS "dll"
#define RUNS_COLUMNS "ldll"
#define CLASS_COLUMNS "dl"
#define VOTE_COLUMNS "uld"
#define TIMEOUT_COLUMNS "dul"

#define ADD_ROW(rows, ...) \
	memcpy((rows).cells[(rows).count++], \
	       (int64_t[MAX_COLUMNS]){ __VA_ARGS__ }, sizeof((rows).cells[0]))

static char *_print_integer(char *out, int64_t value)
{
	char digits[MAX_CELL_BYTES];
	uint32_t rest = (uint32_t) llabs(value);
	int count = 0;

	if (value < 0)
		*out++ = '-';
	do {
		digits[count++] = (char) ('0' + (rest % 10));
	} while (rest /= 10);
	while (count)
		*out++ = digits[--count];
	return out;
}

/* Empties "rows". */
static void _put_rows(json_object *object, const char *key, stored_rows_t *rows,
		      const char *columns)
{
	char text[HT_WINDOW * MAX_COLUMNS * MAX_CELL_BYTES] = "", *end = text;

	for (int r = 0; r < rows->count; r++) {
		for (int c = 0; columns[c]; c++) {
			if (r || c)
				*end++ = c ? ',' : ' ';
			end = _print_integer(end, rows->cells[r][c]);
		}
	}
	json_object_object_add(
		object, key,
		json_object_new_string_len(text, (int) (end - text)));
	rows->count = 0;
}

static void _put_window(json_object *object, const char *key,
			const ht_window_t *window)
{
	stored_rows_t rows = { 0 };

	for (int i = 0; i < window->count; i++)
		ADD_ROW(rows, window->values[i]);
	_put_rows(object, key, &rows, WINDOW_COLUMNS);
}

static void _put_key(json_object *json, const char *key)
{
	ht_subject_t subject = ht_kind_key_subject(key);

	ht_json_set_text(json, "kind", subject.kind);
	ht_json_set_integer(json, "size", subject.size);
	if (subject.gpu)
		ht_json_set_bool(json, "gpu", true);
}

static json_object *_kind_to_json(const char *key, const ht_profile_t *profile)
{
	json_object *json = json_object_new_object();
	stored_rows_t rows = { 0 };

	_put_key(json, key);
	if (*profile->successor.text)
		_put_key(ht_json_add_object(json, "successor"),
			 profile->successor.text);
	for (int i = 0; i < profile->sample_count; i++) {
		const ht_sample_t *sample = &profile->samples[i];

		ADD_ROW(rows, sample->class_key.name, sample->class_key.factor,
			sample->node, sample->seconds, sample->hint);
	}
	_put_rows(json, "samples", &rows, SAMPLE_COLUMNS);
	for (int i = 0; i < profile->speedup_count; i++) {
		const ht_speedup_t *known = &profile->speedups[i];

		ADD_ROW(rows, known->class_key.name, known->class_key.factor,
			known->loss);
	}
	_put_rows(json, "speedups", &rows, SPEEDUP_COLUMNS);
	for (int i = 0; i < profile->runs.count; i++) {
		const ht_runs_on_class_t *runs = &profile->runs.classes[i];

		ADD_ROW(rows, runs->factor, runs->count, runs->mean,
			runs->deviation);
	}
	_put_rows(json, "runs", &rows, RUNS_COLUMNS);
	return json;
}

static json_object *_user_to_json(const ht_user_t *user)
{
	json_object *json = json_object_new_object(), *kinds;
	stored_rows_t rows = { 0 };

	ht_json_set_integer(json, "uid", user->uid);
	ht_json_set_bool(json, "has_voted", user->has_voted);
	_put_window(json, "hint_errors", &user->hint_errors);
	_put_window(json, "habit", &user->habit);
	_put_window(json, "work", &user->work);
	for (int i = 0; i < user->timeout_count; i++)
		ADD_ROW(rows, user->timeouts[i].jobs, user->timeouts[i].limit,
			user->timeouts[i].factor);
	_put_rows(json, "timeouts", &rows, TIMEOUT_COLUMNS);
	kinds = ht_json_add_array(json, "kinds");
	HT_MAP_EACH(&user->kinds, entry)
		json_object_array_add(
			kinds,
			_kind_to_json(ht_map_key(entry), ht_map_value(entry)));
	return json;
}

static json_object *_node_to_json(const char *node,
				  const ht_node_votes_t *node_votes)
{
	json_object *json = json_object_new_object();
	stored_rows_t rows = { 0 };

	ht_json_set_text(json, "node", node);
	ADD_ROW(rows, node_votes->class_key.name, node_votes->class_key.factor);
	_put_rows(json, "class", &rows, CLASS_COLUMNS);
	for (int i = 0; i < node_votes->vote_count; i++)
		ADD_ROW(rows, node_votes->votes[i].uid,
			node_votes->votes[i].ratio, node_votes->votes[i].age);
	_put_rows(json, "votes", &rows, VOTE_COLUMNS);
	return json;
}

json_object *ht_history_to_json(const ht_history_t *history)
{
	json_object *json = json_object_new_object(), *users, *nodes;

	ht_json_set_text(json, "format", HT_HISTORY_FORMAT);
	ht_json_set_integer(json, "version", HT_HISTORY_VERSION);
	users = ht_json_add_array(json, "users");
	nodes = ht_json_add_array(json, "nodes");
	HT_MAP_EACH(&history->users, entry)
		json_object_array_add(users,
				      _user_to_json(ht_map_value(entry)));
	HT_MAP_EACH(&history->node_votes, entry)
		json_object_array_add(
			nodes,
			_node_to_json(ht_map_key(entry), ht_map_value(entry)));
	return json;
}

static bool _fits(char column, int64_t value)
{
	if (column == 'u')
		return (value >= 0) && (value <= UINT32_MAX);
	if (column == 'd')
		return (value >= 0) && (value <= UINT16_MAX);
	return ((value >= -HT_MAX_LOG) && (value <= HT_MAX_LOG)) ||
	       ((column == 'h') && (value == HT_NO_HINT));
}

static int _get_rows(const json_object *object, const char *key,
		     stored_rows_t *rows, const char *columns, int most,
		     ht_error_t *error)
{
	const char *text = ht_json_get_text(object, key);

	if (!text)
		return HT_FAIL(error, "\"%s\" is missing", key);
	for (rows->count = 0; *text; rows->count++) {
		if (rows->count == most)
			return HT_FAIL(error, "\"%s\" has more than %d rows",
				       key, most);
		for (int c = 0; columns[c]; c++) {
			char *end, after = columns[c + 1] ? ',' : ' ';
			int64_t value = strtoll(text, &end, 10);

			if ((end == text) || !_fits(columns[c], value) ||
			    (*end && (*end != after)))
				return HT_FAIL(error, "row %d of \"%s\" is bad",
					       rows->count + 1, key);
			rows->cells[rows->count][c] = value;
			text = *end ? (end + 1) : end;
		}
	}
	return 0;
}

static int _get_window(const json_object *object, const char *key,
		       ht_window_t *window, ht_error_t *error)
{
	stored_rows_t rows = { 0 };

	if (_get_rows(object, key, &rows, WINDOW_COLUMNS, HT_WINDOW, error))
		return -1;
	window->count = rows.count;
	for (int i = 0; i < rows.count; i++)
		window->values[i] = (ht_log_t) rows.cells[i][0];
	return 0;
}

static ht_class_key_t _class_key_of(const int64_t *row)
{
	return (ht_class_key_t){ (uint16_t) row[0], (ht_log_t) row[1] };
}

static bool _get_flag(const json_object *object, const char *key)
{
	return json_object_get_boolean(
		ht_json_member(object, key, json_type_boolean));
}

/* Version 1 has none, and its samples may have been placed by their size. */
static int _load_runs(ht_class_runs_t *runs, const json_object *json,
		      ht_error_t *error)
{
	stored_rows_t rows = { 0 };

	if (ht_json_get_text(json, "runs") &&
	    _get_rows(json, "runs", &rows, RUNS_COLUMNS, HT_MAX_SPEEDUPS,
		      error))
		return -1;
	runs->count = rows.count;
	for (int i = 0; i < rows.count; i++) {
		const int64_t *row = rows.cells[i];

		if (!row[1] || (row[1] > HT_WINDOW))
			return HT_FAIL(error, "row %d of \"runs\" is bad",
				       i + 1);
		runs->classes[i] = (ht_runs_on_class_t){ (ht_log_t) row[0],
							 (uint16_t) row[1],
							 (ht_log_t) row[2],
							 (ht_log_t) row[3] };
	}
	return 0;
}

static ht_kind_key_t _get_key(const json_object *json)
{
	return ht_kind_key(
		ht_json_get_text(json, "kind"), _get_flag(json, "gpu"),
		(uint32_t) fmax(0, fmin(ht_json_get_number(json, "size", 0),
					UINT32_MAX)));
}

static int _load_kind(ht_history_t *history, ht_user_t *user,
		      const json_object *json, ht_error_t *error)
{
	const json_object *successor =
		ht_json_member(json, "successor", json_type_object);
	ht_kind_key_t key = _get_key(json);
	ht_profile_t *profile;
	stored_rows_t rows = { 0 };

	if (!ht_json_get_text(json, "kind"))
		return HT_FAIL(error, "a kind has no name");
	if (_get_rows(json, "samples", &rows, SAMPLE_COLUMNS, HT_WINDOW, error))
		return -1;
	if (!rows.count)
		return HT_FAIL(error, "a kind has no samples");
	profile = ht_history_touch_kind(history, user, &key);
	if (successor)
		profile->successor = _get_key(successor);
	profile->sample_count = rows.count;
	for (int i = 0; i < rows.count; i++) {
		const int64_t *row = rows.cells[i];

		profile->samples[i] =
			(ht_sample_t){ _class_key_of(row), (uint16_t) row[2],
				       (ht_log_t) row[3], (ht_log_t) row[4] };
	}
	if (_get_rows(json, "speedups", &rows, SPEEDUP_COLUMNS, HT_MAX_SPEEDUPS,
		      error))
		return -1;
	profile->speedup_count = rows.count;
	for (int i = 0; i < rows.count; i++)
		profile->speedups[i] =
			(ht_speedup_t){ _class_key_of(rows.cells[i]),
					(ht_log_t) rows.cells[i][2] };
	ht_profile_summarise(profile);
	return _load_runs(&profile->runs, json, error);
}

/* Version 1 has none. */
static int _load_timeouts(ht_user_t *user, const json_object *json,
			  ht_error_t *error)
{
	stored_rows_t rows = { 0 };

	if (ht_json_get_text(json, "timeouts") &&
	    _get_rows(json, "timeouts", &rows, TIMEOUT_COLUMNS, HT_MAX_TIMEOUTS,
		      error))
		return -1;
	user->timeout_count = rows.count;
	for (int i = 0; i < rows.count; i++)
		user->timeouts[i] =
			(ht_timeout_t){ (uint16_t) rows.cells[i][0],
					(uint32_t) rows.cells[i][1],
					(ht_log_t) rows.cells[i][2] };
	return 0;
}

static int _load_user(ht_history_t *history, const json_object *json,
		      ht_error_t *error)
{
	json_object *kinds = ht_json_member(json, "kinds", json_type_array);
	double uid = ht_json_get_number(json, "uid", -1);
	ht_user_t *user;

	if ((uid < 0) || (uid > UINT32_MAX) || !kinds)
		return HT_FAIL(error, "\"uid\" or \"kinds\" is missing or bad");
	user = ht_history_touch_user(history, (uint32_t) uid);
	user->has_voted = _get_flag(json, "has_voted");
	if (_get_window(json, "hint_errors", &user->hint_errors, error) ||
	    _get_window(json, "habit", &user->habit, error) ||
	    _get_window(json, "work", &user->work, error) ||
	    _load_timeouts(user, json, error))
		return -1;
	ht_user_summarise(user);
	for (size_t i = 0; i < json_object_array_length(kinds); i++)
		if (_load_kind(history, user,
			       json_object_array_get_idx(kinds, i), error))
			return -1;
	return 0;
}

static int _load_node(ht_history_t *history, const json_object *json,
		      ht_error_t *error)
{
	const char *node = ht_json_get_text(json, "node");
	ht_node_votes_t *node_votes;
	stored_rows_t rows = { 0 };

	if (!node || (strlen(node) > MAX_NODE_NAME))
		return HT_FAIL(error, "\"node\" is missing or too long");
	if (_get_rows(json, "class", &rows, CLASS_COLUMNS, 1, error))
		return -1;
	node_votes = ht_history_touch_node(history, node);
	node_votes->class_key = _class_key_of(rows.cells[0]);
	if (_get_rows(json, "votes", &rows, VOTE_COLUMNS, HT_MAX_VOTES, error))
		return -1;
	node_votes->vote_count = rows.count;
	for (int i = 0; i < rows.count; i++)
		node_votes->votes[i] =
			(ht_vote_t){ (uint32_t) rows.cells[i][0],
				     (ht_log_t) rows.cells[i][1],
				     (uint16_t) rows.cells[i][2] };
	return 0;
}

static int
_load_list(ht_history_t *history, const json_object *json, const char *key,
	   int (*load)(ht_history_t *, const json_object *, ht_error_t *),
	   ht_error_t *error)
{
	json_object *list = ht_json_member(json, key, json_type_array);

	if (!list)
		return HT_FAIL(error, "\"%s\" is missing", key);
	for (size_t i = 0; i < json_object_array_length(list); i++)
		if (load(history, json_object_array_get_idx(list, i), error))
			return HT_FAIL(error, "%s[%zu]: %s", key, i,
				       error->text);
	return 0;
}

ht_history_t *ht_history_from_json(const json_object *json, ht_error_t *error)
{
	ht_history_t *history = ht_history_create();

	if (!_load_list(history, json, "users", _load_user, error) &&
	    !_load_list(history, json, "nodes", _load_node, error))
		return history;
	ht_history_destroy(history);
	return NULL;
}

static void *_decode(const json_object *json, ht_error_t *error)
{
	return ht_history_from_json(json, error);
}

const ht_store_t ht_history_store = { .format = HT_HISTORY_FORMAT,
				      .version = HT_HISTORY_VERSION,
				      .decode = _decode };
