/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/hostlist.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"
#define MAX_NAME_LENGTH 255
#define MAX_DIGITS 18

typedef struct {
	unsigned long long low, high;
	int width;
} range_t;

static const char *_read_number(const char *text, unsigned long long *value)
{
	size_t digits = strspn(text, "0123456789");

	if (!digits || (digits > MAX_DIGITS))
		return NULL;
	*value = strtoull(text, NULL, 10);
	return text + digits;
}

/* Reads "7" or "01-15", and gives the comma or bracket that ends it. */
static const char *_read_range(const char *text, range_t *range)
{
	const char *end = _read_number(text, &range->low);

	if (!end)
		return NULL;
	range->width = (int) (end - text);
	range->high = range->low;
	if (*end == '-')
		end = _read_number(end + 1, &range->high);
	if (!end || (range->high < range->low) ||
	    ((*end != ',') && (*end != ']')))
		return NULL;
	return end;
}

/* Multiplies *names by the count in the brackets, and gives their end. */
static const char *_count_numbers(const char *text, double *names)
{
	double count = 0;
	range_t range;

	while (*text != ']') {
		if (!(text = _read_range(text + 1, &range)))
			return NULL;
		count += (double) (range.high - range.low) + 1;
	}
	*names *= count;
	return text;
}

/* Checks one pattern, and gives its end. */
static const char *_measure(const char *text, size_t room, ht_error_t *error)
{
	size_t length = 0;
	double names = 1;

	for (; *text && !strchr(SEPARATORS, *text); text++) {
		length += (*text == '[') ? MAX_DIGITS : 1;
		if ((*text == ']') ||
		    ((*text == '[') &&
		     !(text = _count_numbers(text, &names)))) {
			ht_error_set(error, "a range must look like [1-4,07]");
			return NULL;
		}
	}
	if (length > MAX_NAME_LENGTH)
		ht_error_set(error, "a name is too long");
	else if (names > (double) room)
		ht_error_set(error, "it has more than %d names",
			     HOSTLIST_MAX_NAMES);
	else
		return text;
	return NULL;
}

/* The length limit allows few brackets, so the recursion is shallow. */
static void _expand(hostlist_t *list, char *name, size_t length,
		    const char *text, const char *end)
{
	const char *after;
	range_t range = { 0 };

	while ((text < end) && (*text != '['))
		name[length++] = *text++;
	if (text == end) {
		HT_PUSH(list->names, list->count, ht_strndup(name, length));
		return;
	}
	after = strchr(text, ']') + 1;
	while ((*text != ']') && (text = _read_range(text + 1, &range))) {
		for (; range.low <= range.high; range.low++) {
			int digits = snprintf(name + length, MAX_DIGITS + 1,
					      "%0*llu", range.width, range.low);

			_expand(list, name, length + digits, after, end);
		}
	}
}

int hostlist_expand(hostlist_t *list, const char *text, ht_error_t *error)
{
	char name[MAX_NAME_LENGTH + 1];
	const char *next = text;

	while (*(next += strspn(next, SEPARATORS))) {
		const char *end =
			_measure(next, HOSTLIST_MAX_NAMES - list->count, error);

		if (!end)
			return HT_FAIL(error, "bad host list \"%.100s\": %s",
				       text, error->text);
		_expand(list, name, 0, next, end);
		next = end;
	}
	return 0;
}

void hostlist_free(hostlist_t *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->names[i]);
	free(list->names);
	*list = (hostlist_t){ 0 };
}
