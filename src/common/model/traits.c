/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/traits.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/common/model/settings.h"

static const struct {
	const char *key;
	size_t field;
	bool (*parse)(const char *text, double *value);
	double low, high;
} known[] = {
	{ "perf", offsetof(ht_traits_t, perf), ht_parse_number, HT_MIN_FACTOR,
	  HT_MAX_FACTOR },
	{ "watts", offsetof(ht_traits_t, watts), ht_parse_number, 0.001, 1e7 },
	{ "idle_watts", offsetof(ht_traits_t, idle_watts), ht_parse_number, 0,
	  1e7 },
	{ "bw", offsetof(ht_traits_t, bandwidth), ht_parse_bytes, 1, 1e18 },
};

static void _parse_feature(ht_traits_t *traits, const char *feature,
			   const ht_problems_t *problems)
{
	for (size_t i = 0; i < HT_COUNT(known); i++) {
		const char *rest = ht_after_prefix(feature, known[i].key);
		double value;

		if (!rest || ((*rest != ':') && (*rest != '=')))
			continue;
		if ((*rest == ':') && known[i].parse(rest + 1, &value) &&
		    (value >= known[i].low) && (value <= known[i].high))
			memcpy((char *) traits + known[i].field, &value,
			       sizeof(value));
		else
			ht_problem(problems,
				   "feature %s: expected %s:NUMBER, from %.10g "
				   "to %.10g; the default is used",
				   feature, known[i].key, known[i].low,
				   known[i].high);
	}
}

ht_traits_t ht_traits_parse(const char *features, const ht_problems_t *problems)
{
	ht_traits_t traits = { .perf = 1 };
	char *copy = ht_strdup(features), *rest = copy, *feature;

	while ((feature = strsep(&rest, ",")))
		_parse_feature(&traits, ht_trim(feature), problems);
	free(copy);
	return traits;
}

char *ht_features_with_perf(const char *features, double factor)
{
	char *old = ht_strdup(features), *rest = old, *list = NULL;

	for (const char *item; (item = strsep(&rest, ","));)
		if (*item && !ht_after_prefix(item, "perf:"))
			ht_append_item(&list, ",", "%s", item);
	free(old);
	ht_append_item(&list, ",", "perf:%.10g", factor);
	return list;
}
