/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of the cluster each user's jobs hold, and are ready to take. */
#pragma once

#include "src/common/policy/records.h"

typedef struct {
	double held[HT_MAX_CLASSES]; /* nodes, by running jobs */
	double wanted; /* CPUs, by ready jobs */
} usage_t;

/* All zero until the first question, which counts it. */
typedef struct {
	bool taken;
	ht_map_t users; /* uid to usage_t */
	usage_t everyone;
} user_usage_t;

typedef struct {
	double own; /* the share of a class that a job's user holds */
	/*
	 * Of all that the job can use, the share that other users hold, plus
	 * the share that they are ready to take. Each is at most 1.
	 */
	double others;
} class_usage_t;

class_usage_t user_usage_of(user_usage_t *usage, const ht_engine_t *engine,
			    const job_t *job, int class);
void user_usage_free(user_usage_t *usage);
