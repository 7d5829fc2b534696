/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task's variants: written in the task, or kept by name in some file. */
#pragma once

#include "src/shetero/formats/workflow/fields.h"

/* The named sets. All zero is an empty library. */
typedef struct {
	ht_map_t sets;
	pool_t nodes;
	bool searched; /* the user's and the site's files have been read */
} variants_library_t;

/* Adds the sets of a "variants" map, except for names that are taken. */
int variants_add_sets(builder_t *builder, variants_library_t *library,
		      const tree_t *sets);
void variants_free_library(variants_library_t *library);

/* Fills in the variants of fields->task from fields->variants. */
int variants_read(builder_t *builder, variants_library_t *library,
		  fields_t *fields);

/*
 * Refuses variants that one job cannot switch between, or that its script could
 * not tell apart. The message does not name the task.
 */
int variants_check(const workflow_variant_t *variants, size_t count,
		   const workflow_words_t *options, ht_error_t *error);
