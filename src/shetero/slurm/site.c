/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/slurm/site.h"

#include <ctype.h>
#include <stdlib.h>

static char *_lower_case(const char *key)
{
	char *copy = ht_format("%s", key);

	for (char *next = copy; *next; next++)
		*next = (char) tolower((unsigned char) *next);
	return copy;
}

const char *site_value(const site_t *site, const char *key)
{
	char *lower = _lower_case(key);
	const char *value = ht_map_get(&site->values, HT_TEXT_KEY(lower));

	free(lower);
	return value;
}

void site_set_value(site_t *site, const char *key, const char *value)
{
	char *lower = _lower_case(key), *copy = ht_strdup(value);

	free(ht_map_remove(&site->values, HT_TEXT_KEY(lower)));
	ht_map_put(&site->values, HT_TEXT_KEY(lower), copy);
	free(lower);
}

void site_free(site_t *site)
{
	ht_settings_free(&site->settings);
	ht_cluster_free(&site->cluster);
	ht_map_clear(&site->values, free);
}
