/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a hook chooses nodes: by calls of the stock plugin on parts of them. */
#pragma once

#include "src/plugins/adapter/shared.h"

typedef struct {
	const job_test_t *test;
	const ht_preference_t *preference;
	ht_bill_limit_t bill_limit;
	ht_request_t request;
	bool balanced; /* the caller's to set; see ht_placement_t */
	/*
	 * The nodes of the last trial, if it succeeded. The job's record
	 * agrees.
	 */
	bitstr_t *chosen;
	/* What a call changes in the job. */
	uint64_t memory;
	uint32_t total_cpus;
	time_t start_time;
} trials_t;

void trials_begin(trials_t *trials, const job_test_t *test,
		  const ht_preference_t *preference,
		  ht_bill_limit_t bill_limit);
/*
 * Gives whether the job can start on the nodes now, without preempting anyone.
 */
bool trials_try(trials_t *trials, bitstr_t *nodes);
/* For backfill: when the job could start on the nodes; 0 if never. */
time_t trials_earliest(trials_t *trials, bitstr_t *nodes);
/* Whether the job would fit on one of Slurm's nodes, were that idle. */
bool trials_could_fit(trials_t *trials, int index);
/* Each of these ends the trials, and gives what select_p_job_test() should. */
int trials_accept(trials_t *trials);
int trials_leave_to_stock(trials_t *trials);
int trials_fail(trials_t *trials);
/*
 * A copy, without the nodes on which a start would cost a boot or a time slice.
 */
bitstr_t *trials_candidates(const trials_t *trials, bitstr_t *nodes);
/* The classes that can run the job, and have some of the nodes. */
ht_class_set_t trials_classes(const trials_t *trials, bitstr_t *nodes);
/* A copy of "within", with only the nodes of those classes. */
bitstr_t *trials_nodes(ht_class_set_t classes, bitstr_t *within);
