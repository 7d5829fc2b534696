/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/history/sacct_row.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"

#define DIGITS "0123456789"

const char *const sacct_column_names[COLUMN_COUNT] = {
	"JobID",       "JobIDRaw",   "User",	   "UID",	   "Account",
	"Partition",   "Submit",     "Eligible",   "Start",	   "End",
	"ElapsedRaw",  "Elapsed",    "Suspended",  "TimelimitRaw", "Timelimit",
	"NNodes",      "AllocNodes", "NCPUS",	   "AllocCPUS",	   "ReqCPUS",
	"AllocTRES",   "ReqTRES",    "NodeList",   "State",	   "JobName",
	"Constraints", "Comment",    "SubmitLine", "WorkDir",
};

void sacct_row_set(sacct_row_t *row, sacct_column_t column, char *text)
{
	size_t digits = strspn(text, DIGITS);

	/* In an id, ".0" is a step. */
	if ((column > JOB_ID_RAW) && (column < FREE_TEXT) && digits &&
	    !strcmp(text + digits, ".0"))
		text[digits] = '\0';
	if ((column > PARTITION) && (column != NAME) &&
	    ht_list_has("nan NaN NaT <NA> NA", ' ', text))
		*text = '\0';
	free(row->cells[column]);
	row->cells[column] = text;
}

void sacct_row_clear(sacct_row_t *row)
{
	for (int column = 0; column < COLUMN_COUNT; column++)
		free(row->cells[column]);
	*row = (sacct_row_t){ 0 };
}

const char *sacct_cell(const sacct_row_t *row, sacct_column_t column)
{
	return row->cells[column] ? row->cells[column] : "";
}

const char *sacct_first_cell(const sacct_row_t *row, sacct_column_t first,
			     sacct_column_t last)
{
	while ((first < last) && !*sacct_cell(row, first))
		first++;
	return sacct_cell(row, first);
}

/* Of what follows a time of day: fractions of a second, and a zone. */
static double _zone_offset(const char *text)
{
	struct tm parts = { 0 };
	const char *rest;

	if (*text == '.')
		text += 1 + strspn(text + 1, DIGITS);
	text += strspn(text, " ");
	if (!*text || !strcmp(text, "UTC") || !strcmp(text, "GMT"))
		return 0;
	rest = strptime(text, "%z", &parts);
	return (rest && !*rest) ? (double) parts.tm_gmtoff : NAN;
}

/* Only differences matter, so a time without a zone counts as UTC. */
double sacct_time(const char *text)
{
	static const char *const formats[] = { "%Y-%m-%dT%T", "%Y-%m-%d %T",
					       "%Y/%m/%d %T", "%d.%m.%Y %T",
					       "%Y-%m-%dT%R", "%Y-%m-%d %R",
					       "%Y/%m/%d %R", "%d.%m.%Y %R" };
	size_t digits = strspn(text, DIGITS);

	if (digits && (!text[digits] || !strcmp(text + digits, ".0")))
		return strtod(text, NULL);
	for (size_t i = 0; digits && (i < HT_COUNT(formats)); i++) {
		struct tm parts = { 0 };
		const char *rest = strptime(text, formats[i], &parts);

		/* "3/4/24" is not in the year 3. */
		if (rest && (parts.tm_year >= 0))
			return (double) timegm(&parts) - _zone_offset(rest);
	}
	return NAN;
}

double sacct_duration(const char *text, double unit)
{
	const char *clock = strstr(text, " days ");
	double seconds;

	/* pandas writes "2 days 01:00:00". */
	if (clock && (clock == text + strspn(text, DIGITS)))
		return ht_parse_duration(clock + strlen(" days "), 1, &seconds)
			       ? ((86400 * strtod(text, NULL)) + seconds)
			       : NAN;
	/* sacct's bare numbers are whole, so "3.600" is not 3.6. */
	if (strchr(text, '.') && !strchr(text, ':'))
		return NAN;
	return ht_parse_duration(text, unit, &seconds) ? seconds : NAN;
}

/* Each item is NAME=COUNT, and no name comes twice. */
static bool _is_tres(const char *text)
{
	for (const char *item = text; *item;
	     item += strcspn(item, ","), item += (*item == ',')) {
		size_t length = strcspn(item, "=,");

		if (item[length] != '=')
			return false;
		for (const char *other = text; other < item;
		     other += strcspn(other, ",") + 1)
			if (!strncmp(other, item, length + 1))
				return false;
	}
	return !*text || (text[strlen(text) - 1] != ',');
}

static bool _is_node_list(const char *text)
{
	int depth = 0;

	for (; *text && (depth >= 0); text++)
		depth += (*text == '[') - (*text == ']');
	return !depth;
}

bool sacct_fits_column(sacct_column_t column, const char *text)
{
	if (column <= JOB_ID_RAW)
		return isdigit((unsigned char) *text);
	if (!*text)
		return true;
	if ((column >= SUBMIT) && (column <= END))
		return !isnan(sacct_time(text)) ||
		       !strcasecmp(text, "Unknown") ||
		       !strcasecmp(text, "None");
	if ((column == UID) ||
	    ((column >= ELAPSED_RAW) && (column <= SUSPENDED)) ||
	    ((column >= NODES) && (column <= REQ_CPUS)))
		return isdigit((unsigned char) *text);
	if ((column == ALLOC_TRES) || (column == REQ_TRES))
		return _is_tres(text);
	if (column == NODE_LIST)
		return _is_node_list(text) && !strchr(text, '=');
	return (column != STATE) || isalpha((unsigned char) *text);
}

const char *sacct_row_fault(const sacct_row_t *row)
{
	const char *elapsed = sacct_first_cell(row, ELAPSED_RAW, ELAPSED);
	bool readable = !row->cells[JOB_ID] ||
			sacct_fits_column(JOB_ID, sacct_first_cell(row, JOB_ID,
								   JOB_ID_RAW));

	for (sacct_column_t column = SUBMIT; column <= END; column++)
		readable &= sacct_fits_column(column, sacct_cell(row, column));
	if (!readable)
		return "its id or one of its times cannot be read; write times "
		       "as 2024-01-31T12:00:00, or as seconds";
	if (*elapsed && isnan(sacct_duration(elapsed, 1)))
		return "its run time cannot be read; write it as 1-02:00:00, "
		       "or as whole seconds";
	return NULL;
}
