/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hosts' timelines, indexed to find where a task can start soonest. */
#pragma once

#include "src/shetero/planner/plan.h"

typedef struct ht_host_index ht_host_index_t;

typedef struct {
	const ht_resources_t *needs;
	double ready;
	double seconds;
	bool insertion; /* whether it may go into a gap before booked work */
} ht_slot_query_t;

ht_host_index_t *ht_host_index_create(const ht_machine_t *machine);
void ht_host_index_destroy(ht_host_index_t *index);

/* Promises that no task will be ready before this time, which only rises. */
void ht_host_index_advance(ht_host_index_t *index, double time);

void ht_host_index_book(ht_host_index_t *index, const ht_slot_t *slot,
			const ht_resources_t *needs);
void ht_host_index_cancel(ht_host_index_t *index, const ht_slot_t *slot,
			  const ht_resources_t *needs);
/* Cancels all of a node's bookings. */
void ht_host_index_wipe(ht_host_index_t *index, uint32_t host);

/* The earliest start on one node. */
double ht_host_index_start(const ht_host_index_t *index, uint32_t host,
			   const ht_slot_query_t *query);

/*
 * Among some hosts of one group, the one with the earliest start before
 * "*start", which it then sets; else HT_NOTHING.
 */
uint32_t ht_host_index_search(ht_host_index_t *index, ht_span_t hosts,
			      const ht_slot_query_t *query, double *start);
