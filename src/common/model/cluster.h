/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cluster as plain data: nodes, partitions, and the classes of nodes that
 * run every job equally fast. Add nodes and partitions, then classify.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/common/base/map.h"
#include "src/common/model/request.h"
#include "src/common/model/traits.h"

/* With more distinct speeds than this, near ones share a class. */
#define HT_MAX_CLASSES 32
#define HT_NO_NODE (-1)

/* One bit a class. */
typedef uint32_t ht_class_set_t;

#define HT_ALL_CLASSES (~(ht_class_set_t) 0)
#define HT_CLASS_BIT(index) ((ht_class_set_t) 1 << (index))
#define HT_EACH_CLASS(set, index) \
	for (int(index) = 0; ((index) < HT_MAX_CLASSES) && ((set) >> (index)); \
	     (index)++) \
		if (((set) >> (index)) & 1)

typedef struct {
	char type[HT_GPU_TYPE_SIZE]; /* "gpu:a100", or "gpu" if untyped */
	uint32_t count;
	uint32_t shards; /* of each GPU; 0 if they are not shared */
	double factor; /* set by ht_cluster_classify() */
} ht_gpus_t;

typedef struct {
	char *name;
	char *features;
	uint32_t cpus; /* for jobs: without the specialised cores */
	uint16_t threads; /* CPUs in a core */
	uint16_t sockets;
	uint32_t weight;
	uint64_t memory_mb; /* for jobs: without MemSpecLimit */
	/* down, drained or in maintenance, as last seen live */
	bool unavailable;
	int leaf_switch; /* equal for nodes on one switch; -1 if unknown */
	ht_gpus_t *gpus;
	size_t gpu_types;

	/* Set by ht_cluster_classify(). */
	ht_traits_t traits;
	int class_index;
} ht_node_t;

typedef struct {
	char name[96]; /* "perf:2.5", or "perf:1+gpu:a100" */
	/* Watts and bandwidth are the means over the class's nodes. */
	ht_traits_t traits;
	/* The counts are totals over the class's nodes. */
	ht_gpus_t gpus[HT_MAX_NODE_GPUS];
	size_t gpu_types;
	uint64_t cpus;
	uint32_t *nodes; /* indices, rising */
	size_t node_count;
} ht_class_t;

/* How a partition turns requests into grants. All zero is CR_Core. */
typedef struct {
	bool whole_nodes; /* OverSubscribe=EXCLUSIVE, or select/linear */
	bool whole_sockets;
	/* CR_CPU: memory for each CPU is not rounded to cores */
	bool counts_threads;
	bool one_task_per_core;
	bool counts_memory;
	bool least_loaded_first; /* LLN; only read from slurm.conf and scontrol
				  */
	/* As in a request. With neither, a job gets all of a node's memory. */
	uint8_t default_memory_per;
	uint64_t default_memory_mb;
	uint64_t default_gpu_memory_mb; /* DefMemPerGPU */
	uint64_t max_cpu_memory_mb; /* MaxMemPerCPU */
	uint32_t default_gpu_cpus; /* DefCpuPerGPU */
} ht_select_rules_t;

typedef struct {
	char *name;
	ht_select_rules_t rules;
	bool *has_node; /* by node index */
	/* These three are of its nodes, and set by ht_cluster_classify(). */
	ht_class_set_t classes;
	uint32_t most_cpus;
	bool one_weight;
	bool is_default;
	uint16_t tier;
	double max_time; /* seconds; 0 if unlimited */
	char *billing_weights; /* TRESBillingWeights, or NULL */
} ht_partition_t;

/* All zero is an empty cluster. */
typedef struct {
	ht_node_t *nodes;
	size_t node_count;
	ht_partition_t *partitions;
	size_t partition_count;
	ht_select_rules_t rules; /* what a new partition starts with */
	/* Fastest CPUs first. */
	ht_class_t classes[HT_MAX_CLASSES];
	int class_count;
	ht_map_t node_by_name;
} ht_cluster_t;

/* A node of one CPU and weight 1. The pointer lasts until the next is added. */
ht_node_t *ht_cluster_add_node(ht_cluster_t *cluster, const char *name,
			       const char *features);
void ht_node_add_gpus(ht_node_t *node, const char *type, uint32_t count);

/* Adds the accelerators of a Gres value such as "gpu:a100:2(S:0),shard:8". */
void ht_node_add_gres(ht_node_t *node, const char *gres,
		      const ht_settings_t *settings);

/* An empty partition of tier 1. Add every node before the first partition. */
ht_partition_t *ht_cluster_add_partition(ht_cluster_t *cluster,
					 const char *name);

/* Reads the traits and factors, and forms the classes. May be repeated. */
void ht_cluster_classify(ht_cluster_t *cluster, const ht_settings_t *settings,
			 const ht_problems_t *problems);
void ht_cluster_free(ht_cluster_t *cluster);

/* These give the index, or -1. */
int ht_cluster_find_node(const ht_cluster_t *cluster, const char *name);
int ht_cluster_find_partition(const ht_cluster_t *cluster, const char *name);

/* What a GPU of this type counts as in ht_resources_t. */
static inline int32_t ht_gpu_units(const ht_gpus_t *gpus)
{
	return gpus->shards ? (int32_t) gpus->shards : 1;
}

/* Bounded, so that a node's jobs can be summed even where it is overfull. */
static inline int32_t ht_node_megabytes(uint64_t megabytes)
{
	return (int32_t) HT_MIN(megabytes, INT32_MAX / 16);
}

ht_resources_t ht_node_capacity(const ht_node_t *node);
/* Whole GPUs, or the fraction that some shards are. */
double ht_node_gpus_in(const ht_node_t *node, const ht_resources_t *holds);
/* The share of the node's CPUs, or of its GPUs if that is more; at most 1. */
double ht_node_share(const ht_node_t *node, const ht_resources_t *holds);

/* Whether "gpu:a100" serves a request for "gpu" or for "gpu:a100". */
bool ht_gpu_matches(const char *type, const char *wanted);
/* NULL counts every type. */
uint32_t ht_node_gpu_count(const ht_node_t *node, const char *wanted);

/*
 * The factor at which a job runs on a class: the CPUs' if "wanted_gpu" is NULL,
 * else that of the slowest GPU that Slurm might give it, or 0 if there is none.
 */
double ht_class_factor(const ht_class_t *class, const char *wanted_gpu);

/* The classes on which that factor is above 0. */
ht_class_set_t ht_classes_for(const ht_cluster_t *cluster,
			      const char *wanted_gpu);
/* The classes on which that factor is the same as on the given one. */
ht_class_set_t ht_generation(const ht_cluster_t *cluster, int class,
			     const char *wanted_gpu);
/* H: the fastest factor over the slowest, among CPUs or among GPUs. */
double ht_cluster_heterogeneity(const ht_cluster_t *cluster);
/* The sum of every CPU's factor. */
double ht_cluster_speed(const ht_cluster_t *cluster);
