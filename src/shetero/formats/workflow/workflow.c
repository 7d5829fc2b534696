/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/workflow.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/workflow/readers.h"

/* Takes over the source. */
static int _read_tree(builder_t *builder, source_t *source)
{
	pool_t nodes = NULL;
	const tree_t *root =
		tree_parse(source, builder->path, &nodes,
			   &builder->workflow->pool, builder->error);
	int status = -1;

	free(source->text);
	if (root && wfformat_recognise(root))
		status = wfformat_read(builder, root);
	else if (root)
		status = native_read(builder, root);
	pool_free(&nodes);
	return status;
}

static int _read(builder_t *builder, source_t *source,
		 const ht_problems_t *problems)
{
	workflow_t *workflow = builder->workflow;
	const char *start = source->text + strspn(source->text, " \t\r\n");
	const char *slash = strrchr(builder->path, '/');
	int status;

	workflow->path = pool_text(&workflow->pool, builder->path);
	if (*start == '<') {
		status = dax_read(builder, source);
		free(source->text);
	} else {
		status = _read_tree(builder, source);
	}
	if (!status)
		status = builder_finish(builder, problems);
	if (!workflow->name)
		workflow->name = slash ? (slash + 1) : builder->path;
	workflow->name =
		ht_make_printable(pool_text(&workflow->pool, workflow->name));
	builder_free(builder);
	return status;
}

int workflow_read(workflow_t *workflow, const char *path,
		  const ht_problems_t *problems, ht_error_t *error)
{
	builder_t builder = { .workflow = workflow,
			      .path = strcmp(path, "-") ? path : "stdin",
			      .error = error,
			      .may_open_files = true };
	source_t source;

	*workflow = (workflow_t){ 0 };
	if (source_read(&source, path, WORKFLOW_MAX_BYTES, error))
		return -1;
	return _read(&builder, &source, problems);
}

int workflow_parse(workflow_t *workflow, const char *path, const void *data,
		   size_t size, const ht_problems_t *problems,
		   ht_error_t *error)
{
	builder_t builder = { .workflow = workflow,
			      .path = path ? path : "input",
			      .error = error,
			      .may_open_files = path };
	source_t source;

	*workflow = (workflow_t){ 0 };
	if (source_copy(&source, builder.path, data, size, WORKFLOW_MAX_BYTES,
			error))
		return -1;
	return _read(&builder, &source, problems);
}

void workflow_free(workflow_t *workflow)
{
	free(workflow->tasks);
	free(workflow->stage_ins);
	graph_free(&workflow->graph);
	pool_free(&workflow->pool);
	*workflow = (workflow_t){ 0 };
}
