/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tally's groups, and the one list of the figures that each group holds. */
#pragma once

#include "src/common/stats/distribution.h"
#include "src/common/stats/tally.h"

typedef enum {
	HT_OVERALL,
	HT_BY_PARTITION,
	HT_BY_CLASS,
	HT_BY_MODE,
	HT_BY_USER,
	HT_BY_SIZE,
	HT_SCOPE_COUNT
} ht_scope_t;

typedef enum {
	HT_WAIT,
	HT_BLOCKED,
	HT_RUN,
	HT_TURNAROUND,
	HT_SLOWDOWN,
	HT_PREDICTION_ERROR,
	HT_BALANCE,
	HT_MAKESPAN,
	HT_WORKFLOW_TURNAROUND,
	HT_EFFICIENCY,
	HT_LOCK,
	HT_DISTRIBUTION_COUNT
} ht_distribution_id_t;

typedef enum {
	HT_WORKFLOWS,
	HT_FAILED_WORKFLOWS,
	HT_JOB_CPU_SECONDS,
	HT_JOULES,
	HT_BUSY_WORK,
	HT_AVAILABLE_WORK,
	HT_BUSY_CPU,
	HT_AVAILABLE_CPU,
	HT_VARIANCE_SECONDS,
	HT_SAMPLED_SECONDS,
	HT_SUM_COUNT
} ht_sum_id_t;

typedef enum {
	HT_STATES,
	HT_PLACEMENTS,
	HT_DECISIONS,
	HT_COUNTER_COUNT
} ht_counter_id_t;

typedef struct {
	const char *key; /* in JSON */
	const char *label; /* in metrics; NULL for the overall group */
} ht_scope_info_t;

typedef struct {
	const char *key; /* in JSON, and in metrics unless "metric" is set */
	const char *help;
	unsigned scopes; /* one bit for each scope in which it has a meaning */
	/* The range of histogram bounds that suits a time; 0 for a ratio. */
	double lowest_bound;
	double highest_bound;
	const char *metric;
	const char *label; /* of a counter's names */
} ht_figure_t;

extern const ht_scope_info_t ht_scopes[HT_SCOPE_COUNT];
extern const ht_figure_t ht_distributions[HT_DISTRIBUTION_COUNT];
extern const ht_figure_t ht_sums[HT_SUM_COUNT];
extern const ht_figure_t ht_counters[HT_COUNTER_COUNT];

static inline bool ht_figure_applies(const ht_figure_t *figure,
				     ht_scope_t scope)
{
	return (figure->scopes >> scope) & 1;
}

/* The bucket of a figure's histogram that ends at "bound". */
typedef struct {
	double bound;
	uint64_t count; /* of all the values up to there */
} ht_bucket_t;

#define HT_MAX_BUCKETS 64

/* Gives their number. The last bound is INFINITY. */
int ht_figure_buckets(ht_distribution_id_t id,
		      const ht_distribution_t *distribution,
		      ht_bucket_t buckets[HT_MAX_BUCKETS]);

typedef struct {
	ht_distribution_t distributions[HT_DISTRIBUTION_COUNT];
	double sums[HT_SUM_COUNT];
	ht_map_t counters[HT_COUNTER_COUNT]; /* name to uint64_t */

	/* Of a class that the cluster has now; else 0. Not stored. */
	double factor;
	uint64_t nodes;
	uint64_t cpus;
} ht_group_t;

struct ht_tally {
	/* Name to group. The overall scope has one, named "". */
	ht_map_t groups[HT_SCOPE_COUNT];
	size_t user_limit;
	double heterogeneity; /* NAN if unknown */
};

/* Made if it is new. NULL gives NULL. */
ht_group_t *ht_tally_group(ht_tally_t *tally, ht_scope_t scope,
			   const char *name);
void ht_group_count(ht_group_t *group, ht_counter_id_t counter,
		    const char *name, uint64_t count);
void ht_group_free(void *group);

static inline bool ht_tally_shows(const ht_tally_t *tally, ht_scope_t scope)
{
	return (scope != HT_BY_USER) || tally->user_limit;
}
