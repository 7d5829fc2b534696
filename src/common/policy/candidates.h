/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a job would start now, and for which busy node it could wait instead.
 */
#pragma once

#include "src/common/policy/availability.h"

/* How a job that starts now stands to the bookings of waiters ahead of it. */
typedef enum {
	BOOKINGS_UNTOUCHED,
	BOOKINGS_AVOIDED, /* it takes an equal node, not the booked one */
	/* it takes a worse one, so as to delay no waiter */
	BOOKINGS_GONE_ROUND,
	BOOKINGS_CONTESTED, /* it has no place but a booked node */
} bookings_met_t;

/*
 * Applies the placement rule to the free nodes, and leaves the job's grants in
 * availability->allocation. "met" is set if there is a place.
 */
candidate_t candidate_to_start_on(availability_t *availability,
				  const job_t *job, bookings_met_t *met);
/*
 * The node of the class on which the job would end first, after waiting. With
 * "within_stock", which must follow candidate_to_start_on() for the same job,
 * it is no heavier and no dearer than stock's choice there.
 */
candidate_t candidate_to_wait_for(availability_t *availability,
				  const job_t *job, int class,
				  bool within_stock);
/* Whether the parents' outputs make one node of a class better than another. */
bool candidates_differ_by_data(const ht_engine_t *engine, const job_t *job);
/* Whether the whole job fits on the node now. */
bool candidate_fits_now(const availability_t *availability, const job_t *job,
			int node);
