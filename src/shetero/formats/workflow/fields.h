/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of a task in hetero's own format. */
#pragma once

#include "src/shetero/formats/workflow/builder.h"
#include "src/shetero/formats/workflow/tree.h"

/* Where a key may stand. */
typedef enum {
	FIELDS_IN_TASK = 1,
	FIELDS_IN_DEFAULTS = 2,
	FIELDS_IN_VARIANT = 4
} fields_place_t;

typedef struct {
	workflow_task_t task;
	double scale;
	/* These are read later, when the task's other keys are known. */
	const tree_t *id;
	const tree_t *parents;
	const tree_t *sheet;
	const tree_t *stage_in;
	const tree_t *variants;
} fields_t;

/* Applies a map's keys over what the fields already hold. */
int fields_read(builder_t *builder, fields_t *fields, const tree_t *map,
		fields_place_t place);

/* Refuses anything but a map of these keys, each once. NULL ends the list. */
int fields_check_keys(builder_t *builder, const tree_t *map, const char *what,
		      const char *const *names);
/* A file's "version", from 1 to "newest"; 0 is a failure. */
unsigned fields_version(builder_t *builder, const tree_t *root,
			unsigned newest);

/* A command is shell text, or a list of words. NULL is a failure. */
const char *fields_command(builder_t *builder, const tree_t *node);
/* A number of bytes, such as 1.5G, which may be negative. */
int fields_bytes(builder_t *builder, const tree_t *node, double *bytes);
