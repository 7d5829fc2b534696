/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Amounts of one node's CPUs, memory and GPUs, and the one test of fit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* GPU types or MIG profiles on one node; further ones are not seen. */
#define HT_MAX_NODE_GPUS 6
#define HT_GPU_TYPE_SIZE 48

enum {
	HT_CPUS,
	HT_MEMORY, /* megabytes */
	/* One for each of the node's GPU types, in shards if it has any. */
	HT_FIRST_GPU,
	HT_RESOURCES = HT_FIRST_GPU + HT_MAX_NODE_GPUS
};

/* Signed, since less than nothing is free on an oversubscribed node. */
typedef struct {
	int32_t of[HT_RESOURCES];
} ht_resources_t;

static inline bool ht_resources_fit(const ht_resources_t *needs,
				    const ht_resources_t *free)
{
	bool fit = true;

	for (int i = 0; i < HT_RESOURCES; i++)
		fit &= (needs->of[i] <= free->of[i]) | !needs->of[i];
	return fit;
}

static inline void ht_resources_add(ht_resources_t *sum,
				    const ht_resources_t *part)
{
	for (int i = 0; i < HT_RESOURCES; i++)
		sum->of[i] += part->of[i];
}

static inline void ht_resources_subtract(ht_resources_t *sum,
					 const ht_resources_t *part)
{
	for (int i = 0; i < HT_RESOURCES; i++)
		sum->of[i] -= part->of[i];
}

/* Of all types together, in shards where a GPU has them. */
static inline int32_t ht_resources_gpu_units(const ht_resources_t *resources)
{
	int32_t units = 0;

	for (int i = HT_FIRST_GPU; i < HT_RESOURCES; i++)
		units += resources->of[i];
	return units;
}
