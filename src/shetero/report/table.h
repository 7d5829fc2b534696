/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables on stdout, with sacct's options -n, -P and -o. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "src/common/base/alloc.h"

/* For a subcommand's getopt tables and help. */
#define TABLE_LETTERS "nPo:"
#define TABLE_OPTIONS \
	{ "noheader", no_argument, NULL, 'n' }, \
		{ "parsable2", no_argument, NULL, 'P' }, \
	{ \
		"format", required_argument, NULL, 'o' \
	}
#define TABLE_HELP \
	"  -n, --noheader       leave out the header\n" \
	"  -P, --parsable2      separate the columns with '|'\n" \
	"  -o, --format A,B     show only these columns\n"

typedef struct {
	bool no_header;
	bool parsable;
	const char *format;
} table_style_t;

typedef struct table table_t;

/* Gives whether the option was one of the table's. */
bool table_option(table_style_t *style, int option, const char *value);

/*
 * "columns" is a list such as "JobID,>Rank", where '>' aligns right. A NULL
 * style is the default one. A format that names no column ends the program.
 */
table_t *table_create(const char *columns, const table_style_t *style);

/* Adds the next cell, row by row. Users' text is safe to pass. */
HT_PRINTF(2, 3) void table_cell(table_t *table, const char *format, ...);

/* Prints the table, and frees it. */
void table_print(table_t *table);
/* The same for a page, with every column. */
void table_write_html(table_t *table, FILE *out);
