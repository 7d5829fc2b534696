/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows summaries, each shaped like ht_tally_json(), as tables or as a page. */
#pragma once

#include <stdio.h>

#include "src/common/base/json.h"
#include "src/shetero/report/plot.h"
#include "src/shetero/report/table.h"

/* A whole summary or one of its groups, with the name to show for it. */
typedef struct {
	const char *name;
	const json_object *json;
	const char *scope; /* "partition", "class", "mode" or "user"; or NULL */
} stats_group_t;

/* Appends the summary's groups of one scope to an array grown by HT_PUSH. */
void stats_add_groups(stats_group_t **groups, size_t *count,
		      const json_object *summary, const char *scope);

/* On stdout, one row a group. "every_column" is for more than the main ones. */
void stats_print_rows(const stats_group_t *groups, size_t count,
		      const table_style_t *style, bool every_column);

/* On stdout, one column a group, and one row for every figure that is known. */
void stats_print_columns(const stats_group_t *groups, size_t count,
			 const table_style_t *style);

typedef struct {
	const char *title;
	const char *subtitle; /* may be NULL */
	/* At least one. Several stand side by side, as do the modes of one. */
	const stats_group_t *summaries;
	size_t summary_count;
	const plot_span_t *workflows; /* for the timeline; there may be none */
	size_t workflow_count;
} stats_page_t;

void stats_write_page(FILE *out, const stats_page_t *page);
