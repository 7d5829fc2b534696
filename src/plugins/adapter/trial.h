/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a hook chooses nodes: by calls of the stock plugin on parts of them. */
#pragma once

#include "src/plugins/adapter/adapter.h"

typedef struct {
	const job_test_t *test;
	const ht_preference_t *preference;
	bool dearer; /* the job may be billed more than stock's choice would */
	ht_request_t request;
	/* The nodes of the last trial, if it succeeded. The job's record
	 * agrees. */
	bitstr_t *chosen;
	/* What a call changes in the job. */
	uint64_t memory;
	uint32_t total_cpus;
	time_t start_time;
} trials_t;

/* What some nodes would mean for the job. All zero is no nodes. */
typedef struct {
	ht_price_t price;
	bool within_limits;
	ht_class_set_t classes;
} quote_t;

/* trial.c */
void trials_begin(trials_t *trials, const job_test_t *test,
		  const ht_preference_t *preference, bool dearer);
/* Gives whether the job can start on the nodes now, without preempting anyone.
 */
bool trials_try(trials_t *trials, bitstr_t *nodes);
/* Whether the job would fit on one of Slurm's nodes, were that idle. */
bool trials_could_fit(trials_t *trials, int index);
/* Each of these ends the trials, and gives what select_p_job_test() should. */
int trials_accept(trials_t *trials);
int trials_leave_to_stock(trials_t *trials);
int trials_fail(trials_t *trials);
/* A copy, without the nodes on which a start would cost a boot or a time slice.
 */
bitstr_t *trials_candidates(const trials_t *trials, bitstr_t *nodes);
/* The classes that can run the job, and have some of the nodes. */
ht_class_set_t trials_classes(const trials_t *trials, bitstr_t *nodes);
/* A copy of "within", with only the nodes of those classes. */
bitstr_t *trials_nodes(ht_class_set_t classes, bitstr_t *within);

/* price.c */
/* Whether the choice of node can change the job's bill or its use of a limit.
 */
bool price_may_vary(const job_record_t *job, const ht_request_t *request);
/* Exact for the last trial's nodes; for others, the CPUs are a lower bound. */
quote_t price_quote(const trials_t *trials, bitstr_t *nodes);
/* Whether the job may get "quote" where stock would give it "stock". */
bool price_is_within(const trials_t *trials, const quote_t *quote,
		     const quote_t *stock);
void price_free(quote_t *quote);

/* selection.c */
typedef enum {
	SELECTION_STOCK, /* hetero has nothing to add */
	SELECTION_CHOSEN, /* the trials' last nodes */
	SELECTION_REFUSED, /* it could start, but waits for a better node */
} selection_t;

selection_t selection_make(trials_t *trials, wait_t *wait);

/* closure.c: the partitions that hetero's refusals have closed in this pass. */
void closure_add(const job_record_t *job);
/* The nodes that were available and are closed, or NULL. */
bitstr_t *closure_nodes(const job_record_t *job);
/* Whether the job could take what one in a closed partition is due first. */
bool closure_holds_back(job_record_t *job);
void closure_forget(void);

/* redirect.c */
/* For a job of several partitions that has nodes in one: whether to refuse it.
 */
bool partition_choice_refuses(trials_t *trials, bool in_backfill);
/* Backfill has planned the nodes for a job that starts later. */
void partition_choice_note_plan(bitstr_t *nodes);
void partition_choice_forget(void);
