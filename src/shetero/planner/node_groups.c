/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups equivalent nodes, so that the planner tests each group only once. */
#include "src/shetero/planner/node_groups.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

/* Beyond this many groups, nodes take their class's traits to form fewer. */
#define MAX_EXACT_GROUPS 64

typedef struct {
	const ht_cluster_t *cluster;
	const task_job_t *jobs;
	size_t job_count;
	const ht_map_t *reaches; /* every constraint's, by node */
	bool counts_memory;
	bool by_class;
} sorter_t;

/* Nodes that no job can tell apart. */
typedef struct {
	const ht_node_t **nodes;
	size_t count;
} alike_t;

static void _append(char **text, char *more)
{
	char *both = ht_format("%s%s", *text, more);

	free(*text);
	free(more);
	*text = both;
}

static const ht_traits_t *_traits(const sorter_t *sorter, const ht_node_t *node)
{
	return sorter->by_class
		       ? &sorter->cluster->classes[node->class_index].traits
		       : &node->traits;
}

static ht_fit_t _fit(const sorter_t *sorter, const task_job_t *job,
		     const ht_node_t *node)
{
	const ht_request_t *request = &job->spec.request;
	const ht_select_rules_t *rules =
		job_spec_rules_on(&job->spec, sorter->cluster, job->reach,
				  node - sorter->cluster->nodes);
	ht_resources_t idle = ht_node_capacity(node);
	double factor =
		request->gpus ? HT_MAX_FACTOR : _traits(sorter, node)->perf;
	ht_fit_t fit;

	if (!rules || (ht_grant(rules, request, ht_whole_job(request), node,
				&idle, &fit.needs) != HT_LACKS_NOTHING))
		return (ht_fit_t){ 0 };
	for (size_t i = 0; i < node->gpu_types; i++) {
		/* Ignore GPUs that an exclusive job holds but does not use. */
		if (!request->gpus)
			fit.needs.of[HT_FIRST_GPU + i] = 0;
		else if (fit.needs.of[HT_FIRST_GPU + i])
			factor = HT_MIN(factor, node->gpus[i].factor);
	}
	fit.unit_seconds = 1 / factor;
	return fit;
}

static char *_node_key(const sorter_t *sorter, size_t index)
{
	const ht_cluster_t *cluster = sorter->cluster;
	const ht_node_t *node = &cluster->nodes[index];
	const ht_traits_t *traits = _traits(sorter, node);
	char *key =
		ht_format("%a %a %a %a %u %u %u %" PRIu64, traits->perf,
			  traits->watts, traits->idle_watts, traits->bandwidth,
			  node->cpus, node->threads, node->sockets,
			  sorter->counts_memory ? node->memory_mb : 0);

	for (size_t i = 0; i < node->gpu_types; i++)
		_append(&key,
			ht_format("\n%s %u %u", node->gpus[i].type,
				  node->gpus[i].count, node->gpus[i].shards));
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].has_node[index])
			_append(&key, ht_format("\np%zu", i));
	HT_MAP_EACH(sorter->reaches, entry)
		_append(&key,
			ht_format(" %d",
				  ((const bool *) ht_map_value(entry))[index]));
	return key;
}

static void _sort_nodes(const sorter_t *sorter, ht_map_t *kinds)
{
	for (size_t i = 0; i < sorter->cluster->node_count; i++) {
		char *key = _node_key(sorter, i);
		alike_t *alike = ht_map_get(kinds, HT_TEXT_KEY(key));

		if (!alike) {
			alike = ht_alloc(1, sizeof(*alike));
			ht_map_put(kinds, HT_TEXT_KEY(key), alike);
		}
		HT_PUSH(alike->nodes, alike->count, &sorter->cluster->nodes[i]);
		free(key);
	}
}

static void _free_alike(void *value)
{
	alike_t *alike = value;

	free(alike->nodes);
	free(alike);
}

static int _by_switch(const void *left, const void *right)
{
	const ht_node_t *a = *(const ht_node_t *const *) left,
			*b = *(const ht_node_t *const *) right;

	return (a->leaf_switch != b->leaf_switch)
		       ? HT_COMPARE(a->leaf_switch, b->leaf_switch)
		       : HT_COMPARE(a, b);
}

static bool _is_of_use(const sorter_t *sorter, const ht_node_t *node)
{
	for (size_t i = 0; i < sorter->job_count; i++)
		if (_fit(sorter, &sorter->jobs[i], node).unit_seconds > 0)
			return true;
	return false;
}

static void _add_group(ht_machine_t *machine, const sorter_t *sorter,
		       alike_t *alike)
{
	const ht_node_t *node = alike->nodes[0];
	const ht_traits_t *traits = _traits(sorter, node);
	ht_node_group_t group = {
		.capacity = ht_node_capacity(node),
		.speed = traits->perf,
		.byte_seconds = traits->bandwidth ? (1 / traits->bandwidth) : 0,
		.watts = traits->watts,
		.idle_watts = traits->idle_watts,
	};

	ht_machine_add_group(machine, group);
	qsort(alike->nodes, alike->count, sizeof(*alike->nodes), _by_switch);
	for (size_t i = 0; i < alike->count; i++)
		ht_machine_add_host(machine, alike->nodes[i]->leaf_switch,
				    alike->nodes[i] - sorter->cluster->nodes);
}

static void _add_groups(ht_machine_t *machine, sorter_t *sorter)
{
	ht_map_t kinds = { 0 };

	_sort_nodes(sorter, &kinds);
	if (ht_map_count(&kinds) > MAX_EXACT_GROUPS) {
		sorter->by_class = true;
		ht_map_clear(&kinds, _free_alike);
		_sort_nodes(sorter, &kinds);
	}
	HT_MAP_EACH(&kinds, entry) {
		alike_t *alike = ht_map_value(entry);

		if (_is_of_use(sorter, alike->nodes[0]))
			_add_group(machine, sorter, alike);
	}
	ht_map_clear(&kinds, _free_alike);
}

/* A job that takes all of a node's memory is the same on any node. */
static bool _memory_matters(const ht_cluster_t *cluster, const task_job_t *jobs,
			    size_t count)
{
	bool matters = false;

	for (size_t i = 0; i < count; i++)
		matters |= (jobs[i].spec.request.memory_mb > 0);
	for (size_t i = 0; i < cluster->partition_count; i++)
		matters |= cluster->partitions[i].rules.default_memory_mb ||
			   cluster->partitions[i].rules.default_gpu_memory_mb;
	return matters;
}

void node_groups_fill(ht_machine_t *machine, const task_jobs_t *source,
		      const task_job_t *jobs, size_t count)
{
	const ht_cluster_t *cluster = &source->site->cluster;
	sorter_t sorter = { .cluster = cluster,
			    .jobs = jobs,
			    .job_count = count,
			    .reaches = &source->reaches,
			    .counts_memory =
				    _memory_matters(cluster, jobs, count) };

	_add_groups(machine, &sorter);
	for (size_t i = 0; i < count; i++) {
		ht_machine_add_demand(machine);
		for (uint32_t group = 0; group < machine->group_count;
		     group++) {
			uint32_t host = machine->groups[group].first_host;

			*ht_machine_fit(machine, i, group) = _fit(
				&sorter, &jobs[i],
				&cluster->nodes[machine->hosts[host].label]);
		}
	}
}
