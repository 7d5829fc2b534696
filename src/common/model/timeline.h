/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is free on a node over time, and the same for a cluster, on which a job
 * is booked on all its nodes or on none. Times are seconds from 0, and a
 * booking may end at INFINITY.
 */
#pragma once

#include "src/common/model/grant.h"

typedef struct {
	double start;
	ht_resources_t free; /* until the next period */
} ht_period_t;

/* The first period starts at 0. Neighbours differ in what is free. */
typedef struct {
	ht_period_t *periods;
	uint32_t count;
	uint32_t capacity;
} ht_timeline_t;

/* Cancels every booking. The timeline may be all zero before. */
void ht_timeline_reset(ht_timeline_t *timeline, const ht_resources_t *capacity);
void ht_timeline_free(ht_timeline_t *timeline);
/* Books without asking whether it fits, as for a job that is running. */
void ht_timeline_take(ht_timeline_t *timeline, const ht_resources_t *holds,
		      double start, double end);
void ht_timeline_give_back(ht_timeline_t *timeline, const ht_resources_t *holds,
			   double start, double end);
/* What is free during all of that time. */
ht_resources_t ht_timeline_free_during(const ht_timeline_t *timeline,
				       double start, double end);
/*
 * The earliest start from "ready" on. With INFINITY for "seconds", that is
 * after all that could be in its way. Past "give_up" it may give any later
 * time.
 */
double ht_timeline_earliest(const ht_timeline_t *timeline,
			    const ht_resources_t *needs, double ready,
			    double seconds, double give_up);
/*
 * The same for a job on this one node, whose grant can depend on which GPUs are
 * free. It sets "holds", or gives INFINITY.
 */
double ht_timeline_earliest_job(const ht_timeline_t *timeline,
				const ht_select_rules_t *rules,
				const ht_request_t *request,
				const ht_node_t *node, double ready,
				double seconds, ht_resources_t *holds);

/*
 * Zero "nodes" to begin. Most are never asked for, so each is made on demand.
 */
typedef struct {
	const ht_cluster_t *cluster;
	/* Books the node's running jobs. */
	void (*fill)(void *context, uint32_t node, ht_timeline_t *timeline);
	void *context;
	ht_timeline_t *nodes;
} ht_timelines_t;

ht_timeline_t *ht_timelines_of(ht_timelines_t *timelines, uint32_t node);
void ht_timelines_free(ht_timelines_t *timelines);
/* Books every grant if each fits for all of that time, and else none. */
bool ht_timelines_book(ht_timelines_t *timelines, const ht_grant_t *grants,
		       size_t count, double start, double end);
void ht_timelines_cancel(ht_timelines_t *timelines, const ht_grant_t *grants,
			 size_t count, double start, double end);
/*
 * The earliest start of an allocation that has been begun, on some of the given
 * nodes, of which the first are preferred. It completes the allocation, or
 * gives INFINITY.
 */
double ht_timelines_earliest(ht_timelines_t *timelines, const uint32_t *nodes,
			     size_t count, double seconds,
			     ht_allocation_t *allocation);
