/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node is kept for, apart from its speed. */
#pragma once

#include "src/common/model/cluster.h"

typedef enum {
	USE_GENERAL,
	USE_LARGE_MEMORY,
	USE_GPUS,
	NODE_USES
} node_use_t;

/* By node. The caller frees it. */
node_use_t *node_uses(const ht_cluster_t *cluster);
