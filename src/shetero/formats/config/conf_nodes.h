/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NodeName, NodeSet and PartitionName lines of slurm.conf. */
#pragma once

#include "src/common/model/cluster.h"
#include "src/shetero/formats/config/conf.h"

#define CONF_MAX_NODES 200000
/* Of partitions, and of node sets. */
#define CONF_MAX_GROUPS 2000

/* Adds the nodes in Slurm's order, and then the partitions. */
int conf_add_nodes(ht_cluster_t *cluster, const conf_t *conf,
		   const ht_settings_t *settings, const ht_problems_t *problems,
		   ht_error_t *error);
