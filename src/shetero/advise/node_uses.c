/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/node_uses.h"

#include <stdlib.h>

#include "src/common/stats/distribution.h"

/*
 * Times the usual memory for each CPU. Less will do if the admin has also made
 * it heavy.
 */
#define LARGE 2.5
#define LARGE_IF_HEAVY 1.9

static double _memory_each(const ht_node_t *node)
{
	return (double) node->memory_mb / node->cpus;
}

node_use_t *node_uses(const ht_cluster_t *cluster)
{
	node_use_t *uses = ht_alloc(cluster->node_count, sizeof(*uses));
	ht_distribution_t memory = { 0 };
	uint32_t lightest = UINT32_MAX;
	double usual;

	for (size_t i = 0; i < cluster->node_count; i++) {
		if (cluster->nodes[i].gpu_types)
			continue;
		ht_distribution_add(&memory, _memory_each(&cluster->nodes[i]));
		lightest = HT_MIN(lightest, cluster->nodes[i].weight);
	}
	usual = ht_distribution_quantile(&memory, 0.5);
	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];

		/* Without RealMemory, a node has one megabyte. */
		if (node->gpu_types)
			uses[i] = USE_GPUS;
		else if ((node->memory_mb > 1) &&
			 (_memory_each(node) >=
			  usual * ((node->weight > lightest) ? LARGE_IF_HEAVY
							     : LARGE)))
			uses[i] = USE_LARGE_MEMORY;
	}
	ht_distribution_free(&memory);
	return uses;
}
