/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A summary of chosen records, counted afresh from jobs.jsonl. */
#pragma once

#include "src/common/base/error.h"
#include "src/common/base/json.h"
#include "src/shetero/stats/filter.h"
#include "src/shetero/stats/recent.h"

typedef struct {
	const char *directory;
	int rotated; /* older files to read too */
	const stats_filter_t *filter;
	bool by_user;
	/* stats.json, for the classes' sizes. With NULL, no utilisation. */
	const json_object *totals;
	recent_workflows_t *recent; /* gets the chosen workflows; may be NULL */
} stats_recount_t;

/* Gives NULL and the reason if the records cannot be read. */
json_object *stats_recount(const stats_recount_t *request,
			   const ht_problems_t *problems, ht_error_t *error);

/*
 * stats.json, or a recount if the request filters or groups by user. It reads
 * "totals" itself, and ends the program if the files cannot be read.
 */
json_object *stats_load(stats_recount_t request);
