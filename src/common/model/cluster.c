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
			     .threads = 1,
			     .sockets = 1,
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

/* Without a type, Slurm spreads the shards evenly over the node's GPUs. */
static void _share_gpus(ht_node_t *node, const ht_tres_t *shards)
{
	char type[HT_GPU_TYPE_SIZE];
	double count = fmin(ht_tres_count(shards), UINT16_MAX), gpus;

	ht_tres_shared_gpu_type(shards, type);
	gpus = ht_node_gpu_count(node, type);
	for (size_t i = 0; (count > 0) && (i < node->gpu_types); i++)
		if (ht_gpu_matches(node->gpus[i].type, type))
			node->gpus[i].shards = (uint32_t) (count / gpus);
}

void ht_node_add_gres(ht_node_t *node, const char *gres,
		      const ht_settings_t *settings)
{
	ht_tres_t tres;

	for (const char *list = gres; ht_tres_next(&list, &tres);)
		if (ht_settings_is_accelerator(settings, tres.name))
			ht_node_add_gpus(
				node, tres.typed_name,
				(uint32_t) fmax(0, fmin(ht_tres_count(&tres),
							UINT16_MAX)));
	for (const char *list = gres; ht_tres_next(&list, &tres);)
		if (ht_tres_is_shared_gpu(&tres) &&
		    !ht_settings_is_accelerator(settings, tres.name))
			_share_gpus(node, &tres);
}

ht_resources_t ht_node_capacity(const ht_node_t *node)
{
	ht_resources_t all = { { [HT_CPUS] = (int32_t) node->cpus,
				 [HT_MEMORY] =
					 ht_node_megabytes(node->memory_mb) } };

	for (size_t i = 0; i < node->gpu_types; i++)
		all.of[HT_FIRST_GPU + i] = (int32_t) node->gpus[i].count *
					   ht_gpu_units(&node->gpus[i]);
	return all;
}

double ht_node_gpus_in(const ht_node_t *node, const ht_resources_t *holds)
{
	double gpus = 0;

	for (size_t i = 0; i < node->gpu_types; i++)
		gpus += (double) holds->of[HT_FIRST_GPU + i] /
			ht_gpu_units(&node->gpus[i]);
	return gpus;
}

double ht_node_share(const ht_node_t *node, const ht_resources_t *holds)
{
	double share = (double) holds->of[HT_CPUS] / HT_MAX(node->cpus, 1);

	if (node->gpu_types)
		share = fmax(share, ht_node_gpus_in(node, holds) /
					    ht_node_gpu_count(node, NULL));
	return fmin(share, 1);
}

ht_partition_t *ht_cluster_add_partition(ht_cluster_t *cluster,
					 const char *name)
{
	HT_PUSH(cluster->partitions, cluster->partition_count,
		(ht_partition_t){
			.name = ht_strdup(name),
			.rules = cluster->rules,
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

ht_class_set_t ht_classes_for(const ht_cluster_t *cluster,
			      const char *wanted_gpu)
{
	ht_class_set_t classes = 0;

	for (int c = 0; c < cluster->class_count; c++)
		if (ht_class_factor(&cluster->classes[c], wanted_gpu) > 0)
			classes |= HT_CLASS_BIT(c);
	return classes;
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

double ht_cluster_speed(const ht_cluster_t *cluster)
{
	double speed = 0;

	for (int c = 0; c < cluster->class_count; c++)
		speed += cluster->classes[c].traits.perf *
			 (double) cluster->classes[c].cpus;
	return fmax(speed, HT_MIN_FACTOR);
}

ht_class_set_t ht_generation(const ht_cluster_t *cluster, int class,
			     const char *wanted_gpu)
{
	double factor = ht_class_factor(&cluster->classes[class], wanted_gpu);
	ht_class_set_t classes = 0;

	for (int c = 0; c < cluster->class_count; c++)
		if (ht_class_factor(&cluster->classes[c], wanted_gpu) == factor)
			classes |= HT_CLASS_BIT(c);
	return classes;
}
