/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One job of sacct's output, as text in the columns that hetero knows. */
#pragma once

#include <stdbool.h>

/* Where two columns say the same, the one listed first is preferred. */
typedef enum {
	JOB_ID,
	JOB_ID_RAW,
	USER,
	UID,
	ACCOUNT,
	PARTITION,
	SUBMIT,
	ELIGIBLE,
	START,
	END,
	ELAPSED_RAW,
	ELAPSED,
	SUSPENDED,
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
	/* These hold users' text. The last two are not used. */
	FREE_TEXT,
	NAME = FREE_TEXT,
	CONSTRAINTS,
	COMMENT,
	SUBMIT_LINE,
	WORK_DIR,
	COLUMN_COUNT
} sacct_column_t;

extern const char *const sacct_column_names[COLUMN_COUNT];

typedef struct {
	char *cells[COLUMN_COUNT]; /* NULL for a column that is not there */
	unsigned line;
	const char *damage; /* why it cannot be used, or NULL */
	bool is_cut; /* a cell did not fit its column's width */
} sacct_row_t;

typedef void sacct_row_taker_t(void *context, const sacct_row_t *row);

/* Takes over the text, and undoes what pandas makes of numbers and of gaps. */
void sacct_row_set(sacct_row_t *row, sacct_column_t column, char *text);
void sacct_row_clear(sacct_row_t *row);
/* "" for a column that is not there. */
const char *sacct_cell(const sacct_row_t *row, sacct_column_t column);
/* The first of a range of columns that is not empty. */
const char *sacct_first_cell(const sacct_row_t *row, sacct_column_t first,
			     sacct_column_t last);

/* Whether the text could stand in that column. */
bool sacct_fits_column(sacct_column_t column, const char *text);
/* Gives which of the row's id, times and numbers cannot be read, or NULL. */
const char *sacct_row_fault(const sacct_row_t *row);

/* Seconds; NAN for "Unknown", "UNLIMITED" and the like. */
double sacct_time(const char *text);
double sacct_duration(const char *text, double unit);
