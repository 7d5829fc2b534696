/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The speeds that the plugin has learned, by user, kind and class. */
#pragma once

#include "src/shetero/report/table.h"
#include "src/shetero/stats/filter.h"

/*
 * Prints a table, or JSON if "style" is NULL. "directory" may be NULL. It ends
 * the program if the history cannot be read.
 */
void speeds_print(const char *directory, const stats_filter_t *filter,
		  const table_style_t *style);
