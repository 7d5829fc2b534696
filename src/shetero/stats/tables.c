/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/tables.h"

#include <stdlib.h>
#include <string.h>

/* Takes over the list. The name may be a partition's, and hold a comma. */
static char *_add_column(char *list, const char *name)
{
	char *longer = ht_make_printable(ht_format("%s,>%s", list, name));

	for (char *c = longer + strlen(list) + 1; *c; c++)
		if ((*c == ',') || (*c == '|'))
			*c = '?';
	free(list);
	return longer;
}

void stats_print_rows(const stats_group_t *groups, size_t count,
		      const table_style_t *style, bool every_column)
{
	const stats_figure_t *figure;
	char *columns = ht_strdup("By,Name");
	table_t *table;

	for (figure = stats_figures; figure->column; figure++)
		if (figure->main || every_column)
			columns = _add_column(columns, figure->column);
	table = table_create(columns, style);
	free(columns);
	for (size_t i = 0; i < count; i++) {
		const stats_group_t *group = &groups[i];

		table_cell(table, "%s", group->scope ? group->scope : "all");
		table_cell(table, "%s", group->name);
		for (figure = stats_figures; figure->column; figure++)
			if (figure->main || every_column)
				table_cell(table, "%s",
					   stats_text(group, figure,
						      style->parsable)
						   .text);
	}
	table_print(table);
}

void stats_print_columns(const stats_group_t *groups, size_t count,
			 const table_style_t *style)
{
	size_t rows;
	stats_figure_t *figures = stats_known_figures(groups, count, &rows);
	char *columns = ht_strdup("Figure");
	table_t *table;

	for (size_t i = 0; i < count; i++)
		columns = _add_column(columns, groups[i].name);
	table = table_create(columns, style);
	free(columns);
	for (size_t row = 0; row < rows; row++) {
		table_cell(table, "%s", figures[row].label);
		for (size_t i = 0; i < count; i++)
			table_cell(table, "%s",
				   stats_text(&groups[i], &figures[row],
					      style->parsable)
					   .text);
	}
	table_print(table);
	stats_free_figures(figures, rows);
}
