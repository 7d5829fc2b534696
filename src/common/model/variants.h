/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The implementations that a job offers in its comment:
 *
 *     hetero-variants/1:gpu,est=20,cpus=2,gres=gpu:a100:1+cpu,est=90,cpus=8
 *
 * These fields are all that may differ between them.
 */
#pragma once

#include "src/common/model/cluster.h"

#define HT_MAX_VARIANTS 8

typedef struct {
	char name[25];
	char partition[64]; /* "" to keep the job's */
	double estimate; /* seconds at factor 1 of its device */
	uint32_t minutes; /* 0 to keep the job's */
	/* CPUs for each task, GPUs, and memory unless it keeps the job's. */
	ht_request_t request;
} ht_variant_t;

/* Takes any text, and NULL. Gives how many there are; 0 if any is malformed. */
size_t ht_variants_parse(const char *comment,
			 ht_variant_t variants[HT_MAX_VARIANTS]);
/* The request of a job once it has been switched to the variant. */
ht_request_t ht_variant_request(const ht_variant_t *variant,
				const ht_request_t *job);
/* Whether the plugin can change such a job's request while it is pending. */
bool ht_variants_can_switch(const ht_request_t *job, bool array_or_component);
