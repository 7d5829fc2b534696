/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/tree.h"

#include <ctype.h>
#include <stdlib.h>
#include <yaml.h>

#include "src/common/base/map.h"

#define MAX_DEPTH 32
/* In values and bytes of text, with every alias counted as a copy. */
#define MAX_VALUES 100000000
#define MAX_ALIASED_BYTES 1e9
#define VALUE_BYTES 16

typedef struct {
	tree_t node;
	double bytes;
} anchor_t;

typedef struct {
	yaml_parser_t parser;
	yaml_event_t event;
	const source_t *source;
	const char *path;
	pool_t *nodes;
	pool_t *texts;
	ht_error_t *error;
	ht_map_t anchors;
	ht_map_t keys;
	size_t values;
	double bytes;
	double aliased_bytes;
} yaml_reader_t;

#define LINE(reader) ((reader)->event.start_mark.line + 1)
#define FAIL(reader, ...) \
	FAIL_AT((reader)->error, (reader)->path, LINE(reader), __VA_ARGS__)

static int _read_node(yaml_reader_t *reader, tree_t *node, int depth);

static bool _is_json(const source_t *source)
{
	return source->text[strspn(source->text, " \t\r\n")] == '{';
}

static bool _starts_with_tab(const source_t *source, size_t line)
{
	const char *text = source->text;

	if (_is_json(source))
		return false;
	while (--line && strchr(text, '\n'))
		text = strchr(text, '\n') + 1;
	return text[strspn(text, " ")] == '\t';
}

static int _next(yaml_reader_t *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	size_t line;

	yaml_event_delete(&reader->event);
	if (yaml_parser_parse(&reader->parser, &reader->event))
		return 0;
	line = (parser->error == YAML_READER_ERROR)
		       ? source_line(reader->source, parser->problem_offset)
		       : (parser->problem_mark.line + 1);
	if ((parser->error == YAML_SCANNER_ERROR) &&
	    _starts_with_tab(reader->source, line))
		return FAIL_AT(reader->error, reader->path, line,
			       "bad YAML: indent with spaces, not tabs");
	if (!parser->context)
		return FAIL_AT(reader->error, reader->path, line,
			       "bad YAML or JSON: %s",
			       parser->problem ? parser->problem : "too large");
	return FAIL_AT(reader->error, reader->path, line,
		       "bad YAML or JSON: %s, %s that starts on line %zu",
		       parser->problem, parser->context,
		       parser->context_mark.line + 1);
}

static int _read_scalar(yaml_reader_t *reader, tree_t *node)
{
	const char *text = (const char *) reader->event.data.scalar.value;

	if (strlen(text) != reader->event.data.scalar.length)
		return FAIL(reader, "text may not hold a NUL");
	reader->bytes += (double) reader->event.data.scalar.length;
	if ((reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE) ||
	    (*text && strcmp(text, "~") != 0 &&
	     strcasecmp(text, "null") != 0)) {
		node->kind = TREE_TEXT;
		node->text = pool_text(reader->texts, text);
	}
	return 0;
}

static int _read_alias(yaml_reader_t *reader, tree_t *node)
{
	const char *name = (const char *) reader->event.data.alias.anchor;
	const anchor_t *anchor =
		ht_map_get(&reader->anchors, HT_TEXT_KEY(name));

	if (!anchor)
		return FAIL(reader, "unknown alias *%s", name);
	reader->bytes += anchor->bytes;
	if ((reader->aliased_bytes += anchor->bytes) > MAX_ALIASED_BYTES)
		return FAIL(reader, "aliases expand past the limit of 1 GB");
	*node = anchor->node;
	return 0;
}

/* Most keys recur, so the first few distinct ones are stored once. */
static const char *_keep_key(yaml_reader_t *reader, const char *key)
{
	char *copy = ht_map_get(&reader->keys, HT_TEXT_KEY(key));

	if (copy)
		return copy;
	copy = pool_text(reader->texts, key);
	if (ht_map_count(&reader->keys) < 1024)
		ht_map_put(&reader->keys, HT_TEXT_KEY(key), copy);
	return copy;
}

static int _read_item(yaml_reader_t *reader, tree_t *item, bool has_key,
		      int depth)
{
	unsigned line = LINE(reader);
	const char *key = NULL;

	if (has_key) {
		if (reader->event.type != YAML_SCALAR_EVENT)
			return FAIL(reader, "a key must be plain text");
		key = _keep_key(reader,
				(const char *) reader->event.data.scalar.value);
		if (_next(reader))
			return -1;
	}
	if (_read_node(reader, item, depth))
		return -1;
	item->key = key;
	item->line = line;
	return 0;
}

static int _read_items(yaml_reader_t *reader, tree_t *node, int depth)
{
	tree_t *items = NULL, item;
	int status;

	if (depth == MAX_DEPTH)
		return FAIL(reader, "values nest more than %d deep", MAX_DEPTH);
	while (!(status = _next(reader)) &&
	       (reader->event.type != YAML_SEQUENCE_END_EVENT) &&
	       (reader->event.type != YAML_MAPPING_END_EVENT) &&
	       !(status = _read_item(reader, &item, node->kind == TREE_MAP,
				     depth + 1)))
		HT_PUSH(items, node->count, item);
	node->items =
		pool_copy(reader->nodes, items, node->count, sizeof(item));
	free(items);
	return status;
}

static int _read_node(yaml_reader_t *reader, tree_t *node, int depth)
{
	const yaml_event_t *event = &reader->event;
	double bytes_before = reader->bytes;
	const yaml_char_t *label = event->data.scalar.anchor;
	const char *name;
	anchor_t anchor;

	*node = (tree_t){ .line = LINE(reader) };
	reader->bytes += VALUE_BYTES;
	if (++reader->values > MAX_VALUES)
		return FAIL(reader, "more than the limit of %d values",
			    MAX_VALUES);
	if (event->type == YAML_ALIAS_EVENT)
		return _read_alias(reader, node);
	if (event->type == YAML_SEQUENCE_START_EVENT) {
		node->kind = TREE_LIST;
		label = event->data.sequence_start.anchor;
	} else if (event->type == YAML_MAPPING_START_EVENT) {
		node->kind = TREE_MAP;
		label = event->data.mapping_start.anchor;
	}
	name = pool_text(reader->nodes, (const char *) label);
	if (node->kind ? _read_items(reader, node, depth)
		       : _read_scalar(reader, node))
		return -1;
	anchor = (anchor_t){ *node, reader->bytes - bytes_before };
	if (name)
		ht_map_put(
			&reader->anchors, HT_TEXT_KEY(name),
			pool_copy(reader->nodes, &anchor, 1, sizeof(anchor)));
	return 0;
}

static int _read_stream(yaml_reader_t *reader, tree_t *root)
{
	while (!_next(reader)) {
		tree_t node;

		switch (reader->event.type) {
		case YAML_STREAM_END_EVENT:
			return 0;
		case YAML_DOCUMENT_START_EVENT:
			if (_next(reader) || _read_node(reader, &node, 0))
				return -1;
			if (node.kind && root->kind)
				return FAIL_AT(
					reader->error, reader->path, node.line,
					"a file may hold only one document");
			if (node.kind)
				*root = node;
			break;
		default:
			break;
		}
	}
	return -1;
}

/* The value of \uXXXX, or 0. */
static unsigned long _escaped_unit(const char *text)
{
	char digits[5] = "";

	if ((text[0] != '\\') || (text[1] != 'u') ||
	    (strspn(text + 2, "0123456789abcdefABCDEF") < 4))
		return 0;
	return strtoul(memcpy(digits, text + 2, 4), NULL, 16);
}

/* JSON writes characters past U+FFFF as two escapes, which YAML forbids. */
static void _join_surrogates(source_t *source)
{
	char *out = source->text;

	for (const char *in = source->text; *in;) {
		unsigned long high = _escaped_unit(in), low;

		if (((high >> 10) == 0x36) &&
		    (((low = _escaped_unit(in + 6)) >> 10) == 0x37)) {
			out += snprintf(out, 11, "\\U%08lX",
					0x10000 + ((high & 0x3ff) << 10) +
						(low & 0x3ff));
			in += 12;
			continue;
		}
		if ((*in == '\\') && in[1])
			*out++ = *in++;
		*out++ = *in++;
	}
	*out = '\0';
	source->size = out - source->text;
}

const tree_t *tree_parse(source_t *source, const char *path, pool_t *nodes,
			 pool_t *texts, ht_error_t *error)
{
	yaml_reader_t reader = { .source = source,
				 .path = path,
				 .nodes = nodes,
				 .texts = texts,
				 .error = error };
	tree_t *root = pool_alloc(nodes, 1, sizeof(*root));
	int status;

	if (!yaml_parser_initialize(&reader.parser)) {
		ht_error_set(error, "out of memory");
		return NULL;
	}
	if (_is_json(source))
		_join_surrogates(source);
	yaml_parser_set_input_string(&reader.parser,
				     (const unsigned char *) source->text,
				     source->size);
	root->line = 1;
	status = _read_stream(&reader, root);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	ht_map_clear(&reader.anchors, NULL);
	ht_map_clear(&reader.keys, NULL);
	return status ? NULL : root;
}

static int _fold(char letter)
{
	if ((letter == '-') || (letter == ' '))
		return '_';
	return tolower((unsigned char) letter);
}

bool tree_key_is(const tree_t *node, const char *key)
{
	const char *own = node->key ? node->key : "";

	for (; *own && (_fold(*own) == _fold(*key)); key++)
		own++;
	return !*own && !*key;
}

const tree_t *tree_get(const tree_t *map, const char *key)
{
	if (!map || (map->kind != TREE_MAP))
		return NULL;
	for (uint32_t i = 0; i < map->count; i++)
		if (map->items[i].kind && tree_key_is(&map->items[i], key))
			return &map->items[i];
	return NULL;
}

const char *tree_get_text(const tree_t *map, const char *key)
{
	const tree_t *member = tree_get(map, key);

	return member ? member->text : NULL;
}
