/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds records and node use to a tally. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/stats/group.h"

/* Feitelson's bound: a shorter job is not slowed down more for being short. */
#define SLOWDOWN_BOUND 10.0

/* The use of some nodes, over one interval. */
typedef struct {
	double nodes;
	double load;
	double squared_load;
	double busy_cpus;
	double cpus;
	double busy_speed;
	double speed;
} sample_t;

static ht_group_t *_overall(ht_tally_t *tally)
{
	return ht_map_value(tally->groups[HT_OVERALL].head);
}

ht_tally_t *ht_tally_create(void)
{
	static const char *const states[] = { "completed", "failed",
					      "cancelled", "timeout" };
	ht_tally_t *tally = ht_alloc(1, sizeof(*tally));
	ht_group_t *overall = ht_tally_group(tally, HT_OVERALL, "");

	tally->heterogeneity = NAN;
	for (size_t i = 0; i < HT_COUNT(states); i++)
		ht_group_count(overall, HT_STATES, states[i], 0);
	return tally;
}

void ht_tally_free(ht_tally_t *tally)
{
	for (int i = 0; tally && (i < HT_SCOPE_COUNT); i++)
		ht_map_clear(&tally->groups[i], ht_group_free);
	free(tally);
}

void ht_tally_count_users(ht_tally_t *tally, size_t limit)
{
	tally->user_limit = limit;
}

void ht_tally_cluster(ht_tally_t *tally, const ht_cluster_t *cluster)
{
	tally->heterogeneity = ht_cluster_heterogeneity(cluster);
	for (size_t i = 0; i < cluster->partition_count; i++)
		ht_tally_group(tally, HT_BY_PARTITION,
			       cluster->partitions[i].name);
	HT_MAP_EACH(&tally->groups[HT_BY_CLASS], entry) {
		ht_group_t *group = ht_map_value(entry);

		group->nodes = group->cpus = 0;
	}
	for (int i = 0; i < cluster->class_count; i++) {
		const ht_class_t *class = &cluster->classes[i];
		ht_group_t *group =
			ht_tally_group(tally, HT_BY_CLASS, class->name);

		group->factor = class->traits.perf;
		group->nodes += class->node_count;
		group->cpus += class->cpus;
	}
}

/* Fills one group, or NULL, for each scope. */
static void _find_groups(ht_tally_t *tally, const char *partition,
			 const char *class_name, const char *mode, uint32_t uid,
			 ht_group_t **groups)
{
	char user[16] = "", *first = NULL;

	/* A job that never ran still has its whole list of partitions. */
	if (partition && strchr(partition, ','))
		partition = first =
			ht_strndup(partition, strcspn(partition, ","));
	if (tally->user_limit)
		snprintf(user, sizeof(user), "%" PRIu32, uid);
	groups[HT_OVERALL] = _overall(tally);
	groups[HT_BY_PARTITION] =
		ht_tally_group(tally, HT_BY_PARTITION, partition);
	groups[HT_BY_CLASS] = ht_tally_group(tally, HT_BY_CLASS, class_name);
	groups[HT_BY_MODE] = ht_tally_group(tally, HT_BY_MODE, mode);
	groups[HT_BY_USER] = ht_tally_group(tally, HT_BY_USER, user);
	groups[HT_BY_SIZE] = NULL;
	free(first);
}

static void _observe(ht_group_t *group, ht_distribution_id_t id, double value)
{
	ht_distribution_add(&group->distributions[id], value);
}

/* A total that once became NaN would stay so for good. */
static void _add(ht_group_t *group, ht_sum_id_t id, double amount)
{
	if ((amount > 0) && isfinite(group->sums[id] + amount))
		group->sums[id] += amount;
}

static void _add_run(ht_group_t *group, const ht_job_record_t *job)
{
	/* fmin() passes over an eligibility that is NaN. */
	double eligible = fmin(job->eligible, job->start);
	double wait = job->start - eligible, run = job->run_time;

	_observe(group, HT_WAIT, wait);
	_observe(group, HT_RUN, run);
	_observe(group, HT_TURNAROUND, job->end - eligible);
	_observe(group, HT_SLOWDOWN,
		 fmax(1, (wait + run) / fmax(run, SLOWDOWN_BOUND)));
	if (job->parent_count || (job->blocked > 0))
		_observe(group, HT_BLOCKED, job->blocked);
	if ((job->predicted > 0) && (run > 0) && job->state &&
	    !strcmp(job->state, "completed"))
		_observe(group, HT_PREDICTION_ERROR,
			 fabs(job->predicted - run) / run);
	if (job->balance > 0)
		_observe(group, HT_BALANCE, job->balance);
	if (job->decision)
		ht_group_count(group, HT_PLACEMENTS, job->decision, 1);
}

const char *ht_size_name(double cpus, double gpus)
{
	if (gpus > 0)
		return (gpus <= 1)   ? "gpu=1"
		       : (gpus <= 4) ? "gpu=2-4"
				     : "gpu=5+";
	if (cpus <= 8)
		return (cpus <= 1) ? "cpu=1" : "cpu=2-8";
	return (cpus <= 64)    ? "cpu=9-64"
	       : (cpus <= 512) ? "cpu=65-512"
			       : "cpu=513+";
}

void ht_tally_job(ht_tally_t *tally, const ht_job_record_t *job)
{
	ht_group_t *groups[HT_SCOPE_COUNT];
	bool ran = !isnan(job->start);

	_find_groups(tally, job->partition, ran ? job->class_name : NULL,
		     job->mode, job->uid, groups);
	if (ran)
		groups[HT_BY_SIZE] = ht_tally_group(
			tally, HT_BY_SIZE, ht_size_name(job->cpus, job->gpus));
	for (int i = 0; i < HT_SCOPE_COUNT; i++) {
		if (!groups[i])
			continue;
		_add(groups[i], HT_JOB_CPU_SECONDS,
		     job->earlier_cpu_seconds +
			     (ran ? (job->run_time * job->cpus) : 0));
		_add(groups[i], HT_JOULES, job->joules);
		if (job->repeated)
			continue;
		ht_group_count(groups[i], HT_STATES,
			       job->state ? job->state : "unknown", 1);
		if (ran)
			_add_run(groups[i], job);
	}
}

void ht_tally_workflow(ht_tally_t *tally, const ht_workflow_record_t *workflow)
{
	ht_group_t *groups[HT_SCOPE_COUNT];
	double makespan = workflow->end - workflow->start;

	_find_groups(tally, workflow->partition, NULL, workflow->mode,
		     workflow->uid, groups);
	for (int i = 0; i < HT_SCOPE_COUNT; i++) {
		if (!groups[i])
			continue;
		_add(groups[i], HT_WORKFLOWS, 1);
		_add(groups[i], HT_FAILED_WORKFLOWS, workflow->failed > 0);
		if (isnan(makespan))
			continue;
		_observe(groups[i], HT_MAKESPAN, makespan);
		_observe(groups[i], HT_WORKFLOW_TURNAROUND,
			 workflow->end - workflow->submit);
		if ((workflow->lower_bound > 0) && (makespan > 0))
			_observe(groups[i], HT_EFFICIENCY,
				 workflow->lower_bound / makespan);
	}
}

static void _sample_node(sample_t *sample, const ht_node_t *node, double load)
{
	if (isnan(load))
		return;
	load = HT_MIN(HT_MAX(load, 0), 1);
	sample->nodes++;
	sample->load += load;
	sample->squared_load += load * load;
	sample->cpus += node->cpus;
	sample->busy_cpus += load * node->cpus;
	sample->speed += node->traits.perf * node->cpus;
	sample->busy_speed += load * node->traits.perf * node->cpus;
}

static void _add_sample(ht_group_t *group, const sample_t *sample,
			double seconds)
{
	if (!group)
		return;
	_add(group, HT_BUSY_CPU, sample->busy_cpus * seconds);
	_add(group, HT_AVAILABLE_CPU, sample->cpus * seconds);
	_add(group, HT_BUSY_WORK, sample->busy_speed * seconds);
	_add(group, HT_AVAILABLE_WORK, sample->speed * seconds);
	if (sample->nodes > 0) {
		double mean = sample->load / sample->nodes;
		double variance =
			(sample->squared_load / sample->nodes) - (mean * mean);

		_add(group, HT_VARIANCE_SECONDS, variance * seconds);
		_add(group, HT_SAMPLED_SECONDS, seconds);
	}
}

void ht_tally_usage(ht_tally_t *tally, const char *mode,
		    const ht_cluster_t *cluster, const double *busy,
		    double seconds)
{
	sample_t all = { 0 }, classes[HT_MAX_CLASSES] = { 0 };

	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];

		_sample_node(&all, node, busy[i]);
		_sample_node(&classes[node->class_index], node, busy[i]);
	}
	_add_sample(_overall(tally), &all, seconds);
	_add_sample(ht_tally_group(tally, HT_BY_MODE, mode), &all, seconds);
	for (int i = 0; i < cluster->class_count; i++)
		_add_sample(ht_tally_group(tally, HT_BY_CLASS,
					   cluster->classes[i].name),
			    &classes[i], seconds);

	for (size_t p = 0; p < cluster->partition_count; p++) {
		const ht_partition_t *partition = &cluster->partitions[p];
		sample_t sample = { 0 };

		for (size_t i = 0; i < cluster->node_count; i++)
			if (partition->has_node[i])
				_sample_node(&sample, &cluster->nodes[i],
					     busy[i]);
		_add_sample(
			ht_tally_group(tally, HT_BY_PARTITION, partition->name),
			&sample, seconds);
	}
}

void ht_tally_class_usage(ht_tally_t *tally, const char *class_name,
			  double factor, double busy_cpu_seconds,
			  double available_cpu_seconds)
{
	sample_t sample = { .busy_cpus = busy_cpu_seconds,
			    .cpus = available_cpu_seconds,
			    .busy_speed = factor * busy_cpu_seconds,
			    .speed = factor * available_cpu_seconds };

	_add_sample(_overall(tally), &sample, 1);
	_add_sample(ht_tally_group(tally, HT_BY_CLASS, class_name), &sample, 1);
}

void ht_tally_decisions(ht_tally_t *tally, const char *mode,
			const char *decision, uint64_t count)
{
	ht_group_t *group = ht_tally_group(tally, HT_BY_MODE, mode);

	ht_group_count(_overall(tally), HT_DECISIONS, decision, count);
	if (group)
		ht_group_count(group, HT_DECISIONS, decision, count);
}

void ht_tally_lock_time(ht_tally_t *tally, const char *mode, double seconds)
{
	ht_group_t *group = ht_tally_group(tally, HT_BY_MODE, mode);

	_observe(_overall(tally), HT_LOCK, seconds);
	if (group)
		_observe(group, HT_LOCK, seconds);
}
