/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A YAML or JSON document as a tree whose nodes know their lines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/shetero/formats/pool.h"
#include "src/shetero/formats/source.h"

typedef enum {
	TREE_NULL,
	TREE_TEXT,
	TREE_LIST,
	TREE_MAP
} tree_kind_t;

typedef struct tree {
	const char *key; /* in a map; keys may repeat */
	const char *text; /* NULL unless it is TREE_TEXT */
	const struct tree *items;
	uint32_t count;
	uint32_t line : 30;
	uint32_t kind : 2;
} tree_t;

/* For "for (TREE_ITEMS(node, item))". The node may be NULL. */
#define TREE_ITEMS(node, item) \
	const tree_t *(item) = (node) ? (node)->items : NULL; \
	(item) && ((item) < ((node)->items + (node)->count)); \
	(item)++

/*
 * Gives the root, or NULL. Values go in "texts", and all else in "nodes".
 * Aliases are resolved; merge keys ("<<") are left for the caller.
 */
const tree_t *tree_parse(source_t *source, const char *path, pool_t *nodes,
			 pool_t *texts, ht_error_t *error);

/* Letter case does not matter, and '-' and ' ' are the same as '_'. */
bool tree_key_is(const tree_t *node, const char *key);

/* The member unless it is null, else NULL. "map" may be anything, or NULL. */
const tree_t *tree_get(const tree_t *map, const char *key);
const char *tree_get_text(const tree_t *map, const char *key);
