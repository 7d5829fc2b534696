/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups a cluster's nodes into classes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/model/cluster.h"

/* Beyond this ratio, nodes share a class whatever GPUs they have. */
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

/* Gives the number of classes, or 0 if there would be too many. */
static int _assign(ht_node_t **sorted, size_t count, double tolerance,
		   const ht_node_t **leaders)
{
	int classes = 0;

	for (size_t i = 0; i < count; i++) {
		int found = classes - 1;

		while ((found >= 0) && (tolerance < WIDEST_TOLERANCE) &&
		       ((leaders[found]->traits.perf >
			 sorted[i]->traits.perf * tolerance) ||
			_compare_gpus(leaders[found], sorted[i])))
			found--;
		if (found < 0) {
			if (classes == HT_MAX_CLASSES)
				return 0;
			leaders[found = classes++] = sorted[i];
		}
		sorted[i]->class_index = found;
	}
	return classes;
}

static void _start_class(ht_class_t *class, const ht_node_t *leader)
{
	int length = snprintf(class->name, sizeof(class->name), "perf:%.6g",
			      leader->traits.perf);

	class->traits.perf = leader->traits.perf;
	class->gpu_types = leader->gpu_types;
	for (size_t g = 0; g < leader->gpu_types; g++) {
		class->gpus[g] = leader->gpus[g];
		class->gpus[g].count = 0;
		if (length < (int) sizeof(class->name))
			length += snprintf(class->name + length,
					   sizeof(class->name) - length, "+%s",
					   leader->gpus[g].type);
	}
}

static void _join_class(ht_class_t *class, const ht_node_t *node,
			uint32_t index)
{
	ht_traits_t *mean = &class->traits;
	double share;

	HT_PUSH(class->nodes, class->node_count, index);
	share = 1.0 / (double) class->node_count;
	mean->watts += (node->traits.watts - mean->watts) * share;
	mean->idle_watts +=
		(node->traits.idle_watts - mean->idle_watts) * share;
	mean->bandwidth += (node->traits.bandwidth - mean->bandwidth) * share;
	class->cpus += node->cpus;
	for (size_t g = 0; g < HT_MIN(class->gpu_types, node->gpu_types); g++)
		class->gpus[g].count += node->gpus[g].count;
}

void ht_cluster_classify(ht_cluster_t *cluster, const ht_settings_t *settings,
			 const ht_problems_t *problems)
{
	const ht_node_t *leaders[HT_MAX_CLASSES] = { 0 };
	size_t count = cluster->node_count;
	ht_node_t **sorted = ht_alloc(count, sizeof(*sorted));
	double tolerance = 1;

	_read_factors(cluster, settings, problems);
	for (int i = 0; i < cluster->class_count; i++)
		free(cluster->classes[i].nodes);
	memset(cluster->classes, 0, sizeof(cluster->classes));

	for (size_t i = 0; i < count; i++)
		sorted[i] = &cluster->nodes[i];
	qsort(sorted, count, sizeof(*sorted), _fastest_first);
	while (!(cluster->class_count =
			 _assign(sorted, count, tolerance, leaders)) &&
	       count)
		tolerance = fmax(1.01, pow(tolerance, 1.5));
	free(sorted);

	for (int i = 0; (i < cluster->class_count) && leaders[i]; i++)
		_start_class(&cluster->classes[i], leaders[i]);
	for (size_t i = 0; i < count; i++)
		_join_class(&cluster->classes[cluster->nodes[i].class_index],
			    &cluster->nodes[i], i);
}
