/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cells of sacct -P output, whose columns are known by its header. */
#pragma once

#include <stdbool.h>

#define MAX_FIELDS 1024

/* Where two columns say the same, the one listed first is preferred. */
typedef enum {
	JOB_ID,
	JOB_ID_RAW,
	USER,
	UID,
	NAME,
	PARTITION,
	SUBMIT,
	ELIGIBLE,
	START,
	END,
	ELAPSED_RAW,
	ELAPSED,
	LIMIT_RAW,
	LIMIT,
	NODES,
	ALLOC_NODES,
	CPUS,
	ALLOC_CPUS,
	REQ_CPUS,
	ALLOC_TRES,
	REQ_TRES,
	NODE_LIST,
	STATE,
	COMMENT,
	SUSPENDED,
	/* These are not used, but may hold the separator, like the name. */
	CONSTRAINTS,
	SUBMIT_LINE,
	WORK_DIR,
	COLUMN_COUNT
} sacct_column_t;

typedef struct {
	char separator;
	bool quotes; /* sacct writes none, but a spreadsheet may */
	int places[COLUMN_COUNT]; /* -1 for a column that is not there */
	int width;
	char *fields[MAX_FIELDS]; /* of the row */
	/* Columns whose text holds so many separators. */
	struct {
		int place;
		int surplus;
	} splits[2];
} sheet_t;

/* The separator, if this line is a header of sacct's; else 0. */
char sheet_separator(const char *line);

/* Both cut up the line, and need the separator to be set. */
/* Gives how many columns it knows. */
int sheet_read_header(sheet_t *sheet, char *line);
/* Gives why the row cannot be used, or NULL. */
const char *sheet_read_row(sheet_t *sheet, char *line);

bool sheet_has(const sheet_t *sheet, sacct_column_t column);
/* Whether the row's id and times look like ones. */
bool sheet_is_aligned(const sheet_t *sheet);
/* "" for a column that is not there. */
const char *sheet_cell(const sheet_t *sheet, sacct_column_t column);
/* The first of a range of columns that is not empty. */
const char *sheet_first_cell(const sheet_t *sheet, sacct_column_t first,
			     sacct_column_t last);

/* Seconds; NAN for "Unknown", "UNLIMITED" and the like. */
double sheet_time(const char *text);
double sheet_duration(const char *text, double unit);
