/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a second on a node costs a job, by TRESBillingWeights. */
#pragma once

#include "src/common/model/cluster.h"

#define HT_MAX_BILLED_GPUS 16

typedef struct {
	double cpu;
	double memory_mb;
	double node;
	struct {
		char type[HT_GPU_TYPE_SIZE];
		double weight;
	} gpus[HT_MAX_BILLED_GPUS];
	size_t gpu_types;
	bool largest_only; /* PriorityFlags=MAX_TRES */
} ht_billing_t;

/* Without weights, Slurm bills the CPUs. */
ht_billing_t ht_billing_parse(const char *weights, bool largest_only);

double ht_billing_rate(const ht_billing_t *billing, const ht_node_t *node,
		       const ht_resources_t *holds);
