/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/history/sheet.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/common/base/alloc.h"
#include "src/common/base/text.h"
#include "src/shetero/formats/duration.h"

#define MAX_SURPLUS 32

static const char *const column_names[COLUMN_COUNT] = {
	"JobID",       "JobIDRaw",   "User",	     "UID",	  "JobName",
	"Partition",   "Submit",     "Eligible",     "Start",	  "End",
	"ElapsedRaw",  "Elapsed",    "TimelimitRaw", "Timelimit", "NNodes",
	"AllocNodes",  "NCPUS",	     "AllocCPUS",    "ReqCPUS",	  "AllocTRES",
	"ReqTRES",     "NodeList",   "State",	     "Comment",	  "Suspended",
	"Constraints", "SubmitLine", "WorkDir",
};

static const sacct_column_t free_texts[] = { CONSTRAINTS, NAME, COMMENT,
					     SUBMIT_LINE, WORK_DIR };

/* Gives how many fields there are, even past MAX_FIELDS. */
static int _split(sheet_t *sheet, char *line)
{
	int count = 0;

	for (char *field; line; count++) {
		bool quoted = (*line == '"') && sheet->quotes;
		char *close = quoted ? strchr(line + 1, '"') : line;

		field = line;
		line = strchr(close ? close : line, sheet->separator);
		if (line)
			*line++ = '\0';
		if (quoted && close) {
			*strrchr(field, '"') = '\0';
			field++;
		}
		if (count < MAX_FIELDS)
			sheet->fields[count] = ht_trim(field);
	}
	return count;
}

bool sheet_has(const sheet_t *sheet, sacct_column_t column)
{
	return sheet->places[column] >= 0;
}

/* "Job ID" and "job_id" are JobID. */
static bool _is_name(const char *text, const char *name)
{
	for (; *text; text++)
		if (!strchr(" _-", *text) &&
		    (tolower((unsigned char) *text) != tolower(*name++)))
			return false;
	return !*name;
}

int sheet_read_header(sheet_t *sheet, char *line)
{
	int known = 0;

	sheet->quotes = (sheet->separator != '|') || (*line == '"');
	sheet->width = _split(sheet, line);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		sheet->places[column] = -1;
		for (int i = HT_MIN(sheet->width, MAX_FIELDS); i--;)
			if (_is_name(sheet->fields[i], column_names[column]))
				sheet->places[column] = i;
		known += sheet_has(sheet, column);
	}
	return known;
}

char sheet_separator(const char *line)
{
	for (const char *each = "|\t;,"; *each; each++) {
		sheet_t sheet = { .separator = *each };
		char *copy = ht_strdup(line);
		int known = sheet_read_header(&sheet, copy);

		free(copy);
		if (known >= 2)
			return *each;
	}
	return 0;
}

const char *sheet_cell(const sheet_t *sheet, sacct_column_t column)
{
	int place = sheet->places[column], shift = 0;

	for (size_t i = 0; i < HT_COUNT(sheet->splits); i++)
		if (place > sheet->splits[i].place)
			shift += sheet->splits[i].surplus;
	return (place < 0) ? "" : sheet->fields[place + shift];
}

const char *sheet_first_cell(const sheet_t *sheet, sacct_column_t first,
			     sacct_column_t last)
{
	while ((first < last) && !*sheet_cell(sheet, first))
		first++;
	return sheet_cell(sheet, first);
}

/* Only differences matter, so no time zone does. */
double sheet_time(const char *text)
{
	static const char *const formats[] = { "%Y-%m-%dT%T", "%Y-%m-%d %T" };
	uint64_t seconds;

	for (size_t i = 0; i < HT_COUNT(formats); i++) {
		struct tm parts = { 0 };
		const char *rest = strptime(text, formats[i], &parts);

		if (rest && (!*rest || strchr(".Z", *rest)))
			return (double) timegm(&parts);
	}
	return ht_parse_unsigned(text, &seconds) ? (double) seconds : NAN;
}

static bool _is_time(const sheet_t *sheet, sacct_column_t column)
{
	const char *text = sheet_cell(sheet, column);

	return !sheet_has(sheet, column) || !strcasecmp(text, "Unknown") ||
	       !strcasecmp(text, "None") || !isnan(sheet_time(text));
}

double sheet_duration(const char *text, double unit)
{
	double seconds;

	/* sacct's bare numbers are whole, so "3.600" is not 3.6. */
	if (strchr(text, '.') && !strchr(text, ':'))
		return NAN;
	return parse_duration(text, unit, &seconds) ? seconds : NAN;
}

bool sheet_is_aligned(const sheet_t *sheet)
{
	const char *id = sheet_first_cell(sheet, JOB_ID, JOB_ID_RAW),
		   *elapsed = sheet_first_cell(sheet, ELAPSED_RAW, ELAPSED);

	return (strspn(id, "0123456789") || !(sheet_has(sheet, JOB_ID))) &&
	       (!*elapsed || !isnan(sheet_duration(elapsed, 1))) &&
	       _is_time(sheet, SUBMIT) && _is_time(sheet, START) &&
	       _is_time(sheet, END) && _is_time(sheet, ELIGIBLE);
}

static bool _try_splits(sheet_t *sheet)
{
	for (size_t a = 0; a < HT_COUNT(free_texts); a++) {
		for (size_t b = a; b < HT_COUNT(free_texts); b++) {
			sheet->splits[0].place = sheet->places[free_texts[a]];
			sheet->splits[1].place = sheet->places[free_texts[b]];
			if (sheet_has(sheet, free_texts[a]) &&
			    sheet_has(sheet, free_texts[b]) &&
			    sheet_is_aligned(sheet))
				return true;
		}
	}
	return false;
}

/* sacct does not quote, so this finds the texts that hold surplus fields. */
const char *sheet_read_row(sheet_t *sheet, char *line)
{
	int count = _split(sheet, line), surplus = count - sheet->width;

	if (surplus < 0)
		return "it has fewer fields than the header";
	for (int part = 0; (count <= MAX_FIELDS) && (surplus <= MAX_SURPLUS) &&
			   (part <= surplus);
	     part++) {
		sheet->splits[0].surplus = surplus - part;
		sheet->splits[1].surplus = part;
		if (!surplus || _try_splits(sheet))
			return NULL;
	}
	return "it has more fields than the header";
}
