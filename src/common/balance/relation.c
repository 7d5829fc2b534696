/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Computes the relation-aware score; relation.h gives the formula. */
#include "src/common/balance/relation.h"

#include <math.h>

#define LIKE_RATIO 1.25
#define SPREAD_WEIGHT 0.1

ht_relation_weights_t ht_relation_weights(const ht_settings_t *settings)
{
	return (ht_relation_weights_t){ settings->balance,
					settings->redistribution,
					settings->capacity };
}

/* Whether the ratio R of two speeds is from 0.8 to 1.25. */
static bool _are_alike(double a, double b)
{
	return (a <= b * LIKE_RATIO) && (b <= a * LIKE_RATIO);
}

ht_relation_nodes_t ht_relation_nodes(const double *speeds, const double *loads,
				      size_t count)
{
	ht_relation_nodes_t nodes = { .speeds = speeds,
				      .loads = loads,
				      .count = count,
				      .least_load = INFINITY };

	for (size_t i = 0; i < count; i++) {
		nodes.fastest = HT_MAX(nodes.fastest, speeds[i]);
		nodes.least_load = HT_MIN(nodes.least_load, loads[i]);
		nodes.load_sum += loads[i];
		nodes.load_square_sum += loads[i] * loads[i];
	}
	return nodes;
}

size_t ht_relation_peers(const ht_relation_nodes_t *nodes, size_t candidate)
{
	size_t peers = 0;

	for (size_t i = 0; i < nodes->count; i++)
		peers += (i != candidate) &&
			 _are_alike(nodes->speeds[i], nodes->speeds[candidate]);
	return peers;
}

static double _threshold(const ht_relation_nodes_t *nodes, size_t candidate)
{
	double mean = nodes->load_sum / nodes->count, spread;

	if (mean * mean <= 0)
		return 1;
	spread = (nodes->load_square_sum / nodes->count / (mean * mean)) - 1;
	return 1 + (nodes->loads[candidate] / mean) +
	       (SPREAD_WEIGHT * HT_MAX(spread, 0));
}

/* How far the end would lie beyond the nodes that are much less loaded. */
static double _imbalance(const ht_relation_nodes_t *nodes, size_t candidate,
			 double end)
{
	double light = end / _threshold(nodes, candidate), sum = 0;

	if (nodes->least_load >= light)
		return 0;
	for (size_t i = 0; i < nodes->count; i++)
		if ((i != candidate) && (nodes->loads[i] < light))
			sum += end - nodes->loads[i];
	return sum;
}

double ht_relation_score_among(const ht_relation_weights_t *weights,
			       const ht_relation_nodes_t *nodes,
			       size_t candidate, size_t peers, double size)
{
	double speed = nodes->speeds[candidate];
	double time = size / speed, end = nodes->loads[candidate] + time;
	double others = (double) HT_MAX(nodes->count - 1, 1);

	return end +
	       (weights->balance * _imbalance(nodes, candidate, end) / others) -
	       (weights->redistribution * time * (double) peers / others) +
	       (weights->capacity * (size / nodes->fastest) *
		(speed / nodes->fastest));
}

double ht_relation_score(const ht_relation_weights_t *weights,
			 const double *speeds, const double *loads,
			 size_t count, size_t candidate, double size)
{
	ht_relation_nodes_t nodes = ht_relation_nodes(speeds, loads, count);

	return ht_relation_score_among(weights, &nodes, candidate,
				       ht_relation_peers(&nodes, candidate),
				       size);
}
