/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a proposal would gain, from replays of the site's history. */
#pragma once

#include "src/shetero/advise/proposal.h"

#define GAIN_RUNS 8

typedef enum {
	SETUP_HETERO, /* on the proposed file */
	SETUP_PRESENT, /* stock, on the present one */
	/* The rest are stock on the proposed one. */
	SETUP_DEFAULT,
	SETUP_TUNED,
	SETUP_ONE_CLASS,
	SETUPS
} setup_t;

/*
 * A geometric mean over the runs, and where one more run would fall 9 times in
 * 10.
 */
typedef struct {
	double mean, low, high;
	double error; /* of the mean's logarithm */
} ratio_range_t;

/* In seconds. */
typedef struct {
	double mean, median, p95;
} wait_figures_t;

/* Means over the runs, for a job. */
typedef struct {
	double turnaround;
	wait_figures_t waits;
	double timeouts;
} setup_figures_t;

typedef enum {
	GROUP_USER,
	GROUP_ACCOUNT,
	GROUP_SIZE,
	GROUPINGS
} grouping_id_t;

/* Sums over all the runs, by the first two set-ups. */
typedef struct {
	const char *name;
	double jobs;
	double turnaround[2];
	double billed[2];
} group_gain_t;

typedef struct {
	size_t runs; /* that ended enough jobs to count */
	double jobs_each;
	bool cut_short; /* by the time limit */
	setup_figures_t setups[SETUPS];
	setup_t best_stock;
	wait_figures_t real_waits; /* NAN if the history has none */
	/*
	 * hetero's over the present set-up's, but for "over_best" and
	 * "best_stock_ratio".
	 */
	ratio_range_t turnaround, over_best, best_stock_ratio, wait, bill;
	/*
	 * The nodes or GPUs that would be added by the same saving; [1] is
	 * GPUs.
	 */
	ratio_range_t capacity[2];
	group_gain_t *groups[GROUPINGS]; /* worst hit first */
	size_t group_counts[GROUPINGS];
} gain_t;

typedef struct {
	const trace_t *trace;
	const proposal_t *proposal;
	const generations_t *hardware[2]; /* CPUs, and GPUs */
	double seconds; /* the time limit */
	size_t threads;
	uint64_t seed;
} gain_request_t;

/* The groups' names are lent by the trace. */
gain_t gain_estimate(const gain_request_t *request);
void gain_free(gain_t *gain);
