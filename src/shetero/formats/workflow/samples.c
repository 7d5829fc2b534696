/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/samples.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/delimited.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/source.h"

#define MAX_COLUMNS 1000

typedef struct {
	dialect_t dialect;
	pool_t *pool;
	unsigned line;
	workflow_words_t cells; /* of the current row */
	workflow_words_t names; /* "" for a column without one */
	samples_t samples;
	ht_map_t row_by_id;
} sample_reader_t;

/* A shell or the loader would act on such a cell, or replace it. */
static bool _is_reserved(const char *name)
{
	static const char *const prefixes[] = { "BASH", "LD_", "HETERO_",
						"SLURM_" };

	for (size_t i = 0; i < HT_COUNT(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return ht_list_has("_,CDPATH,ENV,EUID,GROUPS,HOME,IFS,LINENO,OPTIND,"
			   "PATH,PPID,PS4,PWD,RANDOM,SECONDS,SHELLOPTS,UID",
			   ',', name);
}

static bool _is_utf8(const char *text)
{
	char *shown = ht_make_printable(ht_strdup(text));
	size_t at = 0;

	while (text[at] && ((shown[at] == text[at]) || !(text[at] & 0x80)))
		at++;
	free(shown);
	return !text[at];
}

static int _add_cell(sample_reader_t *reader, field_span_t field,
		     ht_error_t *error)
{
	const char *first = field.begin + strspn(field.begin, " ");
	char *cell = delimited_text(&reader->dialect, field);

	HT_PUSH(reader->cells.items, reader->cells.count, cell);
	if ((*first == '"') && !delimited_is_quoted(&reader->dialect, field))
		return HT_FAIL(error, "a quote is not closed in column %zu",
			       reader->cells.count);
	if (!_is_utf8(cell))
		return HT_FAIL(error,
			       "column %zu is not UTF-8; save the sheet as "
			       "\"CSV UTF-8\"",
			       reader->cells.count);
	for (char *at = cell; (at = strstr(at, "\r\n"));)
		memmove(at, at + 1, strlen(at));
	return 0;
}

static int _read_header(sample_reader_t *reader, ht_error_t *error)
{
	char *const *names = reader->cells.items;

	for (size_t i = 0; i < reader->cells.count; i++) {
		if (!*names[i])
			continue;
		if (!shell_is_name(names[i]))
			return HT_FAIL(error,
				       "the header's \"%.100s\" is not a "
				       "variable's name, of letters, digits "
				       "and '_'",
				       names[i]);
		if (_is_reserved(names[i]))
			return HT_FAIL(error,
				       "the variable %.100s is not free; "
				       "rename that column",
				       names[i]);
		for (size_t k = 0; k < i; k++)
			if (!strcmp(names[k], names[i]))
				return HT_FAIL(error,
					       "two columns are named %.100s",
					       names[i]);
	}
	reader->names = reader->cells;
	reader->cells = (workflow_words_t){ 0 };
	return 0;
}

static int _read_sample(sample_reader_t *reader, ht_error_t *error)
{
	const workflow_words_t *names = &reader->names, *cells = &reader->cells;
	sample_row_t row = { .variables.items =
				     pool_alloc(reader->pool, names->count,
						sizeof(char *)),
			     .line = reader->line };
	const unsigned *twin;

	for (size_t i = 0; i < HT_MAX(names->count, cells->count); i++) {
		const char *name = (i < names->count) ? names->items[i] : "";
		const char *cell = (i < cells->count) ? cells->items[i] : NULL;

		if (*name && !cell)
			return HT_FAIL(error, "the row ends before column %s",
				       name);
		if (!*name && cell && *cell)
			return HT_FAIL(error,
				       "\"%.100s\" is in column %zu, which has "
				       "no name in the header",
				       cell, i + 1);
		if (!*name)
			continue;
		if (!row.id)
			row.id = ht_make_printable(
				pool_text(reader->pool, cell));
		row.variables.items[row.variables.count++] =
			pool_take(reader->pool, ht_format("%s=%s", name, cell));
	}
	if (!row.id || !*row.id)
		return HT_FAIL(error, "the first cell names the row, and is "
				      "empty");
	if ((twin = ht_map_get(&reader->row_by_id, HT_TEXT_KEY(row.id))))
		return HT_FAIL(error,
			       "the first cell names the row, and line %u has "
			       "\"%.100s\" too",
			       *twin, row.id);
	ht_map_put(&reader->row_by_id, HT_TEXT_KEY(row.id),
		   pool_copy(reader->pool, &row.line, 1, sizeof(row.line)));
	HT_PUSH(reader->samples.rows, reader->samples.count, row);
	return 0;
}

/* Reads the row at *text, and moves on to the next. */
static int _read_row(sample_reader_t *reader, const char **text,
		     ht_error_t *error)
{
	field_span_t fields[MAX_COLUMNS];
	bool is_empty = true;
	const char *end;
	size_t count;

	/* No name holds a delimiter, so the header's first is the sheet's. */
	if (!reader->names.count) {
		end = *text + strcspn(*text, ",;\t\r\n");
		*reader->dialect.delimiter = strchr("\r\n", *end) ? ',' : *end;
	}
	count = delimited_split(&reader->dialect, *text, *text, fields,
				MAX_COLUMNS, &end);
	if (count > MAX_COLUMNS)
		return HT_FAIL(error, "more than the limit of %d columns",
			       MAX_COLUMNS);
	shell_free_words(&reader->cells);
	for (size_t i = 0; i < count; i++) {
		if (_add_cell(reader, fields[i], error))
			return -1;
		is_empty &= !*reader->cells.items[i];
	}
	if (!is_empty && (reader->names.count ? _read_sample(reader, error)
					      : _read_header(reader, error)))
		return -1;
	*text = delimited_next(*text, end, &reader->line);
	return 0;
}

int samples_parse(samples_t *samples, const char *path, const char *text,
		  pool_t *pool, ht_error_t *error)
{
	sample_reader_t reader = { .dialect.quotes = true,
				   .pool = pool,
				   .line = 1 };
	int status = 0;

	/* Excel's way to name the delimiter. */
	if (ht_after_prefix(text, "sep="))
		text = delimited_next(text, text + strcspn(text, "\r\n"),
				      &reader.line);
	while (!status && *text)
		if (_read_row(&reader, &text, error))
			status = FAIL_AT(error, path, reader.line, "%s",
					 error->text);
	if (!status && !reader.samples.count)
		status = HT_FAIL(error, "%s: it has no rows under a header",
				 path);
	samples->count = reader.samples.count;
	samples->rows = pool_copy(pool, reader.samples.rows, samples->count,
				  sizeof(*samples->rows));
	free(reader.samples.rows);
	shell_free_words(&reader.cells);
	shell_free_words(&reader.names);
	ht_map_clear(&reader.row_by_id, NULL);
	return status;
}
