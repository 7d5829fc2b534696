/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * sacct does not quote, so a user's text may hold the delimiter, and line
 * breaks. A row with too few fields takes in the following lines. One with too
 * many is aligned so that every known column gets what could stand in it.
 */
#include "src/shetero/formats/history/sheet.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/delimited.h"

#define MAX_COLUMNS 1024
#define MAX_SURPLUS 64
#define MAX_LINES_OF_ROW 200
#define NO_COLUMN COLUMN_COUNT
#define BLANKS " \t|,;"

typedef struct {
	dialect_t dialect; /* no delimiter, if the widths are fixed */
	size_t width;
	int known; /* how many of its columns */
	sacct_column_t columns[MAX_COLUMNS];
	size_t offsets[MAX_COLUMNS + 1]; /* if the widths are fixed */
	field_span_t fields[MAX_COLUMNS + MAX_SURPLUS];
} sheet_t;

/*
 * "Job ID" and "job_id" are JobID. Gives what the text lacks of the name, or
 * NULL.
 */
static const char *_rest_of_name(const char *text, const char *name)
{
	for (; *text; text++)
		if (!strchr(" _-", *text) &&
		    (tolower((unsigned char) *text) != tolower(*name++)))
			return NULL;
	return name;
}

static void _name_columns(sheet_t *sheet)
{
	bool seen[COLUMN_COUNT] = { false };

	sheet->known = 0;
	for (size_t i = 0; i < HT_MIN(sheet->width, MAX_COLUMNS); i++) {
		char *text = delimited_text(&sheet->dialect, sheet->fields[i]);
		bool may_be_cut = !*sheet->dialect.delimiter &&
				  (strlen(text) + 1 ==
				   sheet->offsets[i + 1] - sheet->offsets[i]);

		sheet->columns[i] = NO_COLUMN;
		for (sacct_column_t column = 0; column < COLUMN_COUNT;
		     column++) {
			const char *rest =
				_rest_of_name(text, sacct_column_names[column]);

			if (rest && !seen[column] &&
			    (!*rest ||
			     (may_be_cut && (sheet->columns[i] == NO_COLUMN))))
				sheet->columns[i] = column;
		}
		if (sheet->columns[i] != NO_COLUMN) {
			seen[sheet->columns[i]] = true;
			sheet->known++;
		}
		free(text);
	}
}

static const char *_split_by_offsets(sheet_t *sheet, const char *line)
{
	size_t length = strcspn(line, "\r\n");

	for (size_t i = 0; i < sheet->width; i++)
		sheet->fields[i] = (field_span_t){
			line + HT_MIN(sheet->offsets[i], length),
			line + HT_MIN(sheet->offsets[i + 1], length)
		};
	return line + length;
}

/* "rule" is the line of dashes under the header. */
static bool _read_fixed_header(sheet_t *sheet, const char *line,
			       const char *rule)
{
	size_t length = strcspn(rule, "\r\n"), at = 0;

	if ((*rule != '-') || (strspn(rule, "- ") < length))
		return false;
	sheet->dialect = (dialect_t){ 0 };
	for (sheet->width = 0; (at < length) && (sheet->width < MAX_COLUMNS);
	     at += strspn(rule + at, " ")) {
		sheet->offsets[sheet->width++] = at;
		at += strspn(rule + at, "-");
		sheet->offsets[sheet->width] = at + 1;
	}
	_split_by_offsets(sheet, line);
	_name_columns(sheet);
	return sheet->known >= 2;
}

static size_t _known_name_length(const char *text)
{
	size_t longest = 0;

	for (int column = 0; column < COLUMN_COUNT; column++)
		if (ht_after_prefix(text, sacct_column_names[column]))
			longest = HT_MAX(longest,
					 strlen(sacct_column_names[column]));
	return longest;
}

static void _split_header(sheet_t *sheet, const char *line, dialect_t dialect)
{
	const char *end;

	sheet->dialect = dialect;
	sheet->width = delimited_split(&dialect, line, line, sheet->fields,
				       MAX_COLUMNS, &end);
	_name_columns(sheet);
}

/* Tries the usual delimiters, and whatever stands between two known names. */
static bool _read_delimited_header(sheet_t *sheet, const char *line)
{
	dialect_t dialects[] = { { "|", *line == '"' },
				 { "\t", true },
				 { ";", true },
				 { ",", true },
				 { "", false } },
		  best = dialects[0];
	int most = 0;

	for (const char *at = line;
	     !*dialects[4].delimiter && *at && !strchr("\r\n", *at); at++) {
		const char *gap = at + _known_name_length(at);

		for (size_t length = 1;
		     (gap > at) && (length < DELIMITER_SIZE) &&
		     !strchr("\r\n", gap[length - 1]);
		     length++) {
			if (_known_name_length(gap + length)) {
				memcpy(dialects[4].delimiter, gap, length);
				break;
			}
		}
	}
	for (size_t i = 0; (i < HT_COUNT(dialects)) && *dialects[i].delimiter;
	     i++) {
		_split_header(sheet, line, dialects[i]);
		if (sheet->known > most) {
			most = sheet->known;
			best = dialects[i];
		}
	}
	_split_header(sheet, line, best);
	/* A title has words, of which some may be names. */
	return most >= (strcmp(best.delimiter, " ") ? 2 : 4);
}

static const char *_next_line(const char *line, unsigned *number)
{
	return delimited_next(line, line + strcspn(line, "\r\n"), number);
}

/* Gives the text after the header, or NULL if the line is none. */
static const char *_read_header(sheet_t *sheet, const char *line,
				unsigned *number)
{
	const char *next = _next_line(line, number);

	if (_read_fixed_header(sheet, line, next))
		return _next_line(next, number);
	return _read_delimited_header(sheet, line) ? next : NULL;
}

bool sheet_is_header(const char *line)
{
	sheet_t *sheet = ht_alloc(1, sizeof(*sheet));
	unsigned number = 0;
	bool is_header = _read_header(sheet, line, &number);

	free(sheet);
	return is_header;
}

/*
 * What it costs to put a delimiter inside the column; 0 if there can be none.
 */
static int _cost_of_delimiter(const sheet_t *sheet, sacct_column_t column)
{
	if ((column == ALLOC_TRES) || (column == REQ_TRES) ||
	    (column == NODE_LIST))
		return strchr(",=:/-", *sheet->dialect.delimiter) ? 1 : 0;
	if (column == CONSTRAINTS)
		return 2;
	if (column == NO_COLUMN)
		return 4;
	return (column >= FREE_TEXT) ? 3 : 0;
}

static field_span_t _joined(const sheet_t *sheet, size_t first, size_t last)
{
	return (field_span_t){ sheet->fields[first].begin,
			       sheet->fields[last].end };
}

static bool _fits(const sheet_t *sheet, sacct_column_t column,
		  field_span_t field)
{
	sacct_row_t row = { 0 };
	bool fits;

	if (column >= FREE_TEXT)
		return true;
	sacct_row_set(&row, column, delimited_text(&sheet->dialect, field));
	fits = sacct_fits_column(column, row.cells[column]);
	free(row.cells[column]);
	return fits;
}

/* The cheapest way for the columns so far to have taken some surplus fields. */
typedef struct {
	int cost; /* plus 1; 0 if there is no way */
	size_t before; /* what the columns before the last had taken */
} alignment_t;

/* Joins the fields into one for each column. */
static bool _align(sheet_t *sheet, size_t surplus)
{
	alignment_t(*ways)[MAX_SURPLUS + 1] =
		ht_alloc(sheet->width + 1, sizeof(*ways));
	size_t taken[MAX_COLUMNS + 1];
	bool found;

	ways[0][0].cost = 1;
	for (size_t i = 0; i < sheet->width; i++) {
		int each = _cost_of_delimiter(sheet, sheet->columns[i]);

		for (size_t from = 0; from <= surplus; from++) {
			for (size_t to = from; ways[i][from].cost &&
					       (to <= (each ? surplus : from));
			     to++) {
				alignment_t way = { ways[i][from].cost +
							    (each *
							     (int) (to - from)),
						    from },
					    *known = &ways[i + 1][to];

				if ((!known->cost ||
				     (way.cost < known->cost)) &&
				    _fits(sheet, sheet->columns[i],
					  _joined(sheet, i + from, i + to)))
					*known = way;
			}
		}
	}
	found = ways[sheet->width][taken[sheet->width] = surplus].cost;
	for (size_t i = sheet->width; found && i; i--)
		taken[i - 1] = ways[i][taken[i]].before;
	for (size_t i = 0; found && (i < sheet->width); i++)
		sheet->fields[i] =
			_joined(sheet, i + taken[i], i + taken[i + 1]);
	free(ways);
	return found;
}

static void _fill_row(const sheet_t *sheet, sacct_row_t *row)
{
	for (size_t i = 0; i < sheet->width; i++) {
		sacct_column_t column = sheet->columns[i];
		char *text;

		if (column == NO_COLUMN)
			continue;
		text = delimited_text(&sheet->dialect, sheet->fields[i]);
		/* sacct ends a cell with + where it has cut it. */
		if (!*sheet->dialect.delimiter && *text &&
		    (text[strlen(text) - 1] == '+')) {
			row->is_cut = true;
			if ((column >= ALLOC_TRES) && (column <= NODE_LIST))
				*text = '\0';
		}
		sacct_row_set(row, column, text);
	}
}

/*
 * Reads the lines from "text" through that place as one row. Gives how many
 * fields they have.
 */
static size_t _try_row(sheet_t *sheet, const char *text, const char **through,
		       sacct_row_t *row)
{
	size_t count = sheet->width;

	sacct_row_clear(row);
	if (*sheet->dialect.delimiter)
		count = delimited_split(&sheet->dialect, text, *through,
					sheet->fields, HT_COUNT(sheet->fields),
					through);
	else
		*through = _split_by_offsets(sheet, text);
	if (count < sheet->width)
		row->damage = "it has fewer fields than the header";
	else if ((count > sheet->width) &&
		 ((count > sheet->width + MAX_SURPLUS) ||
		  !_align(sheet, count - sheet->width)))
		row->damage = "it has more fields than the header, and they "
			      "fit its columns in no way";
	else
		_fill_row(sheet, row);
	if (!row->damage)
		row->damage = sacct_row_fault(row);
	return count;
}

/*
 * Gives the row's end. A line that is a good row by itself is part of no other.
 */
static const char *_read_row(sheet_t *sheet, const char *text, sacct_row_t *row,
			     size_t *count)
{
	const char *first_end = text, *end, *damage;
	size_t fields = *count = _try_row(sheet, text, &first_end, row);
	unsigned lines = 0;

	end = first_end;
	damage = row->damage;
	while ((fields < sheet->width) && (lines < MAX_LINES_OF_ROW)) {
		const char *next = end = delimited_next(end, end, &lines);

		if (!*next)
			break;
		fields += _try_row(sheet, next, &end, row) - 1;
		if (!row->damage)
			break;
		if ((fields >= sheet->width) &&
		    _try_row(sheet, text, &end, row) && !row->damage)
			return end;
	}
	row->damage = damage;
	return first_end;
}

static bool _has_times(const sheet_t *sheet)
{
	bool has[COLUMN_COUNT + 1] = { false };

	for (size_t i = 0; i < sheet->width; i++)
		has[sheet->columns[i]] = true;
	return (has[SUBMIT] || has[ELIGIBLE]) &&
	       (has[ELAPSED] || has[ELAPSED_RAW] || (has[START] && has[END]));
}

static void _read_rows(sheet_t *sheet, const char *text, unsigned number,
		       sacct_row_taker_t *take, void *context)
{
	bool may_go_on = false;
	sacct_row_t row = { 0 };

	while (*text) {
		const char *end = text + strspn(text, BLANKS);
		size_t count;

		if (!strchr("\r\n", *end)) {
			end = _read_row(sheet, text, &row, &count);
			row.line = number;
			/*
			 * A short line after a row that ends in free text is
			 * the rest of that text.
			 */
			if (!may_go_on || !row.damage ||
			    (2 * count > sheet->width) ||
			    ((count > 1) && isdigit((unsigned char) *text))) {
				take(context, &row);
				may_go_on = !row.damage &&
					    (sheet->columns[sheet->width - 1] >=
					     COMMENT);
			}
		}
		text = delimited_next(text, end, &number);
	}
	sacct_row_clear(&row);
}

int sheet_read(const char *path, const char *text, sacct_row_taker_t *take,
	       void *context, ht_error_t *error)
{
	sheet_t *sheet = ht_alloc(1, sizeof(*sheet));
	unsigned number = 1, header_line = 1;
	const char *rows = NULL;
	int status = 0;

	while (*text && !(rows = _read_header(sheet, text, &number)))
		text = _next_line(text, &header_line);
	if (!rows)
		status = HT_FAIL(error, "%s lacks sacct's header", path);
	else if (sheet->width > MAX_COLUMNS)
		status = HT_FAIL(error, "%s:%u: the header has over %d columns",
				 path, header_line, MAX_COLUMNS);
	else if (!_has_times(sheet))
		status = HT_FAIL(error,
				 "%s:%u: the header needs Submit, and either "
				 "Elapsed or Start and End",
				 path, header_line);
	else
		_read_rows(sheet, rows, number, take, context);
	free(sheet);
	return status;
}
