/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/demand.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

/* With more kinds of node than this, each takes its class's traits. */
#define MAX_EXACT_GROUPS 64

/* In the order in which a node is checked. */
typedef enum {
	LACKS_PARTITION,
	LACKS_TIME,
	LACKS_DEVICE,
	LACKS_GPUS,
	LACKS_CPUS,
	LACKS_MEMORY,
	LACKS_NOTHING
} lack_t;

typedef struct {
	const ht_cluster_t *cluster;
	const demand_t *demands;
	size_t demand_count;
	ht_map_t devices; /* the features that any demand names */
	bool counts_memory;
	bool by_class;
} sorter_t;

/* Nodes that no demand can tell apart. */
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

char *demand_key(const demand_t *demand)
{
	const job_spec_t *request = &demand->request;
	char *key =
		ht_format("%u %u %" PRIu64 " %u %s\n%s", request->cpus,
			  request->gpus, request->memory_mb, request->minutes,
			  request->gpu_type ? request->gpu_type : "",
			  request->partition ? request->partition : "");

	for (size_t i = 0; i < demand->devices.count; i++)
		_append(&key, ht_format("\n%s", demand->devices.items[i]));
	return key;
}

static lack_t _check_partitions(const job_spec_t *request,
				const ht_cluster_t *cluster, size_t node)
{
	lack_t lack = request->partition ? LACKS_PARTITION : LACKS_NOTHING;

	for (size_t i = 0;
	     (lack != LACKS_NOTHING) && (i < cluster->partition_count); i++) {
		const ht_partition_t *partition = &cluster->partitions[i];
		bool too_long = partition->max_time &&
				(request->minutes * 60.0 > partition->max_time);

		if (partition->has_node[node] &&
		    ht_list_has(request->partition, ',', partition->name))
			lack = too_long ? LACKS_TIME : LACKS_NOTHING;
	}
	return lack;
}

static bool _has_feature(const ht_node_t *node, const char *feature)
{
	return node->features && ht_list_has(node->features, ',', feature);
}

static lack_t _check(const demand_t *demand, const ht_cluster_t *cluster,
		     const ht_node_t *node)
{
	const job_spec_t *request = &demand->request;
	lack_t lack =
		_check_partitions(request, cluster, node - cluster->nodes);
	bool allowed = !demand->devices.count;

	if (lack != LACKS_NOTHING)
		return lack;
	for (size_t i = 0; i < demand->devices.count; i++)
		allowed |= _has_feature(node, demand->devices.items[i]);
	if (!allowed)
		return LACKS_DEVICE;
	if (request->gpus > ht_node_gpu_count(node, request->gpu_type))
		return LACKS_GPUS;
	if (request->cpus > node->cpus)
		return LACKS_CPUS;
	return (request->memory_mb > node->memory_mb) ? LACKS_MEMORY
						      : LACKS_NOTHING;
}

void demand_explain(const demand_t *demand, const ht_cluster_t *cluster,
		    ht_error_t *reason)
{
	const job_spec_t *request = &demand->request;
	const char *partition = request->partition;
	lack_t nearest = LACKS_PARTITION;

	for (size_t i = 0; i < cluster->node_count; i++) {
		lack_t lack = _check(demand, cluster, &cluster->nodes[i]);

		nearest = HT_MAX(nearest, lack);
	}
	if (nearest == LACKS_PARTITION)
		ht_error_set(reason, "there is no node");
	else if (nearest == LACKS_TIME)
		ht_error_set(reason, "%u minutes are more than MaxTime",
			     request->minutes);
	else if (nearest == LACKS_DEVICE)
		ht_error_set(reason, "none has the feature \"%s\"%s",
			     demand->devices.items[0],
			     (demand->devices.count > 1)
				     ? " or another allowed one"
				     : "");
	else if (nearest == LACKS_GPUS)
		ht_error_set(reason, "no allowed node has %u of %s",
			     request->gpus, request->gpu_type);
	else if (nearest == LACKS_CPUS)
		ht_error_set(reason, "no suitable node has %u CPUs",
			     request->cpus);
	else
		ht_error_set(reason, "no suitable node has %" PRIu64 " MB",
			     request->memory_mb);
	if (partition)
		ht_error_set(reason, "%s in partition %s", reason->text,
			     partition);
}

static const ht_traits_t *_traits(const sorter_t *sorter, const ht_node_t *node)
{
	return sorter->by_class
		       ? &sorter->cluster->classes[node->class_index].traits
		       : &node->traits;
}

/* Slurm may give any GPU that matches, so count on the slowest. */
static double _take_gpus(const job_spec_t *request, const ht_node_t *node,
			 ht_resources_t *needs)
{
	uint32_t *taken = &needs->of[HT_FIRST_GPU];
	double factor = HT_MAX_FACTOR;

	for (uint32_t left = request->gpus; left;) {
		const ht_gpus_t *slowest = NULL;

		for (size_t i = 0; i < node->gpu_types; i++)
			if (!taken[i] &&
			    ht_gpu_matches(node->gpus[i].type,
					   request->gpu_type) &&
			    (!slowest ||
			     (node->gpus[i].factor < slowest->factor)))
				slowest = &node->gpus[i];
		if (!slowest)
			break;
		taken[slowest - node->gpus] = HT_MIN(left, slowest->count);
		left -= taken[slowest - node->gpus];
		factor = HT_MIN(factor, slowest->factor);
	}
	return factor;
}

static ht_fit_t _fit(const sorter_t *sorter, const demand_t *demand,
		     const ht_node_t *node)
{
	const job_spec_t *request = &demand->request;
	ht_fit_t fit = { 0 };

	if (_check(demand, sorter->cluster, node) != LACKS_NOTHING)
		return fit;
	fit.needs.of[HT_CPUS] = HT_MAX(1, request->cpus);
	fit.needs.of[HT_MEMORY] = HT_MIN(request->memory_mb, UINT32_MAX);
	fit.pace = 1 / (request->gpus ? _take_gpus(request, node, &fit.needs)
				      : _traits(sorter, node)->perf);
	return fit;
}

static char *_node_key(const sorter_t *sorter, size_t index)
{
	const ht_cluster_t *cluster = sorter->cluster;
	const ht_node_t *node = &cluster->nodes[index];
	const ht_traits_t *traits = _traits(sorter, node);
	char *key = ht_format("%a %a %a %a %u %" PRIu64, traits->perf,
			      traits->watts, traits->idle_watts,
			      traits->bandwidth, node->cpus,
			      sorter->counts_memory ? node->memory_mb : 0);

	for (size_t i = 0; i < node->gpu_types; i++)
		_append(&key, ht_format("\n%s %u", node->gpus[i].type,
					node->gpus[i].count));
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].has_node[index])
			_append(&key, ht_format("\np%zu", i));
	HT_MAP_EACH(&sorter->devices, entry)
		if (_has_feature(node, ht_map_key(entry)))
			_append(&key, ht_format("\nf%s", ht_map_key(entry)));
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
	for (size_t i = 0; i < sorter->demand_count; i++)
		if (_check(&sorter->demands[i], sorter->cluster, node) ==
		    LACKS_NOTHING)
			return true;
	return false;
}

static void _add_group(ht_machine_t *machine, const sorter_t *sorter,
		       alike_t *alike)
{
	const ht_node_t *node = alike->nodes[0];
	const ht_traits_t *traits = _traits(sorter, node);
	ht_group_t group = {
		.capacity.of = { [HT_CPUS] = node->cpus,
				 [HT_MEMORY] =
					 HT_MIN(node->memory_mb, UINT32_MAX) },
		.speed = traits->perf,
		.byte_seconds = traits->bandwidth ? (1 / traits->bandwidth) : 0,
		.watts = traits->watts,
		.idle_watts = traits->idle_watts,
	};

	for (size_t i = 0; i < node->gpu_types; i++)
		group.capacity.of[HT_FIRST_GPU + i] = node->gpus[i].count;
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

void demands_to_machine(ht_machine_t *machine, const ht_cluster_t *cluster,
			const demand_t *demands, size_t count)
{
	sorter_t sorter = { .cluster = cluster,
			    .demands = demands,
			    .demand_count = count };

	for (const demand_t *demand = demands; demand < demands + count;
	     demand++) {
		sorter.counts_memory |= (demand->request.memory_mb > 0);
		for (size_t i = 0; i < demand->devices.count; i++)
			ht_map_put(&sorter.devices,
				   HT_TEXT_KEY(demand->devices.items[i]),
				   &sorter);
	}
	_add_groups(machine, &sorter);
	for (size_t i = 0; i < count; i++) {
		ht_machine_add_demand(machine);
		for (uint32_t group = 0; group < machine->group_count;
		     group++) {
			uint32_t host = machine->groups[group].first_host;

			*ht_machine_fit(machine, i, group) = _fit(
				&sorter, &demands[i],
				&cluster->nodes[machine->hosts[host].label]);
		}
	}
	ht_map_clear(&sorter.devices, NULL);
}
