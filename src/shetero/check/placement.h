/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether hetero can change where a partition's jobs run, and if not, why. */
#pragma once

#include "src/common/base/json.h"
#include "src/shetero/report/table.h"
#include "src/shetero/slurm/site.h"

typedef enum {
	DECIDED_BY_HETERO,
	DECIDED_BY_PLUGIN, /* SelectType or SchedulerType leaves hetero out */
	DECIDED_BY_SETTINGS,
	DECIDED_BY_ONE_SPEED,
	DECIDED_BY_PACKING,
	DECIDED_BY_WEIGHT,
	DECIDED_BY_BILLING,
} decided_by_t;

typedef struct {
	decided_by_t decided_by;
	bool some_are_dearer; /* billing decides for some jobs, or for all */
	ht_error_t
		reason; /* a clause; empty if nothing stands in hetero's way */
} partition_verdict_t;

const char *decided_by_name(decided_by_t decided_by);
/* Whether some job runs faster on "a" than on "b". */
bool node_is_faster(const ht_cluster_t *cluster, const ht_node_t *a,
		    const ht_node_t *b);
partition_verdict_t partition_verdict(const site_t *site, size_t index);
/* One sentence, which the caller frees. */
char *partition_verdict_text(const site_t *site, size_t partition);
table_t *partition_verdicts_table(const site_t *site);
/* Adds the member "partitions". */
void partition_verdicts_describe(const site_t *site, json_object *json);
