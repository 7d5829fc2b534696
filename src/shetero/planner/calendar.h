/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each node has free over time, and where a task can start soonest. */
#pragma once

#include "src/shetero/planner/plan.h"

typedef struct ht_calendar ht_calendar_t;

typedef struct {
	const ht_resources_t *needs;
	double ready;
	double seconds;
	bool insertion; /* whether it may go into a gap before booked work */
} ht_wish_t;

ht_calendar_t *ht_calendar_create(const ht_machine_t *machine);
void ht_calendar_destroy(ht_calendar_t *calendar);

/* Promises that no wish will be ready before this time, which only rises. */
void ht_calendar_advance(ht_calendar_t *calendar, double time);

void ht_calendar_book(ht_calendar_t *calendar, const ht_slot_t *slot,
		      const ht_resources_t *needs);
void ht_calendar_cancel(ht_calendar_t *calendar, const ht_slot_t *slot,
			const ht_resources_t *needs);
/* Cancels all of a node's bookings. */
void ht_calendar_wipe(ht_calendar_t *calendar, uint32_t host);

/* The earliest start on one node. */
double ht_calendar_start(const ht_calendar_t *calendar, uint32_t host,
			 const ht_wish_t *wish);

/*
 * Among some hosts of one group, the one with the earliest start before
 * "*start", which it then sets; else HT_NOTHING.
 */
uint32_t ht_calendar_search(ht_calendar_t *calendar, ht_span_t hosts,
			    const ht_wish_t *wish, double *start);
