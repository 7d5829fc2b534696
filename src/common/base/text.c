/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Gives the end of the number, or NULL. Hex, "inf" and "nan" are no numbers. */
static const char *_leading_number(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	if ((end == text) || !isfinite(*value) ||
	    (strspn(text, "+-.0123456789eE") < (size_t) (end - text)))
		return NULL;
	return end;
}

bool ht_parse_number(const char *text, double *value)
{
	double number;
	const char *end = _leading_number(text, &number);

	if (!end || *end)
		return false;
	*value = number;
	return true;
}

bool ht_parse_unsigned(const char *text, uint64_t *value)
{
	char *end;
	uint64_t number;

	if (!isdigit((unsigned char) *text))
		return false;
	errno = 0;
	number = strtoull(text, &end, 10);
	if (errno || *end)
		return false;
	*value = number;
	return true;
}

bool ht_parse_bytes(const char *text, double *value)
{
	static const char units[] = "KMGTP";
	double number;
	const char *end = _leading_number(text, &number), *unit;

	if (!end || (number < 0))
		return false;
	end += strspn(end, " ");
	if (*end && (unit = strchr(units, toupper((unsigned char) *end)))) {
		number *= pow(1024, (double) (unit - units + 1));
		end += (tolower((unsigned char) end[1]) == 'i') ? 2 : 1;
	}
	if (toupper((unsigned char) *end) == 'B')
		end++;
	if (*end || !isfinite(number))
		return false;
	*value = number;
	return true;
}

char *ht_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char) *text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char) text[length - 1]))
		text[--length] = '\0';
	return text;
}

const char *ht_after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncasecmp(text, prefix, length) ? NULL : (text + length);
}

bool ht_list_has(const char *list, char separator, const char *item)
{
	size_t length = strlen(item);

	if (strchr(item, separator))
		return false;
	while (list) {
		if (!strncmp(list, item, length) &&
		    (!list[length] || (list[length] == separator)))
			return true;
		if ((list = strchr(list, separator)))
			list++;
	}
	return false;
}

/* The length of the printable character that starts here, or 0. */
static int _printable_length(const unsigned char *text)
{
	static const uint32_t least[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	int length = (*text >= 0xf0) ? 4 : (*text >= 0xe0) ? 3 : 2;
	uint32_t code = *text & (0x7f >> length);

	if (*text < 0xc2)
		return (*text >= ' ') && (*text < 0x7f);
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = (code << 6) | (text[i] & 0x3f);
	}
	if ((*text > 0xf4) || (code < least[length]) || (code > 0x10ffff) ||
	    ((code >= 0xd800) && (code <= 0xdfff)))
		return 0;
	return length;
}

char *ht_make_printable(char *text)
{
	for (char *next = text; *next;) {
		int length = _printable_length((unsigned char *) next);

		if (length)
			next += length;
		else
			*next++ = '?';
	}
	return text;
}

ht_short_text_t ht_duration_text(double seconds)
{
	ht_short_text_t out;

	if (seconds < 100)
		snprintf(out.text, sizeof(out.text), "%.*f s",
			 (seconds < 1) + (seconds < 10), seconds);
	else if (seconds < 6000)
		snprintf(out.text, sizeof(out.text), "%.1f min", seconds / 60);
	else if (seconds < 172800)
		snprintf(out.text, sizeof(out.text), "%.1f h", seconds / 3600);
	else
		snprintf(out.text, sizeof(out.text), "%.1f days",
			 seconds / 86400);
	return out;
}

void ht_append_item(char **list, const char *separator, const char *format, ...)
{
	char *before = *list, *item;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&item, format, arguments) < 0)
		abort();
	va_end(arguments);
	*list = ht_format("%s%s%s", before ? before : "",
			  before ? separator : "", item);
	free(before);
	free(item);
}
