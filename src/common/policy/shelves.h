/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of a room, for room.c and spots.c. */
#pragma once

#include "src/common/base/heap.h"
#include "src/common/policy/room.h"

typedef struct {
	double from;
	double until;
	ht_share_t share;
} claim_t;

typedef struct {
	ht_share_t started; /* by this pass */
	uint32_t bookings;
	uint32_t claim_count;
	claim_t *claims;
} slot_t;

typedef struct {
	/* A range of lightest_first; the nodes before "first_free" are full. */
	size_t begin, first_free, end;
	ht_heap_item_t *soonest; /* made when first needed */
	size_t soonest_count;
} shelf_t;

struct room {
	ht_engine_t *engine;
	const ht_node_t *nodes;
	const bool *unbookable;
	double now;
	slot_t *slots;
	shelf_t shelves[HT_MAX_CLASSES];
	ht_heap_t releases; /* scratch */
};

/* The position of the class's first node with a free CPU, or its end. */
size_t room_first_free(room_t *room, int class);
/* The first of the job's partitions that offers the node, or -1. */
int room_partition_rank(const room_t *room, const job_t *job, int node);
/* Seconds until the node can take the demand, after those already booked. */
double room_wait_on(room_t *room, const ht_demand_t *demand, int node);
/* The class's nodes that are up, by a time before which none has a free CPU. */
const shelf_t *room_soonest(room_t *room, int class);
