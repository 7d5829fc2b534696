/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints summaries, each shaped like ht_tally_json(), as tables. */
#pragma once

#include "src/shetero/report/table.h"
#include "src/shetero/stats/figures.h"

/* On stdout, one row a group. "every_column" is for more than the main ones. */
void stats_print_rows(const stats_group_t *groups, size_t count,
		      const table_style_t *style, bool every_column);

/* On stdout, one column a group, and one row for every figure that is known. */
void stats_print_columns(const stats_group_t *groups, size_t count,
			 const table_style_t *style);
