/* SPDX-License-Identifier: GPL-2.0-or-later */
/* WfCommons' WfFormat, versions 1.0 to 1.5. */
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/readers.h"

typedef struct {
	builder_t *builder;
	const char *id_key; /* the member that "parents" refers to */
	ht_map_t sizes; /* version 1.5: a file's id to its bytes */
} wfformat_reader_t;

/* Keys were renamed between versions. */
static const tree_t *_either(const tree_t *map, const char *key,
			     const char *older)
{
	const tree_t *member = tree_get(map, key);

	return member ? member : tree_get(map, older);
}

static int _number(builder_t *builder, const tree_t *node, double *value)
{
	if (node->text && ht_parse_number(node->text, value))
		return 0;
	return BUILDER_FAIL(builder, node->line, "%s is not a number",
			    node->key);
}

static int _check_list(builder_t *builder, const tree_t *node, tree_kind_t kind)
{
	if (node && (node->kind != TREE_LIST))
		return BUILDER_FAIL(builder, node->line, "%s must be a list",
				    node->key);
	for (TREE_ITEMS(node, item)) {
		if (item->kind != kind)
			return BUILDER_FAIL(
				builder, item->line, "%s must be a list of %s",
				node->key,
				(kind == TREE_MAP) ? "objects" : "strings");
	}
	return 0;
}

static int _file_size(builder_t *builder, const tree_t *file, double *bytes)
{
	const tree_t *size = _either(file, "sizeInBytes", "size");

	*bytes = 0;
	if (size && _number(builder, size, bytes))
		return -1;
	if (size)
		*bytes = builder_size(builder, *bytes, size->line);
	return 0;
}

static void _read_command(builder_t *builder, workflow_task_t *task,
			  const tree_t *command)
{
	const char *program = tree_get_text(command, "program");
	const tree_t *arguments = tree_get(command, "arguments");
	draft_t draft;

	/* Nextflow records a whole script as the program. */
	task->command = program;
	if (!program || !arguments || !arguments->count)
		return;
	shell_quote(draft_open(&draft), program);
	for (TREE_ITEMS(arguments, argument)) {
		fputc(' ', draft.out);
		shell_quote(draft.out, argument->text ? argument->text : "");
	}
	task->command =
		pool_take(&builder->workflow->pool, draft_close(&draft));
}

/* What was recorded when the task ran. */
static int _read_run(builder_t *builder, workflow_task_t *task,
		     const tree_t *run)
{
	const tree_t *time = _either(run, "runtimeInSeconds", "runtime");
	const tree_t *cores = _either(run, "coreCount", "cores");
	double value;

	if (time && _number(builder, time, &value))
		return -1;
	if (time)
		task->estimate = builder_run_time(builder, value, time->line);
	if (cores && _number(builder, cores, &value))
		return -1;
	if (cores)
		task->spec.request.cpus_per_task = builder_cpus(value);
	_read_command(builder, task, tree_get(run, "command"));
	return 0;
}

/* Pegasus numbers its tasks' names, as in "mViewer_ID0000057". */
static void _read_name(builder_t *builder, workflow_task_t *task,
		       const tree_t *node)
{
	const tree_t *given = _either(node, "category", "name");
	char *name, *suffix;

	if (!given || !given->text || !*given->text)
		return;
	name = pool_text(&builder->workflow->pool, given->text);
	suffix = strrchr(name, '_');
	if (suffix && (suffix > name) && !strncmp(suffix, "_ID", 3) &&
	    suffix[3] && !suffix[3 + strspn(suffix + 3, "0123456789")])
		*suffix = '\0';
	task->name = ht_make_printable(name);
}

static int _read_edges(builder_t *builder, const char *id, const tree_t *list,
		       bool are_parents)
{
	if (_check_list(builder, list, TREE_TEXT))
		return -1;
	for (TREE_ITEMS(list, other)) {
		builder_edge_t edge = { .parent =
						are_parents ? other->text : id,
					.child = are_parents ? id : other->text,
					.line = other->line,
					.bytes = BUILDER_DERIVED_BYTES };

		if (builder_add_edge(builder, edge))
			return -1;
	}
	return 0;
}

/* Up to version 1.4, each task describes its own files. */
static int _read_own_files(builder_t *builder, const tree_t *files)
{
	if (_check_list(builder, files, TREE_MAP))
		return -1;
	for (TREE_ITEMS(files, file)) {
		const tree_t *name = _either(file, "name", "id");
		const char *link = tree_get_text(file, "link");
		double bytes;

		if (_file_size(builder, file, &bytes))
			return -1;
		if (name && name->text && link)
			builder_add_use(builder, name->text, bytes,
					!strcasecmp(link, "output"));
	}
	return 0;
}

static int _read_file_ids(wfformat_reader_t *reader, const tree_t *ids,
			  bool are_outputs)
{
	if (_check_list(reader->builder, ids, TREE_TEXT))
		return -1;
	for (TREE_ITEMS(ids, id)) {
		const double *bytes =
			ht_map_get(&reader->sizes, HT_TEXT_KEY(id->text));

		builder_add_use(reader->builder, id->text, bytes ? *bytes : 0,
				are_outputs);
	}
	return 0;
}

static int _read_task(wfformat_reader_t *reader, const tree_t *node)
{
	builder_t *builder = reader->builder;
	workflow_task_t *task = builder_add_task(
		builder, tree_get_text(node, reader->id_key), node->line);

	if (!task)
		return -1;
	_read_name(builder, task, node);
	if (_read_run(builder, task, node) ||
	    _read_edges(builder, task->id, tree_get(node, "parents"), true) ||
	    _read_edges(builder, task->id, tree_get(node, "children"), false) ||
	    _read_own_files(builder, tree_get(node, "files")) ||
	    _read_file_ids(reader, tree_get(node, "inputFiles"), false))
		return -1;
	return _read_file_ids(reader, tree_get(node, "outputFiles"), true);
}

static int _read_sizes(wfformat_reader_t *reader, const tree_t *files)
{
	builder_t *builder = reader->builder;

	if (_check_list(builder, files, TREE_MAP))
		return -1;
	for (TREE_ITEMS(files, file)) {
		const char *id = tree_get_text(file, "id");
		double *bytes =
			pool_alloc(&builder->scratch, 1, sizeof(*bytes));

		if (_file_size(builder, file, bytes))
			return -1;
		if (id)
			ht_map_put(&reader->sizes, HT_TEXT_KEY(id), bytes);
	}
	return 0;
}

static int _read_execution(builder_t *builder, const tree_t *runs)
{
	if (_check_list(builder, runs, TREE_MAP))
		return -1;
	for (TREE_ITEMS(runs, run)) {
		const char *id = tree_get_text(run, "id");
		workflow_task_t *task =
			builder_find_task(builder, id ? id : "");

		if (!task)
			return BUILDER_FAIL(builder, run->line,
					    "task \"%s\" ran, but is not in "
					    "the specification",
					    id ? id : "");
		if (_read_run(builder, task, run))
			return -1;
	}
	return 0;
}

/* Before 1.5, edges use names; yet some generators wrote ids there. */
static const char *_older_id_key(const tree_t *tasks)
{
	const char *wanted = NULL;

	for (TREE_ITEMS(tasks, task)) {
		const tree_t *parents = tree_get(task, "parents");

		if (!wanted && parents && parents->count)
			wanted = parents->items[0].text;
	}
	for (TREE_ITEMS(tasks, task)) {
		const char *id = tree_get_text(task, "id");
		const char *name = tree_get_text(task, "name");

		if (wanted && id && !strcmp(id, wanted) &&
		    (!name || strcmp(name, wanted) != 0))
			return "id";
	}
	return "name";
}

static int _read(wfformat_reader_t *reader, const tree_t *body)
{
	const tree_t *specification = tree_get(body, "specification");
	const tree_t *tasks =
		_either(specification ? specification : body, "tasks", "jobs");

	if (_check_list(reader->builder, tasks, TREE_MAP) ||
	    _read_sizes(reader, tree_get(specification, "files")))
		return -1;
	reader->id_key = specification ? "id" : _older_id_key(tasks);
	for (TREE_ITEMS(tasks, task)) {
		if (_read_task(reader, task))
			return -1;
	}
	return _read_execution(reader->builder,
			       tree_get(tree_get(body, "execution"), "tasks"));
}

bool wfformat_recognise(const tree_t *root)
{
	const tree_t *body = tree_get(root, "workflow");

	return tree_get(root, "schemaVersion") || (body && body->count);
}

int wfformat_read(builder_t *builder, const tree_t *root)
{
	const tree_t *version = tree_get(root, "schemaVersion");
	wfformat_reader_t reader = { .builder = builder };
	double number;
	int status;

	if (version && _number(builder, version, &number))
		return -1;
	if (version && ((number < 1) || (number > 1.5)))
		return BUILDER_FAIL(builder, version->line,
				    "WfFormat %s is not one of 1.0 to 1.5",
				    version->text);
	builder->workflow->format = "WfFormat";
	builder->workflow->name = tree_get_text(root, "name");
	status = _read(&reader, tree_get(root, "workflow"));
	ht_map_clear(&reader.sizes, NULL);
	return status;
}
