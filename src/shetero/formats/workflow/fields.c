/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/fields.h"

#include <stdlib.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/options.h"

#define MAX_WORDS 1000

#define TASK (FIELDS_IN_TASK | FIELDS_IN_DEFAULTS)
#define ANY (TASK | FIELDS_IN_VARIANT)

typedef enum {
	KEY_ID,
	KEY_NAME,
	KEY_COMMAND,
	KEY_PARENTS,
	KEY_FOREACH,
	KEY_ESTIMATE,
	KEY_OUTPUT,
	KEY_CPUS,
	KEY_GPUS,
	KEY_MEMORY,
	KEY_TIME,
	KEY_PARTITION,
	KEY_DEVICES,
	KEY_OPTIONS,
	KEY_ENV,
	KEY_SHELL,
	KEY_STAGE_IN,
	KEY_VARIANTS,
	KEY_SCALE,
	KEY_COUNT
} field_key_t;

static const struct {
	const char *name;
	int places;
	const char *example; /* for keys that take a single value */
} keys[KEY_COUNT] = {
	[KEY_ID] = { "id", FIELDS_IN_TASK, NULL },
	[KEY_NAME] = { "name", ANY, "align" },
	[KEY_COMMAND] = { "command", ANY, NULL },
	[KEY_PARENTS] = { "parents", FIELDS_IN_TASK, NULL },
	[KEY_FOREACH] = { "foreach", FIELDS_IN_TASK, NULL },
	[KEY_ESTIMATE] = { "estimate", ANY, "90.5, 20m or 1:30:00" },
	[KEY_OUTPUT] = { "output", TASK, NULL },
	[KEY_CPUS] = { "cpus", ANY, "4" },
	[KEY_GPUS] = { "gpus", ANY, "1 or a100:2" },
	[KEY_MEMORY] = { "memory", ANY, "500M or 4G" },
	[KEY_TIME] = { "time", ANY, "30m or 1-12:00:00" },
	[KEY_PARTITION] = { "partition", ANY, "batch" },
	[KEY_DEVICES] = { "devices", TASK, NULL },
	[KEY_OPTIONS] = { "options", TASK, NULL },
	[KEY_ENV] = { "env", TASK, NULL },
	[KEY_SHELL] = { "shell", TASK, "/bin/bash" },
	[KEY_STAGE_IN] = { "stage_in", TASK, NULL },
	[KEY_VARIANTS] = { "variants", TASK, NULL },
	[KEY_SCALE] = { "scale", TASK, "2.5" },
};

/* The text of a single value; NULL, with the error set, for anything else. */
static const char *_text_of(builder_t *builder, const tree_t *node)
{
	if (!node->text)
		(void) BUILDER_FAIL(builder, node->line,
				    "%s must be a single value",
				    node->key ? node->key : "this item");
	return node->text;
}

const char *fields_command(builder_t *builder, const tree_t *node)
{
	draft_t draft;

	if ((node->kind != TREE_LIST) || !node->count)
		return _text_of(builder, node);
	for (TREE_ITEMS(node, word)) {
		if (!_text_of(builder, word))
			return NULL;
	}
	draft_open(&draft);
	for (TREE_ITEMS(node, word)) {
		fputs((word == node->items) ? "" : " ", draft.out);
		shell_quote(draft.out, word->text);
	}
	return pool_take(&builder->workflow->pool, draft_close(&draft));
}

int fields_bytes(builder_t *builder, const tree_t *node, double *bytes)
{
	const char *text = _text_of(builder, node);

	if (!text)
		return -1;
	if (!ht_parse_bytes(text + (*text == '-'), bytes))
		return BUILDER_FAIL(builder, node->line,
				    "%s \"%s\" is not a size such as 1.5G",
				    node->key, text);
	*bytes *= (*text == '-') ? -1 : 1;
	return 0;
}

/* A list's items as they are, or one text split as a shell would. */
static int _collect_words(builder_t *builder, const tree_t *node,
			  workflow_words_t *words)
{
	if (node->kind == TREE_MAP)
		return BUILDER_FAIL(builder, node->line,
				    "%s must be text or a list", node->key);
	if (node->text && shell_split(words, node->text, builder->error))
		return BUILDER_FAIL(builder, node->line, "%s: %s", node->key,
				    builder->error->text);
	for (TREE_ITEMS(node, item)) {
		const char *text = _text_of(builder, item);
		size_t length = text ? strcspn(text, "= ") : 0;

		if (!text)
			return -1;
		/* An item such as "-p long" is an option and its value. */
		if ((*text == '-') && (text[length] == ' ')) {
			HT_PUSH(words->items, words->count,
				ht_strndup(text, length));
			text += length + strspn(text + length, " ");
		}
		HT_PUSH(words->items, words->count, ht_strdup(text));
	}
	if (words->count > MAX_WORDS)
		return BUILDER_FAIL(builder, node->line,
				    "%s has more than %d items", node->key,
				    MAX_WORDS);
	return 0;
}

static int _keep_devices(const workflow_words_t *words, workflow_task_t *task,
			 pool_t *pool, ht_error_t *error)
{
	task->devices.items = pool_alloc(pool, words->count, sizeof(char *));
	task->devices.count = words->count;
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];

		if (!*word || strpbrk(word, " ,|&*()[]"))
			return HT_FAIL(error,
				       "\"%s\" is not one node feature; write "
				       "a list such as [icelake, genoa]",
				       word);
		task->devices.items[i] = pool_text(pool, word);
	}
	return 0;
}

static int _read_words(builder_t *builder, workflow_task_t *task,
		       const tree_t *node, field_key_t key)
{
	pool_t *pool = &builder->workflow->pool;
	workflow_words_t words = { 0 };
	int status = _collect_words(builder, node, &words);

	if (!status &&
	    ((key == KEY_DEVICES)
		     ? _keep_devices(&words, task, pool, builder->error)
		     : options_read(&words, &task->options, &task->spec, pool,
				    builder->error)))
		status = BUILDER_FAIL(builder, node->line, "%s: %s", node->key,
				      builder->error->text);
	shell_free_words(&words);
	return status;
}

static int _read_environment(builder_t *builder, workflow_words_t *words,
			     const tree_t *node)
{
	pool_t *pool = &builder->workflow->pool;
	char **items;

	if ((node->kind != TREE_MAP) ||
	    ((words->count + node->count) > MAX_WORDS))
		return BUILDER_FAIL(builder, node->line,
				    "env must map at most %d names to values",
				    MAX_WORDS);
	items = pool_alloc(pool, words->count + node->count, sizeof(*items));
	if (words->count)
		memcpy(items, words->items, words->count * sizeof(*items));
	words->items = items;
	for (TREE_ITEMS(node, item)) {
		if (!shell_is_name(item->key))
			return BUILDER_FAIL(builder, item->line,
					    "\"%s\" is not a variable's name",
					    item->key);
		if (item->kind && !_text_of(builder, item))
			return -1;
		items[words->count++] = pool_take(
			pool, ht_format("%s=%s", item->key,
					item->text ? item->text : ""));
	}
	return 0;
}

static bool _set_request(workflow_task_t *task, const char *option,
			 const char *text)
{
	return ht_request_set(&task->spec.request, option, text, NULL) ==
	       HT_OPTION_SET;
}

static bool _set_value(builder_t *builder, fields_t *fields, field_key_t key,
		       const tree_t *node)
{
	workflow_task_t *task = &fields->task;
	pool_t *pool = &builder->workflow->pool;
	const char *text = node->text;
	double number;

	switch (key) {
	case KEY_NAME:
		task->name = ht_make_printable(pool_text(pool, text));
		return *text;
	case KEY_ESTIMATE:
		if (!ht_parse_duration(text + (*text == '-'), 1, &number))
			return false;
		task->estimate = builder_run_time(
			builder, (*text == '-') ? 0 : number, node->line);
		return true;
	case KEY_CPUS:
		options_drop(&task->options, OPTIONS_CPUS, pool);
		return _set_request(task, "cpus-per-task", text);
	case KEY_GPUS:
		return _set_request(task, "gpus-per-node", text);
	case KEY_MEMORY:
		options_drop(&task->options, OPTIONS_MEMORY, pool);
		return _set_request(task, "mem", text) &&
		       task->spec.request.memory_mb;
	case KEY_TIME:
		return job_spec_set_time(&task->spec, text);
	case KEY_PARTITION:
		task->spec.partition = text;
		return *text;
	case KEY_SHELL:
		task->shell = text;
		return *text;
	default:
		return ht_parse_number(text, &fields->scale) &&
		       (fields->scale >= 1e-9) && (fields->scale <= 1e9);
	}
}

static int _set(builder_t *builder, fields_t *fields, field_key_t key,
		const tree_t *node)
{
	workflow_task_t *task = &fields->task;

	switch (key) {
	case KEY_ID:
		fields->id = node;
		return _text_of(builder, node) ? 0 : -1;
	case KEY_COMMAND:
		return (task->command = fields_command(builder, node)) ? 0 : -1;
	case KEY_PARENTS:
		fields->parents = node;
		return 0;
	case KEY_FOREACH:
		fields->sheet = node;
		return _text_of(builder, node) ? 0 : -1;
	case KEY_STAGE_IN:
		fields->stage_in = node;
		return 0;
	case KEY_VARIANTS:
		fields->variants = node;
		return 0;
	case KEY_OUTPUT:
		if (fields_bytes(builder, node, &task->output))
			return -1;
		task->output = builder_size(builder, task->output, node->line);
		return 0;
	case KEY_DEVICES:
	case KEY_OPTIONS:
		return _read_words(builder, task, node, key);
	case KEY_ENV:
		return _read_environment(builder, &task->environment, node);
	default:
		if (!_text_of(builder, node))
			return -1;
		if (_set_value(builder, fields, key, node))
			return 0;
		return BUILDER_FAIL(builder, node->line,
				    "%s \"%s\" is not a value such as %s",
				    node->key, node->text, keys[key].example);
	}
}

/* Keys that hold anchors, and notes for people. */
static bool _is_ignored(const tree_t *item)
{
	return (*item->key == '.') || !strncmp(item->key, "x-", 2) ||
	       tree_key_is(item, "description");
}

static int _refuse_key(builder_t *builder, const tree_t *item, const char *what,
		       const char *const *names)
{
	draft_t list;

	draft_open(&list);
	for (size_t i = 0; names[i]; i++)
		fprintf(list.out, "%s%s", i ? ", " : "", names[i]);
	(void) BUILDER_FAIL(builder, item->line,
			    "unknown key \"%.100s\"; %s may have %s", item->key,
			    what, draft_close(&list));
	free(list.text);
	return -1;
}

int fields_check_keys(builder_t *builder, const tree_t *map, const char *what,
		      const char *const *names)
{
	uint32_t seen = 0;

	if (map->kind != TREE_MAP)
		return BUILDER_FAIL(builder, map->line,
				    "%s must consist of \"key: value\" pairs",
				    what);
	for (TREE_ITEMS(map, item)) {
		size_t i = 0;

		while (names[i] && !tree_key_is(item, names[i]))
			i++;
		if (!names[i] && !_is_ignored(item))
			return _refuse_key(builder, item, what, names);
		if (names[i] && (seen & (1U << i)))
			return BUILDER_FAIL(builder, item->line,
					    "%s is given twice", item->key);
		seen |= 1U << i;
	}
	return 0;
}

unsigned fields_version(builder_t *builder, const tree_t *root, unsigned newest)
{
	const tree_t *node = tree_get(root, "version");
	double number;

	if (!node)
		return 1;
	for (unsigned version = 1; version <= newest; version++)
		if (node->text && ht_parse_number(node->text, &number) &&
		    (number == version))
			return version;
	(void) BUILDER_FAIL(builder, node->line,
			    "this shetero reads up to version %u, not \"%s\"",
			    newest, node->text ? node->text : "");
	return 0;
}

static int _read_map(builder_t *builder, fields_t *fields, const tree_t *map,
		     fields_place_t place, int depth)
{
	const tree_t *merged = tree_get(map, "<<"), *node;
	const char *names[KEY_COUNT + 2] = { NULL };
	size_t count = 0;

	for (field_key_t key = 0; key < KEY_COUNT; key++)
		if (keys[key].places & place)
			names[count++] = keys[key].name;
	names[count] = "<<";
	if (fields_check_keys(builder, map,
			      (place == FIELDS_IN_VARIANT) ? "a variant"
			      : (place == FIELDS_IN_TASK)  ? "a task"
							   : "defaults",
			      names))
		return -1;
	if (merged && (depth == KEY_COUNT))
		return BUILDER_FAIL(builder, map->line, "merges nest too deep");
	/*
	 * YAML's merge key: the map's own keys win, and then the earlier map.
	 */
	count = (merged && (merged->kind == TREE_LIST)) ? merged->count
							: (merged != NULL);
	while (count--) {
		node = (merged->kind == TREE_LIST) ? &merged->items[count]
						   : merged;
		if (_read_map(builder, fields, node, place, depth + 1))
			return -1;
	}
	for (field_key_t key = 0; key < KEY_COUNT; key++)
		if ((node = tree_get(map, keys[key].name)) &&
		    _set(builder, fields, key, node))
			return -1;
	return 0;
}

int fields_read(builder_t *builder, fields_t *fields, const tree_t *map,
		fields_place_t place)
{
	return _read_map(builder, fields, map, place, 0);
}
