/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls of the stock plugin on a part of the nodes, and what their answers
 * cost. */
#pragma once

#include "src/plugins/adapter/adapter.h"

typedef struct {
	const job_test_t *test;
	ht_demand_t demand;
	char gpu[HT_GPU_TYPE_SIZE];
	/* The nodes of the last trial, if it succeeded. The job's record
	 * agrees. */
	bitstr_t *chosen;
	int rc;
	/* What a call changes in the job. */
	uint64_t memory;
	uint32_t total_cpus;
	time_t start_time;
} trials_t;

/* How a set of nodes compares in all that stays the admin's. */
typedef struct {
	uint32_t nodes;
	uint32_t heaviest;
	uint64_t total_weight;
	uint32_t switches;
	double rate;
	uint8_t worst_tier;
} price_t;

void trials_begin(trials_t *trials, const job_test_t *test);
/* Tries the nodes without preempting anyone. Gives whether the job fits. */
bool trials_try(trials_t *trials, bitstr_t *nodes);
/* Each of these ends the trials, and gives what select_p_job_test() should. */
int trials_accept(trials_t *trials);
int trials_leave_to_stock(trials_t *trials);
int trials_fail(trials_t *trials);

/* A copy, without the nodes on which a start would cost a boot or a time slice.
 */
bitstr_t *trials_candidates(const trials_t *trials, bitstr_t *nodes);
/* The nodes of "within" whose tier is from "low" to "high". */
bitstr_t *trials_tiers(const ht_advice_t *advice, bitstr_t *within, int low,
		       int high);

/* Whether the job's bill in its current partition can depend on the node. */
bool trials_rate_varies(const trials_t *trials);
price_t trials_price(const trials_t *trials, const part_record_t *partition,
		     const ht_advice_t *advice, bitstr_t *nodes);
/* Clears the nodes that are heavier than the price's, or dearer unless allowed.
 */
void trials_cap(const trials_t *trials, const part_record_t *partition,
		bitstr_t *nodes, const price_t *price, bool dearer);
