/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: grant CONF|live OPTION...
 *
 * Prints what the model expects of such jobs on an idle cluster: a line for
 * each node of the first job, and then how many of them run at once.
 */
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/slurm/site_live.h"

#define MOST_COPIES 6

static void _print(const ht_cluster_t *cluster,
		   const ht_allocation_t *allocation)
{
	for (uint32_t i = 0; i < allocation->count; i++) {
		const ht_grant_t *grant = &allocation->grants[i];
		const ht_node_t *node = &cluster->nodes[grant->node];

		printf("%s cpus=%d mem=%d", node->name,
		       grant->holds.of[HT_CPUS], grant->holds.of[HT_MEMORY]);
		for (size_t g = 0; g < node->gpu_types; g++) {
			int32_t units = grant->holds.of[HT_FIRST_GPU + g];

			if (units && allocation->request->shards)
				printf(" shard=%d", units);
			else if (units)
				printf(" %s=%d", node->gpus[g].type,
				       units / ht_gpu_units(&node->gpus[g]));
		}
		putchar('\n');
	}
}

static int _count_copies(const ht_cluster_t *cluster, const job_spec_t *spec,
			 const bool *reach)
{
	ht_resources_t *idle = ht_alloc(cluster->node_count, sizeof(*idle));
	const ht_partition_t *partition =
		&cluster->partitions[ht_cluster_find_partition(
			cluster, spec->partition)];
	ht_allocation_t allocation = { 0 };
	int copies = 0;

	for (size_t i = 0; i < cluster->node_count; i++)
		idle[i] = ht_node_capacity(&cluster->nodes[i]);
	for (; copies < MOST_COPIES; copies++) {
		ht_allocation_begin(&allocation, &partition->rules,
				    &spec->request);
		do {
			for (uint32_t i = 0;
			     (i < cluster->node_count) &&
			     !ht_allocation_is_complete(&allocation);
			     i++)
				if (reach[i])
					ht_allocation_add(&allocation, cluster,
							  i, &idle[i]);
		} while (ht_allocation_retry(&allocation));
		if (!ht_allocation_is_complete(&allocation))
			break;
		if (!copies)
			_print(cluster, &allocation);
		for (uint32_t i = 0; i < allocation.count; i++)
			ht_resources_subtract(&idle[allocation.grants[i].node],
					      &allocation.grants[i].holds);
	}
	ht_allocation_free(&allocation);
	free(idle);
	return copies;
}

int main(int argc, char **argv)
{
	workflow_words_t options = { argv + 2, argc - 2 };
	job_spec_t spec = { .partition = options_value(&options, "partition"),
			    .exclude = options_value(&options, "exclude") };
	ht_map_t reaches = { 0 };
	site_t site = { 0 };
	ht_error_t error;

	if (strcmp(argv[1], "live")
		    ? site_load_conf(&site, argv[1], NULL, &error)
		    : site_load_live(&site, NULL, &error)) {
		fprintf(stderr, "%s\n", error.text);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < options.count; i++)
		if (option_apply(options.items[i], &spec.request,
				 &site.settings) == HT_OPTION_BAD_VALUE)
			return EXIT_FAILURE;
	printf("copies=%d\n",
	       _count_copies(&site.cluster, &spec,
			     job_spec_reach(&spec, &site.cluster, &reaches)));
	ht_map_clear(&reaches, free);
	site_free(&site);
	return EXIT_SUCCESS;
}
