/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The nodes as one walk down the queue sees them: what is free now, and each
 * node's timeline. It begins with the running jobs and their estimated ends,
 * and takes in the starts and the waiters' bookings that the walk plans. Times
 * are seconds from now.
 */
#pragma once

#include <math.h>

#include "src/common/base/heap.h"
#include "src/common/model/timeline.h"
#include "src/common/policy/records.h"

/* A place for a job, and how long the job would wait for it. */
typedef struct {
	ht_grant_t grant; /* on its first node */
	int node; /* that node; HT_NO_NODE if there is no place */
	int class; /* of its slowest node */
	double wait;
	double cost;
} candidate_t;

#define NO_CANDIDATE ((candidate_t){ .node = HT_NO_NODE, .cost = INFINITY })

/* A class's nodes that are up, by a time before which each has no free CPU. */
typedef struct {
	ht_heap_item_t *nodes;
	size_t count;
} soonest_t;

typedef struct {
	ht_engine_t *engine;
	double now;
	const bool *unbookable;
	ht_resources_t *free; /* by node */
	uint32_t *bookings; /* by node: how many waiters */
	ht_timelines_t timelines;
	soonest_t soonest[HT_MAX_CLASSES]; /* each is made when first needed */

	/* For candidates.c. */
	ht_stock_model_t stock;
	bool avoids_booked;
	bool avoids_settling;
	ht_allocation_t allocation; /* of the last job that was placed */
} availability_t;

/* Nodes that are true in "unbookable", which may be NULL, take no waiters. */
availability_t *availability_create(ht_engine_t *engine, const bool *unbookable,
				    double now);
void availability_destroy(availability_t *availability);

bool availability_any_free(availability_t *availability);
/* Seconds until the class has a free CPU; INFINITY if it is all down. */
double availability_class_wait(availability_t *availability, int class);
const soonest_t *availability_soonest(availability_t *availability, int class);
bool availability_is_booked(const availability_t *availability, int node);
/* Whether the node is free but for a job that Slurm is still cleaning up. */
bool availability_is_settling(const availability_t *availability, int node);

/* The job starts now, on all the allocation's nodes. */
void availability_start(availability_t *availability,
			const ht_allocation_t *allocation, double seconds);
void availability_book(availability_t *availability, const job_t *job,
		       const candidate_t *candidate);
void availability_cancel(availability_t *availability, const job_t *job,
			 const candidate_t *candidate);
