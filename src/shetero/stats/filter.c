/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/filter.h"

#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "src/common/base/clock.h"
#include "src/shetero/cli.h"

/* What follows "now": nothing, or such as "-90", "-2hours" or "+1d". */
static double _offset(const char *text)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "seconds", 1 },
		      { "minutes", 60 },
		      { "hours", 3600 },
		      { "days", 86400 },
		      { "weeks", 604800 } };
	size_t digits;
	const char *unit;

	if (!*text)
		return 0;
	digits = strspn(text + 1, "0123456789");
	if (!strchr("+-", *text) || !digits || (digits > 9))
		return NAN;
	unit = text + 1 + digits;
	for (size_t i = 0; i < HT_COUNT(units); i++)
		if (ht_after_prefix(units[i].name, unit))
			return (double) strtol(text, NULL, 10) *
			       units[i].seconds;
	return NAN;
}

static double _calendar_time(const char *text)
{
	static const char *const formats[] = {
		"%Y-%m-%dT%H:%M:%S",
		"%Y-%m-%dT%H:%M",
		"%Y-%m-%d %H:%M:%S",
		"%Y-%m-%d %H:%M",
		"%Y-%m-%d",
		"%H:%M:%S",
		"%H:%M",
	};
	time_t now = time(NULL);

	for (size_t i = 0; i < HT_COUNT(formats); i++) {
		struct tm local;
		const char *rest;
		time_t seconds;
		int day;

		localtime_r(&now, &local);
		local.tm_hour = local.tm_min = local.tm_sec = 0;
		local.tm_isdst = -1;
		if (!(rest = strptime(text, formats[i], &local)) || *rest)
			continue;
		day = local.tm_mday;
		seconds = mktime(&local);
		/* mktime() would take 30 February for a day in March. */
		return (local.tm_mday == day) ? (double) seconds : NAN;
	}
	return NAN;
}

double stats_time(const char *text)
{
	const char *offset = ht_after_prefix(text, "now");
	double seconds = NAN;

	if (offset)
		seconds = ht_wall_time() + _offset(offset);
	else if (!strcasecmp(text, "today") || !strcasecmp(text, "midnight"))
		seconds = _calendar_time("00:00");
	else if (*text != '@')
		seconds = _calendar_time(text);
	else if (!ht_parse_number(text + 1, &seconds))
		seconds = NAN;
	return (fabs(seconds) < 1e11) ? seconds : NAN;
}

double stats_parse_time(const char *option, const char *text)
{
	double seconds = stats_time(text);

	if (isnan(seconds))
		cli_usage_error("%s: expected YYYY-MM-DD[THH:MM[:SS]], "
				"HH:MM[:SS], today, now[-COUNT[UNIT]] or "
				"@SECONDS, not \"%s\"",
				option, text);
	return seconds;
}

void stats_add_names(ht_map_t *names, const char *option, const char *list)
{
	char *copy = ht_strdup(list), *rest = copy;

	for (char *name; (name = strsep(&rest, ","));) {
		name = ht_trim(name);
		if (!*name)
			cli_usage_error("%s: a name in \"%s\" is empty", option,
					list);
		ht_map_put(names, HT_TEXT_KEY(name), names);
	}
	free(copy);
}

void stats_add_users(ht_map_t *uids, const char *option, const char *list)
{
	ht_map_t names = { 0 };

	stats_add_names(&names, option, list);
	HT_MAP_EACH(&names, entry) {
		const char *name = ht_map_key(entry);
		const struct passwd *user = getpwnam(name);
		uint64_t number = user ? user->pw_uid : 0;
		uint32_t uid;

		if (!user && (!ht_parse_unsigned(name, &number) ||
			      (number > UINT32_MAX)))
			cli_usage_error("%s: there is no user \"%s\"", option,
					name);
		uid = (uint32_t) number;
		ht_map_put(uids, HT_KEY(uid), uids);
	}
	ht_map_clear(&names, NULL);
}

bool stats_filter_is_set(const stats_filter_t *filter)
{
	return isfinite(filter->start) || isfinite(filter->end) ||
	       filter->uids.head || filter->partitions.head ||
	       filter->modes.head;
}

/* Like the totals, this goes by the first name of a list. */
static bool _has_name(const ht_map_t *names, const char *list)
{
	return !names->head ||
	       (list && ht_map_get(names, list, strcspn(list, ",")));
}

bool stats_filter_passes(const stats_filter_t *filter, uint32_t uid,
			 const char *partitions, const char *mode)
{
	return (!filter->uids.head || ht_map_get(&filter->uids, HT_KEY(uid))) &&
	       _has_name(&filter->partitions, partitions) &&
	       _has_name(&filter->modes, mode);
}

void stats_filter_free(stats_filter_t *filter)
{
	ht_map_clear(&filter->uids, NULL);
	ht_map_clear(&filter->partitions, NULL);
	ht_map_clear(&filter->modes, NULL);
}

ht_short_text_t stats_time_text(double seconds)
{
	ht_short_text_t out = { "unknown" };
	struct tm local;
	time_t whole;

	if (!(fabs(seconds) < 1e11))
		return out;
	whole = (time_t) seconds;
	if (localtime_r(&whole, &local))
		strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S",
			 &local);
	return out;
}

char *stats_user_name(uint32_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? ht_strdup(user->pw_name) : ht_format("%" PRIu32, uid);
}
