/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job as the policy is told of it, by the controller or by a simulator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/common/model/grant.h"
#include "src/common/model/reason.h"
#include "src/common/model/variants.h"

/* A job that names more partitions than this never waits. */
#define HT_MAX_JOB_PARTITIONS 6
#define HT_NO_TASK UINT32_MAX

typedef enum {
	HT_PENDING,
	HT_RUNNING,
	HT_SUSPENDED,
	/* The rest are final. */
	HT_COMPLETED,
	HT_FAILED,
	HT_CANCELLED,
	HT_TIMEOUT,
} ht_state_t;

typedef enum {
	HT_AFTER_START,
	HT_AFTER_ANY,
	HT_AFTER_OK,
	HT_AFTER_NOT_OK,
} ht_link_type_t;

typedef enum {
	HT_LINK_OPEN,
	HT_LINK_MET,
	HT_LINK_FAILED
} ht_link_state_t;

/* One entry of --dependency. */
typedef struct {
	uint32_t id;
	bool whole_array;
	/* It names one of the tasks that the parent's record stands for... */
	bool one_task;
	bool next_task; /* ...and Slurm will start that one first */
	ht_link_type_t type;
	ht_link_state_t state;
	uint32_t delay; /* seconds, for HT_AFTER_START */
} ht_link_t;

/* The part of a view that is kept as it is. */
typedef struct {
	uint32_t id;
	uint32_t uid;
	uint32_t array_id; /* 0 if none */
	uint32_t array_task; /* HT_NO_TASK for the tasks not yet split off */
	uint32_t tasks; /* that this record stands for; 0 counts as 1 */
	uint32_t throttle; /* 0 if none */
	uint32_t het_id; /* 0 if none */
	ht_state_t state;

	double submit;
	double not_before; /* 0 once it has passed */
	double limit; /* seconds; 0 if unlimited */

	uint32_t priority; /* Slurm's own, whatever hetero has written */
	/*
	 * Queues of a higher level go first: reservations, then PriorityTier.
	 */
	uint32_t level;
	/* Equal for jobs of one association, QOS, partition and reservation. */
	uint32_t peers;
	/* Equal for jobs that ask the same beyond their request. */
	uint32_t constraints;

	bool restarted : 1; /* it has been requeued */
	bool held : 1;
	bool interactive : 1; /* someone waits at srun or salloc */
	bool unrunnable : 1; /* Slurm holds it because no node meets its request
			      */
	bool stalled : 1; /* a limit or a licence keeps it from starting */
	bool never : 1; /* Slurm has found its dependency impossible */
	bool any_of : 1; /* one met link is enough */
	bool singleton : 1;
	bool keeps_position : 1; /* its priority may be lifted, but not swapped
				  */
	bool fixed_priority : 1; /* its priority may not be written at all */
	bool excluded : 1; /* outside hetero_partitions */
	uint8_t unsteered; /* an ht_reason_t, as is the next */
	uint8_t cannot_wait;

	/*
	 * The partitions that it names, of the highest tier, in Slurm's order.
	 */
	uint8_t partition_count;
	uint16_t partitions[HT_MAX_JOB_PARTITIONS];
	/* By node: whether its constraints allow it. NULL: every node. */
	const bool *reach;
} ht_facts_t;

/*
 * One of the places that a job of several partitions or QOS has in the queue.
 */
typedef struct {
	uint32_t level;
	uint32_t priority; /* 0 ends a list */
} ht_queue_place_t;

/* What an earlier controller noted of the job's workflow. */
typedef struct {
	uint32_t workflow; /* 0 if none */
	uint32_t done;
	double began;
	/* 1 if this job has ended before, and was counted then; else 0. */
	uint32_t counted;
} ht_workflow_progress_t;

/* "reach" must last as long as the cluster; everything else is copied. */
typedef struct {
	ht_facts_t facts;
	ht_request_t request;
	const char *name;
	const char *comment;
	const char
		*command; /* that submitted it; may be NULL, as may the next */
	const char *directory;
	/* Slurm's coarse times, for when the policy did not see the event. */
	double eligible;
	double start;
	double suspended; /* seconds so far */
	ht_workflow_progress_t progress;
	const ht_link_t *links;
	size_t link_count;
	const ht_grant_t *grants;
	size_t grant_count;
	/* From a simulator; if NULL, they are read from the comment. */
	const ht_variant_t *variants;
	size_t variant_count;
	const ht_queue_place_t *places; /* NULL unless they differ */
} ht_view_t;

/*
 * The seconds that a running job still needs. One that is past its estimate is
 * taken to need half as long again. A limit of 0 is none.
 */
static inline double ht_time_left(double expected, double elapsed, double limit)
{
	double left =
		(expected > elapsed) ? (expected - elapsed) : (elapsed / 2);

	return (limit > 0) ? HT_MIN(left, HT_MAX(0, limit - elapsed)) : left;
}

/* The first of the job's partitions that offers it the node, or -1. */
static inline int ht_facts_partition_of(const ht_facts_t *facts,
					const ht_cluster_t *cluster,
					uint32_t node)
{
	if (facts->reach && !facts->reach[node])
		return -1;
	for (int i = 0; i < facts->partition_count; i++)
		if (cluster->partitions[facts->partitions[i]].has_node[node])
			return facts->partitions[i];
	return -1;
}

static inline bool ht_state_is_final(ht_state_t state)
{
	return state >= HT_COMPLETED;
}

/* What a parent in the given state makes of a link. */
static inline ht_link_state_t ht_link_outcome(ht_link_type_t type,
					      ht_state_t parent)
{
	if (type == HT_AFTER_START)
		return (parent == HT_PENDING) ? HT_LINK_OPEN : HT_LINK_MET;
	if (!ht_state_is_final(parent))
		return HT_LINK_OPEN;
	if ((type == HT_AFTER_ANY) ||
	    ((type == HT_AFTER_OK) == (parent == HT_COMPLETED)))
		return HT_LINK_MET;
	return HT_LINK_FAILED;
}
