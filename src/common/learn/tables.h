/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of a history, for the files of this folder alone. */
#pragma once

#include "src/common/learn/history.h"
#include "src/common/learn/profile.h"

#define HT_MAX_VOTES 12
#define HT_MAX_TIMEOUTS 16

/* Jobs of one kind, size, hint and limit have been killed at that limit. */
typedef struct {
	uint16_t jobs; /* a digest of all but the limit */
	uint32_t limit;
	ht_log_t factor; /* the highest at which that happened */
} ht_timeout_t;

typedef struct {
	uint32_t uid;
	/* From ht_kind_key_t to ht_profile_t, least recently run first. */
	ht_map_t kinds;
	ht_window_t hint_errors; /* work over hint */
	ht_window_t habit; /* work over time limit */
	ht_window_t work;
	ht_timeout_t timeouts[HT_MAX_TIMEOUTS]; /* oldest first */
	int timeout_count;
	bool hints_wrong;
	bool has_voted;
} ht_user_t;

/* How much faster than its peers one job found a node. */
typedef struct {
	uint32_t uid;
	ht_log_t ratio;
	uint16_t age; /* in later votes on this node */
} ht_vote_t;

typedef struct {
	ht_class_key_t class_key; /* of its CPUs, when the votes were cast */
	ht_vote_t votes[HT_MAX_VOTES]; /* oldest first */
	int vote_count;
} ht_node_votes_t;

struct ht_history {
	ht_map_t users; /* by uid, least recently active first */
	ht_map_t node_votes; /* by node name, least recently voted on first */
	size_t kind_count;
};

/* What a key's text says; the kind points into it. */
ht_subject_t ht_kind_key_subject(const char *key);
/* The profile of the subject's size, else one of no size, else NULL. */
const ht_profile_t *ht_user_find_kind(const ht_user_t *user,
				      const ht_subject_t *subject);
/* Gives the kind's profile of no size, if it has one, the subject's size. */
void ht_user_size_kind(ht_user_t *user, const ht_subject_t *subject);

/* These find or add an entry, within the limits, and mark it as the newest. */
ht_user_t *ht_history_touch_user(ht_history_t *history, uint32_t uid);
ht_profile_t *ht_history_touch_kind(ht_history_t *history, ht_user_t *user,
				    const ht_kind_key_t *key);
ht_node_votes_t *ht_history_touch_node(ht_history_t *history, const char *node);

/* Derives the summaries and "hints_wrong" from the windows. */
void ht_user_summarise(ht_user_t *user);

/* Counts a run, and forgets a successor that has long stopped following. */
void ht_profile_age_successor(ht_profile_t *profile);

/* Weighs a sample against its kind's earlier ones on other nodes. */
void ht_drift_vote(ht_history_t *history, const ht_cluster_t *cluster, int node,
		   ht_user_t *user, const ht_profile_t *profile,
		   const ht_sample_t *sample);
