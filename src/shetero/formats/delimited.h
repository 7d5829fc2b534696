/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows of delimited text, as sacct, pandas and spreadsheets write them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define DELIMITER_SIZE 16

typedef struct {
	char delimiter[DELIMITER_SIZE];
	/* A field may be in quotes, with "" for one, and then hold anything. */
	bool quotes;
} dialect_t;

typedef struct {
	const char *begin;
	const char *end;
} field_span_t;

/*
 * Splits the row that begins at "text", and ends at the first line break from
 * "through" on that is not in quotes. Gives the number of fields, even past
 * "most", and the place of that line break.
 */
size_t delimited_split(const dialect_t *dialect, const char *text,
		       const char *through, field_span_t *fields, size_t most,
		       const char **end);
bool delimited_is_quoted(const dialect_t *dialect, field_span_t field);
/*
 * Without its quotes, or else the white space around it. The caller frees it.
 */
char *delimited_text(const dialect_t *dialect, field_span_t field);
/*
 * Passes the line break at "end", and adds the lines since "text" to the count.
 */
const char *delimited_next(const char *text, const char *end, unsigned *lines);
