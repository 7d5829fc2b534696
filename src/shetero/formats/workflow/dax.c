/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pegasus DAX, versions 2 and 3. */
#include <expat.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/readers.h"

#define MAX_DEPTH 32
#define CHUNK ((size_t) 1 << 20)

/* The element whose text is being collected. */
typedef enum {
	IN_NOTHING,
	IN_ARGUMENT,
	IN_RUNTIME,
	IN_CORES
} inside_t;

typedef struct {
	builder_t *builder;
	XML_Parser parser;
	bool failed;
	int depth;
	workflow_task_t *task; /* the open <job> */
	const char *child; /* the open <child> */
	inside_t inside;
	draft_t text;
} dax_t;

#define LINE(dax) ((unsigned) XML_GetCurrentLineNumber((dax)->parser))
#define FAIL(dax, ...) BUILDER_FAIL((dax)->builder, LINE(dax), __VA_ARGS__)

static const char *_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (!strcasecmp(attributes[0], name))
			return attributes[1];
	return NULL;
}

/* Version 2 says file=, and version 3 says name=. */
static const char *_file_name(const char **attributes)
{
	const char *name = _attribute(attributes, "file");

	return name ? name : _attribute(attributes, "name");
}

static int _number(dax_t *dax, const char *what, const char *text,
		   double *value)
{
	char copy[64];

	if ((snprintf(copy, sizeof(copy), "%s", text) < (int) sizeof(copy)) &&
	    ht_parse_number(ht_trim(copy), value))
		return 0;
	return FAIL(dax, "%s \"%.64s\" is not a number", what, text);
}

static int _set_run_time(dax_t *dax, const char *text)
{
	double seconds;

	if (_number(dax, "runtime", text, &seconds))
		return -1;
	dax->task->estimate =
		builder_run_time(dax->builder, seconds, LINE(dax));
	return 0;
}

static int _set_cores(dax_t *dax, const char *text)
{
	double cores;

	if (_number(dax, "cores", text, &cores))
		return -1;
	dax->task->spec.request.cpus_per_task = builder_cpus(cores);
	return 0;
}

static void _set_command(dax_t *dax, char *arguments)
{
	draft_t command;

	shell_quote(draft_open(&command), dax->task->name);
	for (const char *word; (word = strsep(&arguments, " \t\r\n"));) {
		if (*word) {
			fputc(' ', command.out);
			shell_quote(command.out, word);
		}
	}
	dax->task->command =
		pool_take(&dax->builder->workflow->pool, draft_close(&command));
}

static int _open_job(dax_t *dax, const char **attributes)
{
	const char *name = _attribute(attributes, "name");
	const char *runtime = _attribute(attributes, "runtime");
	const char *cores = _attribute(attributes, "cores");

	dax->task = builder_add_task(dax->builder, _attribute(attributes, "id"),
				     LINE(dax));
	if (!dax->task)
		return -1;
	if (name && *name)
		dax->task->name = ht_make_printable(
			pool_text(&dax->builder->workflow->pool, name));
	if (cores && _set_cores(dax, cores))
		return -1;
	return runtime ? _set_run_time(dax, runtime) : 0;
}

static int _add_use(dax_t *dax, const char **attributes)
{
	const char *file = _file_name(attributes);
	const char *link = _attribute(attributes, "link");
	const char *size = _attribute(attributes, "size");
	double bytes = 0;

	if (size && _number(dax, "size", size, &bytes))
		return -1;
	if (size)
		bytes = builder_size(dax->builder, bytes, LINE(dax));
	if (!file || !link)
		return 0;
	if (!strcasecmp(link, "input") || !strcasecmp(link, "inout"))
		builder_add_use(dax->builder, file, bytes, false);
	if (!strcasecmp(link, "output") || !strcasecmp(link, "inout"))
		builder_add_use(dax->builder, file, bytes, true);
	return 0;
}

static int _open_in_job(dax_t *dax, const char *name, const char **attributes)
{
	const char *key = _attribute(attributes, "key");

	if (!strcasecmp(name, "uses"))
		return _add_use(dax, attributes);
	if (!strcasecmp(name, "argument"))
		dax->inside = IN_ARGUMENT;
	else if (strcasecmp(name, "profile") != 0 || !key)
		return 0;
	else if (!strcasecmp(key, "runtime"))
		dax->inside = IN_RUNTIME;
	else if (!strcasecmp(key, "cores"))
		dax->inside = IN_CORES;
	if (dax->inside)
		draft_open(&dax->text);
	return 0;
}

static int _reference(dax_t *dax, const char *name, const char **attributes,
		      const char **id)
{
	*id = pool_text(&dax->builder->scratch, _attribute(attributes, "ref"));
	return *id ? 0 : FAIL(dax, "<%s> has no ref", name);
}

static int _add_parent(dax_t *dax, const char **attributes)
{
	builder_edge_t edge = { .child = dax->child,
				.line = LINE(dax),
				.bytes = BUILDER_DERIVED_BYTES };

	if (_reference(dax, "parent", attributes, &edge.parent))
		return -1;
	return builder_add_edge(dax->builder, edge);
}

static int _open(dax_t *dax, const char *name, const char **attributes)
{
	workflow_t *workflow = dax->builder->workflow;
	const char *title = _attribute(attributes, "name");

	if (dax->depth > MAX_DEPTH)
		return FAIL(dax, "elements nest more than %d deep", MAX_DEPTH);
	if (dax->depth == 1) {
		if (strcasecmp(name, "adag") != 0)
			return FAIL(dax, "not a DAX file: <%s> is not <adag>",
				    name);
		workflow->name = pool_text(&workflow->pool, title);
	} else if (dax->depth == 2) {
		if (!strcasecmp(name, "child"))
			return _reference(dax, name, attributes, &dax->child);
		if (!strcasecmp(name, "job") || !strcasecmp(name, "dag") ||
		    !strcasecmp(name, "dax"))
			return _open_job(dax, attributes);
	} else if ((dax->inside == IN_ARGUMENT) && _file_name(attributes)) {
		fputs(_file_name(attributes), dax->text.out);
	} else if ((dax->depth == 3) && dax->task) {
		return _open_in_job(dax, name, attributes);
	} else if (dax->child && !strcasecmp(name, "parent")) {
		return _add_parent(dax, attributes);
	}
	return 0;
}

static int _close_text(dax_t *dax)
{
	char *text = draft_close(&dax->text);
	int status = 0;

	if (dax->inside == IN_ARGUMENT)
		_set_command(dax, text);
	else if (dax->inside == IN_RUNTIME)
		status = _set_run_time(dax, ht_trim(text));
	else
		status = _set_cores(dax, ht_trim(text));
	dax->inside = IN_NOTHING;
	free(text);
	return status;
}

static void _stop_if(dax_t *dax, int status)
{
	if (status) {
		dax->failed = true;
		XML_StopParser(dax->parser, XML_FALSE);
	}
}

static void _on_start(void *context, const char *name, const char **attributes)
{
	dax_t *dax = context;
	const char *colon = strchr(name, ':');

	dax->depth++;
	_stop_if(dax, _open(dax, colon ? (colon + 1) : name, attributes));
}

static void _on_end(void *context, const char *name)
{
	dax_t *dax = context;

	(void) name;
	if ((dax->depth == 3) && dax->inside && !dax->failed)
		_stop_if(dax, _close_text(dax));
	if (dax->depth-- == 2) {
		dax->task = NULL;
		dax->child = NULL;
	}
}

static void _on_text(void *context, const char *text, int length)
{
	dax_t *dax = context;

	if (dax->inside)
		fwrite(text, 1, length, dax->text.out);
}

/* Without a DTD there is no entity to expand, and nothing external to fetch. */
static void _on_doctype(void *context, const char *name, const char *system_id,
			const char *public_id, int has_subset)
{
	dax_t *dax = context;

	if (system_id || public_id || has_subset)
		_stop_if(dax, FAIL(dax,
				   "<!DOCTYPE %s> is refused: entities are "
				   "never expanded or fetched",
				   name));
}

static int _parse(dax_t *dax, const char *text, size_t left)
{
	for (size_t size; left; text += size, left -= size) {
		size = HT_MIN(left, CHUNK);
		if (XML_Parse(dax->parser, text, (int) size, size == left))
			continue;
		if (dax->failed)
			return -1;
		return FAIL(dax, "bad XML: %s",
			    XML_ErrorString(XML_GetErrorCode(dax->parser)));
	}
	return 0;
}

int dax_read(builder_t *builder, const source_t *source)
{
	/* A file that was UTF-16 is no longer what its first line declares. */
	const char *end = strchr(source->text, '>');
	bool recoded =
		end && (memmem(source->text, end - source->text, "-16", 3));
	dax_t dax = { .builder = builder,
		      .parser = XML_ParserCreate(recoded ? "UTF-8" : NULL) };
	int status;

	if (!dax.parser)
		return HT_FAIL(builder->error, "out of memory");
	builder->workflow->format = "DAX";
	XML_SetUserData(dax.parser, &dax);
	XML_SetElementHandler(dax.parser, _on_start, _on_end);
	XML_SetCharacterDataHandler(dax.parser, _on_text);
	XML_SetStartDoctypeDeclHandler(dax.parser, _on_doctype);
	status = _parse(&dax, source->text, source->size);
	if (dax.inside)
		free(draft_close(&dax.text));
	XML_ParserFree(dax.parser);
	return status;
}
