/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups a cluster's nodes into classes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/model/cluster.h"

/* At this ratio all speeds share a class, and only GPUs tell nodes apart. */
#define WIDEST_TOLERANCE (HT_MAX_FACTOR / HT_MIN_FACTOR)

/* A thousand nodes with one mistake get one message. */
typedef struct {
	const ht_problems_t *problems;
	const char *node;
	ht_map_t reported;
} node_problems_t;

static void _report_once(void *context, const char *message)
{
	node_problems_t *state = context;

	if (ht_map_get(&state->reported, HT_TEXT_KEY(message)))
		return;
	ht_map_put(&state->reported, HT_TEXT_KEY(message), state);
	ht_problem(state->problems, "node %s: %s", state->node, message);
}

static void _read_factors(ht_cluster_t *cluster, const ht_settings_t *settings,
			  const ht_problems_t *problems)
{
	node_problems_t state = { .problems = problems };
	ht_problems_t once = { _report_once, &state };

	for (size_t i = 0; i < cluster->node_count; i++) {
		ht_node_t *node = &cluster->nodes[i];

		state.node = node->name;
		node->traits = ht_traits_parse(node->features, &once);
		for (size_t g = 0; g < node->gpu_types; g++)
			node->gpus[g].factor = ht_settings_gres_factor(
				settings, node->gpus[g].type);
	}
	ht_map_clear(&state.reported, NULL);
}

static int _compare_gpus(const ht_node_t *a, const ht_node_t *b)
{
	int order = HT_COMPARE(a->gpu_types, b->gpu_types);

	for (size_t g = 0; !order && (g < a->gpu_types); g++) {
		order = HT_COMPARE(b->gpus[g].factor, a->gpus[g].factor);
		if (!order)
			order = strcasecmp(a->gpus[g].type, b->gpus[g].type);
	}
	return order;
}

static int _fastest_first(const void *left, const void *right)
{
	const ht_node_t *a = *(ht_node_t *const *) left,
			*b = *(ht_node_t *const *) right;
	int order = HT_COMPARE(b->traits.perf, a->traits.perf);

	return order ? order : _compare_gpus(a, b);
}

typedef struct {
	double tolerance; /* the ratio of CPU speeds that a class may span */
	bool by_gpu_type; /* else only by whether a node has GPUs */
	const ht_node_t
		*leaders[HT_MAX_CLASSES]; /* each class's fastest node */
} grouping_t;

static bool _belongs(const grouping_t *grouping, const ht_node_t *leader,
		     const ht_node_t *node)
{
	if (leader->traits.perf > node->traits.perf * grouping->tolerance)
		return false;
	if (grouping->by_gpu_type)
		return !_compare_gpus(leader, node);
	return !leader->gpu_types == !node->gpu_types;
}

/* Gives the number of classes, or 0 if there would be too many. */
static int _assign(grouping_t *grouping, ht_node_t **sorted, size_t count)
{
	int classes = 0;

	for (size_t i = 0; i < count; i++) {
		int found = classes - 1;

		while ((found >= 0) &&
		       !_belongs(grouping, grouping->leaders[found], sorted[i]))
			found--;
		if (found < 0) {
			if (classes == HT_MAX_CLASSES)
				return 0;
			grouping->leaders[found = classes++] = sorted[i];
		}
		sorted[i]->class_index = found;
	}
	return classes;
}

/* Widens the classes until they are few enough; gives 0 if they never are. */
static int _group(grouping_t *grouping, ht_node_t **sorted, size_t count)
{
	int classes;

	grouping->tolerance = 1;
	while (!(classes = _assign(grouping, sorted, count)) &&
	       (grouping->tolerance < WIDEST_TOLERANCE))
		grouping->tolerance = fmax(1.01, pow(grouping->tolerance, 1.5));
	return classes;
}

static void _take_gpus(ht_class_t *class, const ht_node_t *node,
		       bool by_gpu_type)
{
	for (size_t g = 0; g < node->gpu_types; g++) {
		size_t at = by_gpu_type ? g : 0;
		ht_gpus_t *gpus = &class->gpus[at];

		if (at == class->gpu_types) {
			class->gpu_types++;
			gpus->factor = INFINITY;
			snprintf(gpus->type, sizeof(gpus->type), "%s",
				 by_gpu_type ? node->gpus[g].type : "gpu");
		}
		gpus->factor = fmin(gpus->factor, node->gpus[g].factor);
		gpus->count += node->gpus[g].count;
	}
}

/* A node that states no number must not pull the mean towards 0. */
static void _average_traits(ht_class_t *class, const ht_node_t *nodes)
{
	ht_traits_t *mean = &class->traits;
	double with_power = 0, with_bandwidth = 0;

	for (size_t i = 0; i < class->node_count; i++) {
		const ht_traits_t *traits = &nodes[class->nodes[i]].traits;

		mean->watts += traits->watts;
		mean->idle_watts += traits->idle_watts;
		mean->bandwidth += traits->bandwidth;
		with_power += (traits->watts > 0) || (traits->idle_watts > 0);
		with_bandwidth += (traits->bandwidth > 0);
	}
	mean->watts /= fmax(with_power, 1);
	mean->idle_watts /= fmax(with_power, 1);
	mean->bandwidth /= fmax(with_bandwidth, 1);
}

/* Names label statistics, so one that is taken gets the class's number. */
static void _name_class(ht_class_t *classes, int index)
{
	char *name = classes[index].name;
	const size_t room = sizeof(classes->name) - strlen("#99");

	snprintf(name, room, "perf:%.6g", classes[index].traits.perf);
	for (size_t g = 0; g < classes[index].gpu_types; g++)
		snprintf(name + strlen(name), room - strlen(name), "+%s",
			 classes[index].gpus[g].type);
	for (int i = 0; i < index; i++)
		if (!strcmp(classes[i].name, name))
			snprintf(name + strlen(name), sizeof("#99"), "#%d",
				 index);
}

static void _fill_classes(ht_cluster_t *cluster, const grouping_t *grouping)
{
	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];
		ht_class_t *class = &cluster->classes[node->class_index];

		HT_PUSH(class->nodes, class->node_count, i);
		class->traits.perf =
			fmax(class->traits.perf, node->traits.perf);
		class->cpus += node->cpus;
		_take_gpus(class, node, grouping->by_gpu_type);
	}
	for (int i = 0; i < cluster->class_count; i++) {
		_average_traits(&cluster->classes[i], cluster->nodes);
		_name_class(cluster->classes, i);
	}
}

static void _describe_partition(const ht_cluster_t *cluster,
				ht_partition_t *partition)
{
	const ht_node_t *last = NULL;

	partition->classes = partition->most_cpus = 0;
	partition->one_weight = true;
	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];

		if (!partition->has_node[i])
			continue;
		partition->classes |= HT_CLASS_BIT(node->class_index);
		partition->most_cpus = HT_MAX(partition->most_cpus, node->cpus);
		partition->one_weight &=
			!last || (last->weight == node->weight);
		last = node;
	}
}

void ht_cluster_classify(ht_cluster_t *cluster, const ht_settings_t *settings,
			 const ht_problems_t *problems)
{
	grouping_t grouping = { .by_gpu_type = true };
	size_t count = cluster->node_count;
	ht_node_t **sorted = ht_alloc(count, sizeof(*sorted));

	_read_factors(cluster, settings, problems);
	for (int i = 0; i < cluster->class_count; i++)
		free(cluster->classes[i].nodes);
	memset(cluster->classes, 0, sizeof(cluster->classes));

	for (size_t i = 0; i < count; i++)
		sorted[i] = &cluster->nodes[i];
	qsort(sorted, count, sizeof(*sorted), _fastest_first);
	cluster->class_count = _group(&grouping, sorted, count);
	if (count && !cluster->class_count) {
		ht_problem(problems,
			   "the nodes have more than %d combinations of GPU "
			   "types; the types are not told apart",
			   HT_MAX_CLASSES);
		grouping.by_gpu_type = false;
		cluster->class_count = _group(&grouping, sorted, count);
	}
	free(sorted);
	_fill_classes(cluster, &grouping);
	for (size_t i = 0; i < cluster->partition_count; i++)
		_describe_partition(cluster, &cluster->partitions[i]);
}
