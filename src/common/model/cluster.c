/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/cluster.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

ht_node_t *ht_cluster_add_node(ht_cluster_t *cluster, const char *name,
			       const char *features)
{
	size_t *index = ht_alloc(1, sizeof(*index));

	*index = cluster->node_count;
	free(ht_map_remove(&cluster->node_by_name, HT_TEXT_KEY(name)));
	ht_map_put(&cluster->node_by_name, HT_TEXT_KEY(name), index);
	HT_PUSH(cluster->nodes, cluster->node_count,
		(ht_node_t){ .name = ht_strdup(name),
			     .features = ht_strdup(features),
			     .cpus = 1,
			     .weight = 1,
			     .leaf_switch = -1 });
	return &cluster->nodes[cluster->node_count - 1];
}

void ht_node_add_gpus(ht_node_t *node, const char *type, uint32_t count)
{
	ht_gpus_t gpus = { .count = count, .factor = 1 };
	size_t at = 0;

	snprintf(gpus.type, sizeof(gpus.type), "%s", type);
	/* Sorted by type, so that like nodes compare equal. */
	while ((at < node->gpu_types) &&
	       (strcasecmp(node->gpus[at].type, gpus.type) < 0))
		at++;
	if ((at < node->gpu_types) &&
	    !strcasecmp(node->gpus[at].type, gpus.type)) {
		node->gpus[at].count += count;
	} else if (count && (node->gpu_types < HT_MAX_NODE_GPUS)) {
		node->gpus = ht_grow(node->gpus, node->gpu_types, sizeof(gpus));
		memmove(&node->gpus[at + 1], &node->gpus[at],
			(node->gpu_types++ - at) * sizeof(gpus));
		node->gpus[at] = gpus;
	}
}

/* One entry: NAME[:TYPE][:no_consume][:COUNT]. */
static void _add_gres_entry(ht_node_t *node, char *entry,
			    const ht_settings_t *settings)
{
	const char *name = strsep(&entry, ":"), *type = NULL;
	char full_type[HT_GPU_TYPE_SIZE];
	uint64_t count = 1;

	for (const char *word; (word = strsep(&entry, ":"));)
		if ((entry || !ht_parse_unsigned(word, &count)) && !type &&
		    strcasecmp(word, "no_consume") != 0)
			type = word;
	if (!*name || !ht_settings_is_accelerator(settings, name))
		return;
	snprintf(full_type, sizeof(full_type), "%s%s%s", name, type ? ":" : "",
		 type ? type : "");
	ht_node_add_gpus(node, full_type, HT_MIN(count, UINT16_MAX));
}

void ht_node_add_gres(ht_node_t *node, const char *gres,
		      const ht_settings_t *settings)
{
	char *copy = ht_strdup(gres ? gres : ""), *rest = copy, *end = copy;
	bool in_brackets = false;

	/* Socket lists such as "(S:0,1)" hold commas and colons of their own.
	 */
	for (const char *next = copy; *next; next++) {
		if ((*next == '(') || (*next == ')'))
			in_brackets = (*next == '(');
		else if (!in_brackets)
			*end++ = *next;
	}
	*end = '\0';
	for (char *entry; (entry = strsep(&rest, ","));)
		_add_gres_entry(node, ht_trim(entry), settings);
	free(copy);
}

ht_partition_t *ht_cluster_add_partition(ht_cluster_t *cluster,
					 const char *name)
{
	HT_PUSH(cluster->partitions, cluster->partition_count,
		(ht_partition_t){
			.name = ht_strdup(name),
			.has_node = ht_alloc(cluster->node_count, sizeof(bool)),
			.tier = 1 });
	return &cluster->partitions[cluster->partition_count - 1];
}

void ht_cluster_free(ht_cluster_t *cluster)
{
	for (size_t i = 0; i < cluster->node_count; i++) {
		free(cluster->nodes[i].name);
		free(cluster->nodes[i].features);
		free(cluster->nodes[i].gpus);
	}
	for (size_t i = 0; i < cluster->partition_count; i++) {
		free(cluster->partitions[i].name);
		free(cluster->partitions[i].has_node);
		free(cluster->partitions[i].billing_weights);
	}
	for (int i = 0; i < cluster->class_count; i++)
		free(cluster->classes[i].nodes);
	free(cluster->nodes);
	free(cluster->partitions);
	ht_map_clear(&cluster->node_by_name, free);
	memset(cluster, 0, sizeof(*cluster));
}

int ht_cluster_find_node(const ht_cluster_t *cluster, const char *name)
{
	const size_t *index =
		ht_map_get(&cluster->node_by_name, HT_TEXT_KEY(name));

	return index ? (int) *index : -1;
}

int ht_cluster_find_partition(const ht_cluster_t *cluster, const char *name)
{
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (!strcmp(cluster->partitions[i].name, name))
			return (int) i;
	return -1;
}

bool ht_gpu_matches(const char *type, const char *wanted)
{
	const char *rest = ht_after_prefix(type, wanted);

	return rest && (!*rest || (*rest == ':'));
}

uint32_t ht_node_gpu_count(const ht_node_t *node, const char *wanted)
{
	uint32_t count = 0;

	for (size_t i = 0; i < node->gpu_types; i++)
		if (!wanted || ht_gpu_matches(node->gpus[i].type, wanted))
			count += node->gpus[i].count;
	return count;
}

double ht_class_factor(const ht_class_t *class, const char *wanted_gpu)
{
	double slowest = INFINITY;

	if (!wanted_gpu)
		return class->traits.perf;
	for (size_t i = 0; i < class->gpu_types; i++)
		if (ht_gpu_matches(class->gpus[i].type, wanted_gpu))
			slowest = fmin(slowest, class->gpus[i].factor);
	return isinf(slowest) ? 0 : slowest;
}

double ht_cluster_heterogeneity(const ht_cluster_t *cluster)
{
	double low_cpu = INFINITY, high_cpu = 0, low_gpu = INFINITY,
	       high_gpu = 0;

	for (int i = 0; i < cluster->class_count; i++) {
		const ht_class_t *class = &cluster->classes[i];

		low_cpu = fmin(low_cpu, class->traits.perf);
		high_cpu = fmax(high_cpu, class->traits.perf);
		for (size_t g = 0; g < class->gpu_types; g++) {
			low_gpu = fmin(low_gpu, class->gpus[g].factor);
			high_gpu = fmax(high_gpu, class->gpus[g].factor);
		}
	}
	return fmax(1, fmax(high_cpu / low_cpu, high_gpu / low_gpu));
}
