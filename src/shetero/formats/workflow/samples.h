/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample sheet: a header of variables' names, and a row for each sample. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"

typedef struct {
	const char *id; /* the first cell, made printable; unique */
	workflow_words_t variables; /* NAME=CELL */
	unsigned line;
} sample_row_t;

typedef struct {
	sample_row_t *rows; /* at least one */
	size_t count;
} samples_t;

/* The result is in the pool. "path" is only for messages. */
int samples_parse(samples_t *samples, const char *path, const char *text,
		  pool_t *pool, ht_error_t *error);
