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
	char gpu[HT_GPU_TYPE_SIZE]; /* "" for a CPU variant */
	char partition[64]; /* "" to keep the job's */
	double estimate; /* seconds at factor 1 of its device */
	uint32_t cpus;
	uint32_t gpus;
	uint32_t memory_mb; /* 0 to keep the job's */
	uint32_t minutes; /* likewise */
} ht_variant_t;

/* Takes any text, and NULL. Gives how many there are; 0 if any is malformed. */
size_t ht_variants_parse(const char *comment,
			 ht_variant_t variants[HT_MAX_VARIANTS]);
