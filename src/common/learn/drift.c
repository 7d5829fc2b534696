/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Nodes that do not run at their factor. A job of a steady kind casts a vote on
 * its node: how its run time compares with that kind's on other nodes.
 */
#include <stdlib.h>

#include "src/common/learn/tables.h"

/* In shorter jobs, the launch hides the node's speed. */
#define LEAST_SECONDS 0.4
#define LEAST_PEER_SAMPLES 3
/* Most peers must lie this near to the reference. */
#define STEADY 0.12
#define VOTES_PER_USER 4
#define LEAST_VOTES 4
#define MAX_VOTE_AGE 200
/* A factor of 1.25. */
#define DRIFTED 0.223

typedef struct {
	ht_series_t work;
	uint16_t nodes[HT_WINDOW];
} peers_t;

/* Whether two runs took the same time although their factors differ. */
static bool _ignores_factor(const ht_sample_t *a, const ht_sample_t *b,
			    bool over_hint)
{
	double factors = ht_log_unpack(a->class_key.factor) -
			 ht_log_unpack(b->class_key.factor);
	double times = ht_sample_work(a, over_hint) -
		       ht_sample_work(b, over_hint) - factors;

	return (fabs(factors) > DRIFTED) && (fabs(times) < STEADY);
}

static void _find_peers(peers_t *peers, const ht_profile_t *profile,
			const ht_sample_t *sample, bool own_lane)
{
	bool over_hint = sample->hint != HT_NO_HINT;

	peers->work.count = 0;
	for (int i = 0; i < profile->sample_count; i++) {
		const ht_sample_t *other = &profile->samples[i];

		if ((other->node == sample->node) ||
		    (over_hint && (other->hint == HT_NO_HINT)) ||
		    (own_lane && !ht_class_key_equal(other->class_key,
						     sample->class_key)) ||
		    (ht_log_unpack(other->seconds) < log(LEAST_SECONDS)) ||
		    _ignores_factor(sample, other, over_hint))
			continue;
		peers->nodes[peers->work.count] = other->node;
		ht_series_add(&peers->work, ht_sample_work(other, over_hint));
	}
}

/*
 * The work on the median node. A busy node counts once, and of two nodes that
 * disagree the faster is right, since nodes rarely gain speed.
 */
static double _reference(const peers_t *peers, double own)
{
	ht_series_t nodes = { 0 };
	bool counted[HT_WINDOW] = { 0 };

	ht_series_add(&nodes, own);
	for (int i = 0; i < peers->work.count; i++) {
		ht_series_t node = { 0 };

		if (counted[i])
			continue;
		for (int j = i; j < peers->work.count; j++) {
			if (peers->nodes[j] != peers->nodes[i])
				continue;
			counted[j] = true;
			ht_series_add(&node, peers->work.values[j]);
		}
		ht_series_add(&nodes, ht_series_median(&node));
	}
	return ht_series_median(&nodes);
}

static ht_class_key_t _cpu_lane(const ht_cluster_t *cluster, int node)
{
	const ht_class_t *class =
		&cluster->classes[cluster->nodes[node].class_index];

	return ht_class_key(class->name, class->traits.perf);
}

/* A user's vote displaces that user's own before anyone else's. */
static void _cast(ht_node_votes_t *node_votes, ht_vote_t vote)
{
	int kept = 0, own = 0;

	for (int i = 0; i < node_votes->vote_count; i++)
		own += node_votes->votes[i].uid == vote.uid;
	for (int i = 0; i < node_votes->vote_count; i++) {
		ht_vote_t old = node_votes->votes[i];

		if ((old.uid == vote.uid) && (own >= VOTES_PER_USER))
			own--;
		else if (++old.age < MAX_VOTE_AGE)
			node_votes->votes[kept++] = old;
	}
	if (kept == HT_MAX_VOTES)
		memmove(node_votes->votes, node_votes->votes + 1,
			--kept * sizeof(vote));
	node_votes->votes[kept] = vote;
	node_votes->vote_count = kept + 1;
}

void ht_drift_vote(ht_history_t *history, const ht_cluster_t *cluster, int node,
		   ht_user_t *user, const ht_profile_t *profile,
		   const ht_sample_t *sample)
{
	double own = ht_sample_work(sample, sample->hint != HT_NO_HINT);
	ht_class_key_t class_key = _cpu_lane(cluster, node);
	peers_t peers = { 0 };
	ht_node_votes_t *node_votes;
	double reference;
	int near = 0;

	if (ht_log_unpack(sample->seconds) < log(LEAST_SECONDS))
		return;
	/* Other classes are worse witnesses: the kind may not scale. */
	_find_peers(
		&peers, profile, sample,
		cluster->classes[cluster->nodes[node].class_index].node_count >
			1);
	reference = _reference(&peers, own);
	for (int i = 0; i < peers.work.count; i++)
		near += fabs(peers.work.values[i] - reference) <= STEADY;
	if ((near < LEAST_PEER_SAMPLES) || (3 * near < 2 * peers.work.count))
		return;

	node_votes = ht_history_touch_node(history, cluster->nodes[node].name);
	if (!ht_class_key_equal(node_votes->class_key, class_key))
		*node_votes = (ht_node_votes_t){ .class_key = class_key };
	_cast(node_votes, (ht_vote_t){ .uid = user->uid,
				       .ratio = ht_log_pack(reference - own) });
	user->has_voted = true;
}

/* Of two middle values, the one that claims less. */
static double _modest_median(ht_series_t series)
{
	double low = ht_series_median(&series), high;

	for (int i = 0; i < series.count; i++)
		series.values[i] = -series.values[i];
	high = -ht_series_median(&series);
	return (low > 0) ? low : fmin(high, 0);
}

/* One value for each user, however many votes that user has. */
static ht_series_t _opinions(const ht_node_votes_t *node_votes)
{
	ht_series_t opinions = { 0 };
	bool counted[HT_MAX_VOTES] = { 0 };

	for (int i = 0; i < node_votes->vote_count; i++) {
		ht_series_t own = { 0 };

		if (counted[i])
			continue;
		for (int j = i; j < node_votes->vote_count; j++) {
			if (node_votes->votes[j].uid !=
			    node_votes->votes[i].uid)
				continue;
			counted[j] = true;
			ht_series_add(
				&own,
				ht_log_unpack(node_votes->votes[j].ratio));
		}
		ht_series_add(&opinions, _modest_median(own));
	}
	return opinions;
}

static int _worst_first(const void *left, const void *right)
{
	const ht_drift_t *a = left, *b = right;
	int order = HT_COMPARE(fabs(log(b->ratio)), fabs(log(a->ratio)));

	return order ? order : HT_COMPARE(a->node, b->node);
}

/* One user's word is enough only where there is no one else to ask. */
static int _quorum(const ht_history_t *history)
{
	int voters = 0;

	HT_MAP_EACH(&history->users, entry) {
		const ht_user_t *user = ht_map_value(entry);

		voters += user->has_voted;
	}
	return (voters > 1) ? 2 : 1;
}

size_t ht_history_drift(const ht_history_t *history,
			const ht_cluster_t *cluster, ht_drift_t *drifts,
			size_t most)
{
	ht_drift_t *found = NULL;
	size_t count = 0;
	int quorum;

	if (!history || !most)
		return 0;
	quorum = _quorum(history);
	HT_MAP_EACH(&history->node_votes, entry) {
		const ht_node_votes_t *node_votes = ht_map_value(entry);
		int node = ht_cluster_find_node(cluster, ht_map_key(entry));
		ht_series_t opinions;
		double ratio;

		if ((node < 0) || (node_votes->vote_count < LEAST_VOTES) ||
		    !ht_class_key_equal(node_votes->class_key,
					_cpu_lane(cluster, node)))
			continue;
		opinions = _opinions(node_votes);
		ratio = _modest_median(opinions);
		if ((opinions.count >= quorum) && (fabs(ratio) > DRIFTED))
			HT_PUSH(found, count,
				(ht_drift_t){ node, exp(ratio),
					      node_votes->vote_count });
	}
	if (!found)
		return 0;
	qsort(found, count, sizeof(*found), _worst_first);
	count = HT_MIN(count, most);
	memcpy(drifts, found, count * sizeof(*found));
	free(found);
	return count;
}
