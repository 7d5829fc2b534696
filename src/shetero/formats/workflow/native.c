/* SPDX-License-Identifier: GPL-2.0-or-later */
/* hetero's own workflow format, which doc/workflows.md describes. */
#include <stdlib.h>

#include "src/shetero/formats/workflow/foreach.h"
#include "src/shetero/formats/workflow/readers.h"
#include "src/shetero/formats/workflow/variants.h"

#define NEWEST_VERSION 2

/* An item is a parent's id, or a map that says more about the edge. */
static int _read_parent(builder_t *builder, const tree_t *item,
			builder_edge_t edge)
{
	static const char *const keys[] = { "task", "bytes", "stage_in", NULL };
	const tree_t *bytes = tree_get(item, "bytes");
	const tree_t *stage_in = tree_get(item, "stage_in");

	edge.line = item->line;
	edge.parent = item->text ? item->text : tree_get_text(item, "task");
	if ((item->kind == TREE_MAP) &&
	    fields_check_keys(builder, item, "a parent", keys))
		return -1;
	if (!edge.parent)
		return BUILDER_FAIL(
			builder, item->line,
			"a parent must be an id, or have \"task: ID\"");
	if (stage_in && !(edge.stage_in = fields_command(builder, stage_in)))
		return -1;
	if (bytes && fields_bytes(builder, bytes, &edge.bytes))
		return -1;
	/* No bytes is how a file says that an edge only orders two tasks. */
	if (bytes && edge.bytes)
		edge.bytes = builder_size(builder, edge.bytes, bytes->line);
	return builder_add_edge(builder, edge);
}

static int _read_parents(builder_t *builder, const fields_t *fields)
{
	const tree_t *parents = fields->parents;
	builder_edge_t edge = { .child = fields->task.id,
				.bytes = BUILDER_DERIVED_BYTES };

	if (!parents)
		return 0;
	if (fields->stage_in &&
	    !(edge.stage_in = fields_command(builder, fields->stage_in)))
		return -1;
	if (parents->kind != TREE_LIST)
		return _read_parent(builder, parents, edge);
	for (TREE_ITEMS(parents, item)) {
		if (_read_parent(builder, item, edge))
			return -1;
	}
	return 0;
}

/* In a map of tasks the key is the id, and the value may be just a command. */
static int _read_fields(builder_t *builder, fields_t *fields,
			const tree_t *node)
{
	if (node->key && node->text)
		fields->task.command = node->text;
	else if ((!node->key || node->kind) &&
		 fields_read(builder, fields, node, FIELDS_IN_TASK))
		return -1;
	if (node->key && fields->id && strcmp(node->key, fields->id->text) != 0)
		return BUILDER_FAIL(builder, fields->id->line,
				    "task \"%s\" cannot have a second id",
				    node->key);
	if (!fields->parents && fields->stage_in && tree_get(node, "stage_in"))
		return BUILDER_FAIL(builder, fields->stage_in->line,
				    "stage_in needs a parent to fetch from");
	fields->task.id = fields->id ? fields->id->text : node->key;
	return 0;
}

static int _read_task(builder_t *builder, variants_library_t *library,
		      sheets_t *sheets, const fields_t *defaults,
		      const tree_t *node)
{
	fields_t fields = *defaults;

	if (_read_fields(builder, &fields, node) ||
	    builder_check_id(builder, fields.task.id, node->line))
		return -1;
	fields.task.id = pool_text(&builder->scratch, fields.task.id);
	fields.task.line = node->line;
	if (!fields.variants)
		fields.task.estimate *= fields.scale;
	else if (variants_read(builder, library, &fields))
		return -1;
	if (foreach_add_tasks(builder, sheets, &fields))
		return -1;
	return _read_parents(builder, &fields);
}

static int _read(builder_t *builder, variants_library_t *library,
		 sheets_t *sheets, const tree_t *root)
{
	static const char *const keys[] = { "version",	"name",	 "defaults",
					    "variants", "tasks", NULL };
	const tree_t *tasks = tree_get(root, "tasks");
	const tree_t *common = tree_get(root, "defaults");
	fields_t defaults = { .task.spec.request.cpus_per_task = 1,
			      .scale = 1 };

	if (root->kind && (root->kind != TREE_MAP))
		return BUILDER_FAIL(builder, root->line,
				    "not a workflow: expected YAML or JSON "
				    "with \"tasks\", Pegasus DAX, or WfFormat");
	builder->workflow->version =
		fields_version(builder, root, NEWEST_VERSION);
	if (!builder->workflow->version ||
	    (root->kind &&
	     fields_check_keys(builder, root, "a workflow", keys)) ||
	    variants_add_sets(builder, library, tree_get(root, "variants")) ||
	    (common &&
	     fields_read(builder, &defaults, common, FIELDS_IN_DEFAULTS)))
		return -1;
	if (tasks && tasks->text)
		return BUILDER_FAIL(builder, tasks->line,
				    "tasks must be a list, or a map by id");
	for (TREE_ITEMS(tasks, task)) {
		if ((task->key || task->kind) &&
		    _read_task(builder, library, sheets, &defaults, task))
			return -1;
	}
	return foreach_expand_edges(builder, sheets);
}

int native_read(builder_t *builder, const tree_t *root)
{
	variants_library_t library = { 0 };
	sheets_t sheets = { 0 };
	int status = _read(builder, &library, &sheets, root);

	builder->workflow->format = "hetero";
	builder->workflow->name = tree_get_text(root, "name");
	variants_free_library(&library);
	foreach_free(&sheets);
	return status;
}
