/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one reader of Slurm's lists of GRES and TRES. It takes each spelling:
 *
 *     gpu:a100:2(S:0,1),shard:8        a node's Gres, or --gres
 *     gres:gpu:2  gres/gpu:a100=2      squeue, before and since 23.11
 *     cpu=4,mem=16G,gres/gpu=0.5       sacct, or TRESBillingWeights
 */
#pragma once

#include <stddef.h>

#include "src/common/model/resources.h"

typedef struct {
	char name[HT_GPU_TYPE_SIZE]; /* "cpu", "gpu" or "shard" */
	char typed_name[HT_GPU_TYPE_SIZE]; /* "gpu:a100"; the name if untyped */
	char count[32]; /* as written, with its unit; "" if there is none */
	bool truncated; /* a name or the count was too long */

	/* These point into the list. */
	const char *text; /* the whole entry */
	size_t length;
	const char *detail; /* what follows its '(', or NULL */
} ht_tres_t;

/* Reads the next entry, and moves "*list" past it. A NULL list is empty. */
bool ht_tres_next(const char **list, ht_tres_t *tres);
/* With K, M or G as powers of 1024. 1 if it has none; -1 if it is no count. */
double ht_tres_count(const ht_tres_t *tres);
/* Whether it is a share of a GPU: "shard" or "mps". */
bool ht_tres_is_shared_gpu(const ht_tres_t *tres);
/* "gpu:a100" for "shard:a100", and "gpu" for "shard". */
void ht_tres_shared_gpu_type(const ht_tres_t *tres,
			     char type[HT_GPU_TYPE_SIZE]);
