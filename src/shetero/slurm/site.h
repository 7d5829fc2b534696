/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cluster with its slurm.conf values, from the controller or from files. */
#pragma once

#include "src/common/model/billing.h"

/* All zero is an empty site. */
typedef struct {
	ht_settings_t settings;
	ht_cluster_t cluster; /* classified */
	ht_map_t values; /* lower-case key to text */
} site_t;

/* A top-level value such as "StateSaveLocation", in any case; NULL if unset. */
const char *site_value(const site_t *site, const char *key);
void site_set_value(site_t *site, const char *key, const char *value);

/*
 * Its SchedulerParameters, with "changes" in place of the hetero_ keys that
 * they name. Free it.
 */
char *site_merge_parameters(const site_t *site, const char *changes);
/* By partition; NULL if the site bills nothing. The caller frees it. */
ht_billing_t *site_billing(const site_t *site);

void site_free(site_t *site);
