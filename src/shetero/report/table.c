/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/report/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/report/html.h"

typedef struct {
	bool right;
	size_t width;
} column_t;

struct table {
	table_style_t style;
	column_t *columns;
	size_t column_count;
	size_t *shown;
	size_t shown_count;
	char **cells; /* the header first */
	size_t cell_count;
};

bool table_option(table_style_t *style, int option, const char *value)
{
	if (option == 'n')
		style->no_header = true;
	else if (option == 'P')
		style->parsable = true;
	else if (option == 'o')
		style->format = value;
	else
		return false;
	return true;
}

static size_t _width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += ((*text & 0xc0) != 0x80);
	return width;
}

static void _choose_columns(table_t *table)
{
	char *copy = ht_strdup(table->style.format), *rest = copy;

	for (char *name; (name = strsep(&rest, ","));) {
		ht_error_t known = { "" };
		size_t i = 0;

		name = ht_trim(name);
		for (; (i < table->column_count) &&
		       (strcasecmp(name, table->cells[i]) != 0);
		     i++)
			ht_error_set(&known, "%s %s", known.text,
				     table->cells[i]);
		if (i == table->column_count)
			cli_usage_error("no column \"%s\"; there are%s", name,
					known.text);
		HT_PUSH(table->shown, table->shown_count, i);
	}
	for (size_t i = 0; !copy && (i < table->column_count); i++)
		HT_PUSH(table->shown, table->shown_count, i);
	free(copy);
}

table_t *table_create(const char *columns, const table_style_t *style)
{
	table_t *table = ht_alloc(1, sizeof(*table));
	char *copy = ht_strdup(columns), *rest = copy;

	if (style)
		table->style = *style;
	for (const char *name; (name = strsep(&rest, ","));) {
		bool right = (*name == '>');

		HT_PUSH(table->columns, table->column_count,
			(column_t){ right, table->style.no_header
						   ? 0
						   : _width(name + right) });
		HT_PUSH(table->cells, table->cell_count,
			ht_strdup(name + right));
	}
	free(copy);
	_choose_columns(table);
	return table;
}

void table_cell(table_t *table, const char *format, ...)
{
	column_t *column =
		&table->columns[table->cell_count % table->column_count];
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	ht_make_printable(text);
	for (char *bar; table->style.parsable && (bar = strchr(text, '|'));)
		*bar = '?';
	column->width = HT_MAX(column->width, _width(text));
	HT_PUSH(table->cells, table->cell_count, ht_strdup(text));
}

static void _print_row(const table_t *table, char *const *cells)
{
	for (size_t i = 0; i < table->shown_count; i++) {
		const column_t *column = &table->columns[table->shown[i]];
		const char *text = cells[table->shown[i]];
		int padding = (int) (column->width - _width(text));
		bool last = (i + 1 == table->shown_count);

		if (table->style.parsable)
			printf("%s%s", text, last ? "" : "|");
		else if (column->right)
			printf("%*s%s%s", padding, "", text, last ? "" : "  ");
		else
			printf("%s%*s", text, last ? 0 : (padding + 2), "");
	}
	putchar('\n');
}

static void _destroy(table_t *table)
{
	for (size_t i = 0; i < table->cell_count; i++)
		free(table->cells[i]);
	free(table->cells);
	free(table->columns);
	free(table->shown);
	free(table);
}

void table_print(table_t *table)
{
	size_t columns = table->column_count;

	for (size_t at = table->style.no_header ? columns : 0;
	     at + columns <= table->cell_count; at += columns)
		_print_row(table, table->cells + at);
	_destroy(table);
}

void table_write_html(table_t *table, FILE *out)
{
	size_t columns = table->column_count;

	fputs("<section><table>\n", out);
	for (size_t at = 0; at + columns <= table->cell_count; at += columns) {
		fputs(at ? "<tr>" : "<thead><tr>", out);
		for (size_t i = 0; i < columns; i++) {
			char *tag = ht_format("%s%s", at ? "td" : "th",
					      table->columns[i].right
						      ? ""
						      : " class=\"text\"");

			html_element(out, tag, table->cells[at + i]);
			free(tag);
		}
		fputs(at ? "</tr>\n" : "</tr></thead>\n", out);
	}
	fputs("</table></section>\n", out);
	_destroy(table);
}
