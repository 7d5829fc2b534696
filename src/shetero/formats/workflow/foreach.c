/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/foreach.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/formats/config/conf.h"
#include "src/shetero/formats/workflow/samples.h"

#define MAX_SHEET_BYTES ((size_t) 256 << 20)

typedef struct {
	const samples_t *sheet;
	size_t first_task;
	unsigned line;
} task_rows_t;

static const samples_t *_read_sheet(builder_t *builder, const char *path)
{
	samples_t *sheet = pool_alloc(&builder->scratch, 1, sizeof(*sheet));
	source_t source;
	int status =
		source_read(&source, path, MAX_SHEET_BYTES, builder->error) ||
		samples_parse(sheet, path, source.text,
			      &builder->workflow->pool, builder->error);

	free(source.text);
	return status ? NULL : sheet;
}

/* One file is one sheet, however its path is spelt. */
static const samples_t *_find_sheet(builder_t *builder, sheets_t *sheets,
				    const tree_t *node)
{
	pool_t *scratch = &builder->scratch;
	const char *path = node->text, *real = NULL;
	const samples_t *sheet;

	errno = EPERM;
	if (builder->may_open_files) {
		if (access(path, F_OK))
			path = pool_take(scratch,
					 conf_beside(builder->path, path));
		real = pool_take(scratch, realpath(path, NULL));
	}
	if (!real) {
		(void) BUILDER_FAIL(builder, node->line, "cannot read %s: %s",
				    node->text, strerror(errno));
		return NULL;
	}
	if (!(sheet = ht_map_get(&sheets->sheet_by_path, HT_TEXT_KEY(real))) &&
	    (sheet = _read_sheet(builder, path)))
		ht_map_put(&sheets->sheet_by_path, HT_TEXT_KEY(real),
			   (void *) sheet);
	return sheet;
}

/* The builder knows only the ids of a task's rows. */
static int _check_id(builder_t *builder, const sheets_t *sheets,
		     const workflow_task_t *task)
{
	const task_rows_t *twin =
		ht_map_get(&sheets->rows_by_id, HT_TEXT_KEY(task->id));

	if (twin)
		return BUILDER_FAIL(
			builder, task->line,
			"duplicate id \"%s\", first used on line %u", task->id,
			twin->line);
	return 0;
}

static int _add_task(builder_t *builder, workflow_task_t task)
{
	workflow_task_t *added = builder_add_task(builder, task.id, task.line);

	if (!added)
		return -1;
	task.id = added->id;
	task.name = task.name ? task.name : task.id;
	*added = task;
	return 0;
}

/*
 * A header "Sample" also sets $sample, which would otherwise be empty without a
 * word. Those copies come first, so that any variable of that name wins.
 */
static workflow_words_t _environment(const workflow_words_t *own,
				     const workflow_words_t *row, pool_t *pool)
{
	workflow_words_t all = { pool_alloc(pool, own->count + (2 * row->count),
					    sizeof(char *)),
				 0 };

	for (size_t i = 0; i < row->count; i++) {
		char *lower = ht_strdup(row->items[i]);

		for (char *at = lower; *at != '='; at++)
			*at = (char) tolower((unsigned char) *at);
		if (strcmp(lower, row->items[i]) != 0)
			all.items[all.count++] = pool_text(pool, lower);
		free(lower);
	}
	for (size_t i = 0; i < own->count; i++)
		all.items[all.count++] = own->items[i];
	for (size_t i = 0; i < row->count; i++)
		all.items[all.count++] = row->items[i];
	return all;
}

static int _add_row(builder_t *builder, const sheets_t *sheets,
		    workflow_task_t task, const sample_row_t *row)
{
	pool_t *pool = &builder->workflow->pool;

	task.environment =
		_environment(&task.environment, &row->variables, pool);
	task.id = pool_take(&builder->scratch,
			    ht_format("%s.%s", task.id, row->id));
	/* submit narrows and scales each task's variants in place. */
	task.variants = pool_copy(pool, task.variants, task.variant_count,
				  sizeof(*task.variants));
	return _check_id(builder, sheets, &task) ? -1
						 : _add_task(builder, task);
}

int foreach_add_tasks(builder_t *builder, sheets_t *sheets,
		      const fields_t *fields)
{
	workflow_task_t task = fields->task;
	task_rows_t rows = { .first_task = builder->workflow->task_count,
			     .line = task.line };

	if (_check_id(builder, sheets, &task))
		return -1;
	if (!fields->sheet)
		return _add_task(builder, task);
	if (!(rows.sheet = _find_sheet(builder, sheets, fields->sheet)))
		return -1;
	if (!task.name)
		task.name = pool_text(&builder->workflow->pool, task.id);
	for (size_t i = 0; i < rows.sheet->count; i++)
		if (_add_row(builder, sheets, task, &rows.sheet->rows[i]))
			return -1;
	ht_map_put(&sheets->rows_by_id, HT_TEXT_KEY(task.id),
		   pool_copy(&builder->scratch, &rows, 1, sizeof(rows)));
	return 0;
}

static int _add_edges(builder_t *builder, const sheets_t *sheets,
		      builder_edge_t edge)
{
	const workflow_task_t *tasks = builder->workflow->tasks;
	const task_rows_t *from = ht_map_get(&sheets->rows_by_id,
					     HT_TEXT_KEY(edge.parent)),
			  *to = ht_map_get(&sheets->rows_by_id,
					   HT_TEXT_KEY(edge.child));
	bool paired = from && to && (from->sheet == to->sheet);
	size_t parents = (from && !paired) ? from->sheet->count : 1;

	for (size_t row = 0; row < (to ? to->sheet->count : 1); row++) {
		if (to)
			edge.child = tasks[to->first_task + row].id;
		for (size_t i = 0; i < parents; i++) {
			if (from)
				edge.parent = tasks[from->first_task +
						    (paired ? row : i)]
						      .id;
			if (builder_add_edge(builder, edge))
				return -1;
		}
	}
	return 0;
}

int foreach_expand_edges(builder_t *builder, const sheets_t *sheets)
{
	builder_edge_t *edges = builder->edges;
	size_t count = builder->edge_count;
	int status = 0;

	if (!ht_map_count(&sheets->rows_by_id))
		return 0;
	builder->edges = NULL;
	builder->edge_count = 0;
	for (size_t i = 0; !status && (i < count); i++)
		status = _add_edges(builder, sheets, edges[i]);
	free(edges);
	return status;
}

void foreach_free(sheets_t *sheets)
{
	ht_map_clear(&sheets->sheet_by_path, NULL);
	ht_map_clear(&sheets->rows_by_id, NULL);
}
