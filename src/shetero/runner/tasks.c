/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/tasks.h"

#include <ctype.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/runner/lines.h"

#define MIN_SIZE 1e-9
#define MAX_SIZE 1e18

typedef struct {
	task_list_t *list;
	const shape_t *usual;
} task_reader_t;

shape_t shape_default(void)
{
	return (shape_t){ .request = { .nodes = 1,
				       .max_nodes = 1,
				       .tasks_per_node = 1,
				       .cpus_per_task = 1 } };
}

static int _set_option(shape_t *shape, const char *option, const char *key,
		       const char *value, ht_error_t *error)
{
	ht_request_t *request = &shape->request;
	bool is_gpus = !strcasecmp(key, "gpus");
	const char *count = is_gpus ? strrchr(value, ':') : NULL;
	uint64_t number;

	if (!ht_parse_unsigned(count ? (count + 1) : value, &number) ||
	    (number > HT_MAX_TASK_CPUS) ||
	    (ht_request_set(request, option, value, NULL) != HT_OPTION_SET))
		return HT_FAIL(error,
			       "%s: expected a whole number from %d to %d, not "
			       "\"%.40s\"",
			       key, !is_gpus, HT_MAX_TASK_CPUS, value);
	return 0;
}

int shape_set(shape_t *shape, const char *key, const char *value,
	      ht_error_t *error)
{
	if (!strcasecmp(key, "cpus"))
		return _set_option(shape, "cpus-per-task", key, value, error);
	if (!strcasecmp(key, "gpus"))
		return _set_option(shape, "gpus-per-node", key, value, error);
	shape->step = true;
	if (!strcasecmp(key, "nodes"))
		return _set_option(shape, "nodes", key, value, error);
	if (!strcasecmp(key, "ntasks-per-node"))
		return _set_option(shape, "ntasks-per-node", key, value, error);
	if (!strcasecmp(key, "step"))
		return *value ? HT_FAIL(error, "step takes no value") : 0;
	return HT_FAIL(error,
		       "unknown key \"%.40s\": expected size, cpus, gpus, "
		       "step, nodes or ntasks-per-node",
		       key);
}

static int _read_keys(char *text, task_t *task, shape_t *shape,
		      ht_error_t *error)
{
	for (char *value; (value = strsep(&text, ", \t"));) {
		const char *key = strsep(&value, "=");

		if (!*key && !value)
			continue;
		if ((strcasecmp(key, "size") != 0) &&
		    (strcasecmp(key, "est") != 0)) {
			if (shape_set(shape, key, value ? value : "", error))
				return -1;
		} else if (!value || !ht_parse_number(value, &task->size) ||
			   (task->size < 0) || (task->size > MAX_SIZE)) {
			return HT_FAIL(error,
				       "%s: expected a number from 0 to %g, "
				       "not \"%.40s\"",
				       key, MAX_SIZE, value ? value : "");
		} else {
			task->size = HT_MAX(task->size, MIN_SIZE);
		}
	}
	return 0;
}

/*
 * Finds "hetero:" in a comment, which may have other parts, each after a '#'.
 */
static char *_keys_in(char *comment)
{
	for (char *hash = comment; hash; hash = strchr(hash + 1, '#')) {
		char *keys = hash + 1 + strspn(hash + 1, " \t");

		if (!ht_after_prefix(keys, "hetero:"))
			continue;
		*hash = keys[strcspn(keys, "#")] = '\0';
		return keys + strlen("hetero:");
	}
	return NULL;
}

/* Cuts the comment off if it is ours, and gives its keys. */
static char *_cut_keys(char *text)
{
	char quote = '\0';

	for (char *next = text; *next; next++) {
		if ((*next == '\\') && (quote != '\'') && next[1]) {
			next++;
		} else if (quote || strchr("'\"`", *next)) {
			quote = !quote		   ? *next
				: (*next == quote) ? '\0'
						   : quote;
		} else if ((*next == '#') &&
			   ((next == text) ||
			    isspace((unsigned char) next[-1]))) {
			return _keys_in(next);
		}
	}
	return NULL;
}

static int _find_shape(task_list_t *list, const shape_t *shape, uint32_t *index,
		       ht_error_t *error)
{
	for (*index = 0; *index < list->shape_count; (*index)++) {
		const shape_t *known = &list->shapes[*index];

		if ((known->step == shape->step) &&
		    !memcmp(&known->request, &shape->request,
			    sizeof(shape->request)))
			return 0;
	}
	if (list->shape_count == TASKS_MAX_SHAPES)
		return HT_FAIL(error,
			       "a list may have at most %d different needs",
			       TASKS_MAX_SHAPES);
	HT_PUSH(list->shapes, list->shape_count, *shape);
	return 0;
}

static bool _is_continued(const char *command)
{
	size_t length = strlen(command), backslashes = 0;

	while (length && (command[--length] == '\\'))
		backslashes++;
	return backslashes % 2;
}

static int _read_task(void *context, char *text, size_t number,
		      ht_error_t *error)
{
	task_reader_t *reader = context;
	task_list_t *list = reader->list;
	task_t task = { .line = number };
	shape_t shape = *reader->usual;
	char *keys = _cut_keys(text);

	if (*text == '#')
		return 0;
	if (!*ht_trim(text))
		return HT_FAIL(error, "\"# hetero:\" belongs at the end of its "
				      "command's line");
	if (_is_continued(text))
		return HT_FAIL(error, "a command must be on one line, but this "
				      "one ends in a backslash");
	if (list->count == TASKS_MAX)
		return HT_FAIL(error, "a list may have at most %d tasks",
			       TASKS_MAX);
	if (_read_keys(keys, &task, &shape, error) ||
	    _find_shape(list, &shape, &task.shape, error))
		return -1;
	task.command = ht_strdup(text);
	HT_PUSH(list->tasks, list->count, task);
	return 0;
}

static void _fill_sizes(task_list_t *list)
{
	double sum = 0;
	size_t given = 0;

	for (size_t i = 0; i < list->count; i++) {
		sum += list->tasks[i].size;
		given += (list->tasks[i].size > 0);
	}
	for (size_t i = 0; i < list->count; i++)
		if (!list->tasks[i].size)
			list->tasks[i].size = given ? (sum / given) : 1;
}

static int _by_key(const void *left, const void *right)
{
	const task_t *a = *(task_t *const *) left,
		     *b = *(task_t *const *) right;

	return (a->key != b->key) ? HT_COMPARE(a->key, b->key)
				  : HT_COMPARE(a->line, b->line);
}

/* FNV-1a. Logs hold the keys, so it cannot change. */
static uint64_t _hash(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = (hash ^ (unsigned char) *text) * UINT64_C(0x100000001b3);
	return hash;
}

/* A repeated command is told apart by how often it came before. */
static void _set_keys(task_list_t *list)
{
	task_t **sorted = ht_alloc(list->count, sizeof(*sorted));

	for (size_t i = 0; i < list->count; i++) {
		sorted[i] = &list->tasks[i];
		sorted[i]->key =
			_hash(UINT64_C(0xcbf29ce484222325), sorted[i]->command);
	}
	qsort(sorted, list->count, sizeof(*sorted), _by_key);
	for (size_t i = 1, first = 0; i < list->count; i++) {
		char repeat[32];

		if (sorted[i]->key != sorted[first]->key) {
			first = i;
			continue;
		}
		snprintf(repeat, sizeof(repeat), "\n%zu", i - first);
		sorted[i]->key = _hash(sorted[i]->key, repeat);
	}
	free(sorted);
}

int tasks_read(task_list_t *list, FILE *file, const char *name,
	       const shape_t *usual, ht_error_t *error)
{
	task_reader_t reader = { list, usual };

	if (lines_read(file, name, _read_task, &reader, error))
		return -1;
	_fill_sizes(list);
	_set_keys(list);
	return 0;
}

void tasks_free(task_list_t *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->tasks[i].command);
	free(list->tasks);
	free(list->shapes);
}
