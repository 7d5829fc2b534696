/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Searches hetero's weights on one part of a trace, and checks on the rest. */
#pragma once

#include "src/shetero/simulator/replay.h"

typedef enum {
	OBJECTIVE_TURNAROUND,
	OBJECTIVE_WAIT,
	OBJECTIVE_ENERGY
} objective_t;

typedef struct {
	replay_t replay;
	objective_t objective;
	double max_harm; /* a user's mean turnaround over that under stock */
	double held_out; /* the share of the jobs that is kept for the check */
	bool may_reorder_users;
	unsigned threads;
} weight_search_t;

/* How some settings did on one part of the trace. */
typedef struct {
	double objective; /* mean seconds, or joules */
	double harm; /* the worst user's */
	uint32_t worst_user;
	double timeouts;
} score_t;

typedef enum {
	PART_TUNED,
	PART_HELD_OUT,
	PART_COUNT
} trace_part_t;

typedef struct {
	size_t jobs[PART_COUNT];
	score_t stock[PART_COUNT];
	score_t present[PART_COUNT]; /* with the site's own settings */
	score_t best[PART_COUNT];
	/* The keys in which the best differs from the site, with commas. */
	char changes[256];
	size_t trials;
	bool confirmed; /* the changes are better on the held-out part too */
} tuning_t;

/* Fails if the trace is too short to split, or energy is not modelled. */
int search_run(const weight_search_t *search, tuning_t *tuning,
	       ht_error_t *error);
