/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds and reads the files that the plugin exports. */
#pragma once

#include "src/common/base/json.h"
#include "src/common/learn/history.h"
#include "src/common/stats/journal.h"
#include "src/shetero/slurm/site.h"

/* From slurm.conf, or else the controller. Free it even on failure. */
int stats_load_site(site_t *site, ht_error_t *error);

/*
 * The directory that slurm.conf names, or else the controller; the caller frees
 * it. Gives NULL and the reason if neither can be asked.
 */
char *stats_find_directory(ht_error_t *error);

/* stats.json, or NULL and the reason. */
json_object *stats_read_summary(const char *directory, ht_error_t *error);

/* The history in "directory", or if that is NULL in StateSaveLocation. */
ht_history_t *stats_read_history(const site_t *site, const char *directory,
				 ht_error_t *error);

/* Reads jobs.jsonl and up to "rotated" of its older files, oldest first. */
int stats_read_journal(const char *directory, int rotated,
		       const ht_journal_visitor_t *visitor,
		       const ht_problems_t *problems, ht_error_t *error);
