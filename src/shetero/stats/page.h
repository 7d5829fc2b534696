/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes summaries, each shaped like ht_tally_json(), as one HTML page. */
#pragma once

#include "src/shetero/report/plot.h"
#include "src/shetero/stats/figures.h"

typedef struct {
	const char *title;
	const char *subtitle; /* may be NULL */
	/* At least one. Several stand side by side, as do the modes of one. */
	const stats_group_t *summaries;
	size_t summary_count;
	const plot_span_t *workflows; /* the recent ones; there may be none */
	size_t workflow_count;
} stats_page_t;

void stats_write_page(FILE *out, const stats_page_t *page);
