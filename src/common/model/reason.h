/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a job's nodes are left to Slurm, or why it may not wait by choice. */
#pragma once

#include <stdbool.h>

typedef enum {
	HT_REASON_NONE,

	/* Slurm alone chooses its nodes. */
	HT_REASON_OPTED_OUT,
	HT_REASON_SETTINGS,
	HT_REASON_ONE_SPEED,
	HT_REASON_NODELIST,
	HT_REASON_LAYOUT,
	HT_REASON_CONSTRAINT,
	HT_REASON_NODE_FEATURES,
	HT_REASON_FLEX,
	HT_REASON_HETJOB,
	HT_REASON_TOPOLOGY,
	HT_REASON_PACKING,

	/* It gets the best free node, and waits for no better one. */
	HT_REASON_LICENSES,
	HT_REASON_DEADLINE,
	HT_REASON_PREEMPTOR,
	HT_REASON_RESERVATION,
	HT_REASON_PARTITIONS,
	HT_REASON_REQUEST,
	HT_REASON_NODE,
	HT_REASON_HINT,
	HT_REASON_PILOT,
	HT_REASON_BALANCED,
	HT_REASONS
} ht_reason_t;

static inline bool ht_reason_stops_steering(ht_reason_t reason)
{
	return reason && (reason < HT_REASON_LICENSES);
}

/* The word in notes and statistics. */
const char *ht_reason_name(ht_reason_t reason);

/* A clause to follow "because". */
const char *ht_reason_text(ht_reason_t reason);
