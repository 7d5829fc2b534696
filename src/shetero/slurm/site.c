/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/slurm/site.h"
#include "src/common/base/text.h"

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

char *site_merge_parameters(const site_t *site, const char *changes)
{
	char *own = ht_strdup(site_value(site, "SchedulerParameters")),
	     *rest = own, *line = NULL;

	for (char *item; (item = strsep(&rest, ","));) {
		char *key = ht_format("%.*s=", (int) strcspn(item, "="), item);

		if (*item && !(ht_after_prefix(item, "hetero_") &&
			       strcasestr(changes, key)))
			ht_append_item(&line, ",", "%s", item);
		free(key);
	}
	free(own);
	ht_append_item(&line, ",", "%s", changes);
	return ht_make_printable(line);
}

ht_billing_t *site_billing(const site_t *site)
{
	const ht_cluster_t *cluster = &site->cluster;
	const char *flags = site_value(site, "PriorityFlags"),
		   *storage = site_value(site, "AccountingStorageType");
	ht_billing_t *billing =
		ht_alloc(cluster->partition_count, sizeof(*billing));
	bool bills = storage && strcasestr(storage, "slurmdbd");

	for (size_t i = 0; i < cluster->partition_count; i++) {
		bills |= (cluster->partitions[i].billing_weights != NULL);
		billing[i] = ht_billing_parse(
			cluster->partitions[i].billing_weights,
			flags && strcasestr(flags, "MAX_TRES"));
	}
	if (bills)
		return billing;
	free(billing);
	return NULL;
}

void site_free(site_t *site)
{
	ht_settings_free(&site->settings);
	ht_cluster_free(&site->cluster);
	ht_map_clear(&site->values, free);
}
