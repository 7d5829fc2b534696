/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/stats/group.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

#define MAX_GROUPS 256
#define MAX_COUNTER_NAMES 64
#define NAME_SIZE 128
#define OTHER "(other)"

#define PLUGIN ((1U << HT_OVERALL) | (1U << HT_BY_MODE))
#define NODES (PLUGIN | (1U << HT_BY_PARTITION) | (1U << HT_BY_CLASS))
#define JOBS (NODES | (1U << HT_BY_USER) | (1U << HT_BY_SIZE))
#define WORKFLOWS (JOBS & ~(1U << HT_BY_CLASS) & ~(1U << HT_BY_SIZE))

#define RATIO(name, in, text) \
	{ \
		.key = (name), .help = (text), .scopes = (in) \
	}
#define SUM RATIO
#define TIME(name, in, text) \
	{ \
		.key = (name), .help = (text), .scopes = (in), \
		.lowest_bound = 0.1, .highest_bound = 604800 \
	}

const ht_scope_info_t ht_scopes[HT_SCOPE_COUNT] = {
	[HT_OVERALL] = { "overall", NULL },
	[HT_BY_PARTITION] = { "partitions", "partition" },
	[HT_BY_CLASS] = { "classes", "class" },
	[HT_BY_MODE] = { "modes", "mode" },
	[HT_BY_USER] = { "users", "user" },
	[HT_BY_SIZE] = { "sizes", "size" },
};

const ht_figure_t ht_distributions[HT_DISTRIBUTION_COUNT] = {
	[HT_WAIT] = TIME("wait_seconds", JOBS,
			 "Time from a job's eligibility to its start."),
	[HT_BLOCKED] = TIME("blocked_seconds", JOBS,
			    "Time that a job spent waiting for dependencies."),
	[HT_RUN] = TIME("run_seconds", JOBS, "A job's run time."),
	[HT_TURNAROUND] = TIME("turnaround_seconds", JOBS,
			       "Time from a job's eligibility to its end."),
	[HT_SLOWDOWN] = RATIO("bounded_slowdown", JOBS,
			      "(wait + run) / max(run, 10 s), at least 1."),
	[HT_PREDICTION_ERROR] =
		RATIO("prediction_error", JOBS,
		      "|predicted - actual| / actual run time."),
	[HT_BALANCE] = RATIO("balance_efficiency", JOBS,
			     "Balance of a job's nodes or components."),
	[HT_MAKESPAN] = TIME("workflow_makespan_seconds", WORKFLOWS,
			     "Time from a workflow's first start to its end."),
	[HT_WORKFLOW_TURNAROUND] =
		TIME("workflow_turnaround_seconds", WORKFLOWS,
		     "Time from a workflow's first submission to its end."),
	[HT_EFFICIENCY] = RATIO("scheduling_efficiency", WORKFLOWS,
				"A workflow's lower bound / its makespan."),
	[HT_LOCK] = { .key = "lock_seconds",
		      .help = "Length of the plugin's holds of Slurm's locks.",
		      .scopes = PLUGIN,
		      .lowest_bound = 0.0001,
		      .highest_bound = 3 },
};

const ht_figure_t ht_sums[HT_SUM_COUNT] = {
	[HT_WORKFLOWS] = SUM("workflows", WORKFLOWS, "Workflows that ended."),
	[HT_FAILED_WORKFLOWS] =
		SUM("failed_workflows", WORKFLOWS,
		    "Workflows with a job that did not complete."),
	[HT_JOB_CPU_SECONDS] = SUM("job_cpu_seconds", JOBS,
				   "CPUs x run time of the jobs that ended."),
	[HT_JOULES] =
		SUM("modelled_energy_joules", JOBS,
		    "Energy of the jobs that ended, modelled from watts:."),
	[HT_BUSY_WORK] = SUM("busy_work_seconds", NODES,
			     "CPU time that jobs held, weighted by speed."),
	[HT_AVAILABLE_WORK] = SUM("available_work_seconds", NODES,
				  "CPU time that was up, weighted by speed."),
	[HT_BUSY_CPU] =
		SUM("busy_cpu_seconds", NODES, "CPU time that jobs held."),
	[HT_AVAILABLE_CPU] =
		SUM("available_cpu_seconds", NODES, "CPU time that was up."),
	[HT_VARIANCE_SECONDS] =
		SUM("load_variance_seconds", NODES,
		    "Variance of the nodes' loads, integrated over time."),
	[HT_SAMPLED_SECONDS] =
		SUM("sampled_seconds", NODES,
		    "Time over which the nodes' loads are known."),
};

const ht_figure_t ht_counters[HT_COUNTER_COUNT] = {
	[HT_STATES] = { .key = "states",
			.metric = "jobs",
			.label = "state",
			.help = "Jobs that ended.",
			.scopes = JOBS },
	[HT_PLACEMENTS] = { .key = "placements",
			    .label = "decision",
			    .help = "Jobs that ended, by why they ran where "
				    "they did.",
			    .scopes = JOBS },
	[HT_DECISIONS] = { .key = "decisions",
			   .label = "decision",
			   .help = "Decisions of the plugin.",
			   .scopes = PLUGIN },
};

/*
 * With these, no bound of the waits is over 1.5 times the one before, from 1 s
 * on.
 */
static const double further_wait_bounds[] = {
	1.5,   2,     4.5,   6.75,   15,     20,     45,     90,      135,
	200,   420,   600,   1200,   1800,   2700,   5400,   7200,    10800,
	21600, 28800, 64800, 129600, 172800, 345600, 432000, INFINITY
};

int ht_figure_buckets(ht_distribution_id_t id,
		      const ht_distribution_t *distribution,
		      ht_bucket_t buckets[HT_MAX_BUCKETS])
{
	const ht_figure_t *figure = &ht_distributions[id];
	const double *further = further_wait_bounds;
	uint64_t before = 0;
	int count = 0;

	for (int i = 0; i < HT_BIN_COUNT; before += distribution->bins[i++]) {
		double bound = ht_bin_bounds[i];
		uint64_t exact = before + distribution->bins[i];

		for (; (id == HT_WAIT) && (*further < bound); further++) {
			uint64_t about = ht_distribution_count_up_to(
				distribution, *further);

			buckets[count++] = (ht_bucket_t){
				*further, HT_MIN(HT_MAX(about, before), exact)
			};
		}
		if (isinf(bound) || ((bound >= figure->lowest_bound) &&
				     (bound <= figure->highest_bound)))
			buckets[count++] = (ht_bucket_t){ bound, exact };
	}
	return count;
}

/*
 * The zeroed value of "size" bytes for a name. Names are kept printable, so
 * that no two look alike in a file.
 */
static void *_find_or_add(ht_map_t *map, const char *name, size_t limit,
			  size_t size)
{
	char printable[NAME_SIZE];
	void *value = ht_map_get(map, HT_TEXT_KEY(name));

	if (value)
		return value;
	snprintf(printable, sizeof(printable), "%s", name);
	name = ht_make_printable(printable);
	if (!ht_map_get(map, HT_TEXT_KEY(name)) && (ht_map_count(map) >= limit))
		name = OTHER;
	if (!(value = ht_map_get(map, HT_TEXT_KEY(name)))) {
		value = ht_alloc(1, size);
		ht_map_put(map, HT_TEXT_KEY(name), value);
	}
	return value;
}

ht_group_t *ht_tally_group(ht_tally_t *tally, ht_scope_t scope,
			   const char *name)
{
	if (!name || !ht_tally_shows(tally, scope))
		return NULL;
	return _find_or_add(&tally->groups[scope], name,
			    (scope == HT_BY_USER) ? tally->user_limit
						  : MAX_GROUPS,
			    sizeof(ht_group_t));
}

void ht_group_count(ht_group_t *group, ht_counter_id_t counter,
		    const char *name, uint64_t count)
{
	uint64_t *total = _find_or_add(&group->counters[counter], name,
				       MAX_COUNTER_NAMES, sizeof(*total));

	*total += count;
}

void ht_group_free(void *group)
{
	ht_group_t *parts = group;

	for (int i = 0; i < HT_DISTRIBUTION_COUNT; i++)
		ht_distribution_free(&parts->distributions[i]);
	for (int i = 0; i < HT_COUNTER_COUNT; i++)
		ht_map_clear(&parts->counters[i], free);
	free(group);
}
