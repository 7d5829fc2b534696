/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds and reads the files that the plugin exports. */
#pragma once

#include "src/common/base/json.h"
#include "src/common/stats/journal.h"

/*
 * The directory that slurm.conf names, or else the controller; the caller frees
 * it. Gives NULL and the reason if neither can be asked.
 */
char *stats_find_directory(ht_error_t *error);

/* stats.json, or NULL and the reason. */
json_object *stats_read_summary(const char *directory, ht_error_t *error);

/* Reads jobs.jsonl and up to "rotated" of its older files, oldest first. */
int stats_read_journal(const char *directory, int rotated,
		       const ht_journal_visitor_t *visitor,
		       const ht_problems_t *problems, ht_error_t *error);
