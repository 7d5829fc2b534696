/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/duration.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"
#include "src/common/base/text.h"

#define DIGITS "0123456789"

static bool _parse_clock(const char *text, double *seconds)
{
	double parts[4], unit = 1;
	bool has_days = strchr(text, '-');
	int count = 0;

	do {
		size_t digits = strspn(text, DIGITS);
		char separator = (has_days && !count) ? '-' : ':';

		if (!digits || (digits > 9) || (count == (has_days ? 4 : 3)) ||
		    (text[digits] && (text[digits] != separator)))
			return false;
		parts[count++] = strtod(text, NULL);
		text += digits;
	} while (*text++);
	if (has_days) {
		static const double units[] = { 86400, 3600, 60, 1 };

		*seconds = 0;
		for (int i = 0; i < count; i++)
			*seconds += parts[i] * units[i];
		return true;
	}
	for (*seconds = 0; count--; unit *= 60)
		*seconds += parts[count] * unit;
	return true;
}

static double _unit_seconds(const char *word, size_t length)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "seconds", 1 },	 { "secs", 1 },	    { "minutes", 60 },
		      { "mins", 60 },	 { "hours", 3600 }, { "hrs", 3600 },
		      { "days", 86400 }, { "ms", 1e-3 } };

	for (size_t i = 0; length && (i < HT_COUNT(units)); i++)
		if (!strncasecmp(word, units[i].name, length))
			return units[i].seconds;
	return 0;
}

static bool _parse_units(const char *text, double *seconds)
{
	*seconds = 0;
	do {
		size_t digits = strspn(text, DIGITS "."), letters = 0;
		char *end;
		double number = strtod(text, &end), unit;

		if (!digits || (end != (text + digits)))
			return false;
		text = end + strspn(end, " ");
		while (isalpha((unsigned char) text[letters]))
			letters++;
		if (!(unit = _unit_seconds(text, letters)))
			return false;
		*seconds += number * unit;
		text += letters + strspn(text + letters, " ");
	} while (*text);
	return isfinite(*seconds);
}

bool ht_parse_duration(const char *text, double unit, double *seconds)
{
	if (ht_parse_number(text, seconds)) {
		*seconds *= unit;
		return true;
	}
	return _parse_units(text, seconds) || _parse_clock(text, seconds);
}
