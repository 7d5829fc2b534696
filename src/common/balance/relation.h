/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The relation-aware score of Yellapragada, Dagostini, Gott and Hartman-Baker,
 * repaired so that every weight acts, and so that neither the unit of time, the
 * unit of speed nor the number of nodes changes what a weight means.
 *
 * A task takes e = size / speed(i) on node i, and would end at C = load(i) + e:
 *
 *   score = C + balance * B - redistribution * D + capacity * K
 *
 * B  the mean, over the other nodes j, of C - load(j) where C > load(j) * T,
 *    and of 0 elsewhere. T = 1 + load(i) / mean + 0.1 * variance / mean^2.
 * D  e times the share of the other nodes that are of like speed.
 * K  the task's time on the fastest node, times speed(i) / the fastest speed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "src/common/model/settings.h"

typedef struct {
	double balance;
	double redistribution;
	double capacity;
} ht_relation_weights_t;

ht_relation_weights_t ht_relation_weights(const ht_settings_t *settings);

/*
 * The score, in seconds, of putting a task on nodes[candidate]; least is best.
 * Speeds are above 0, a load is the seconds until the node is free, and the
 * size is the task's seconds at speed 1. Takes O(count), and allocates nothing.
 */
double ht_relation_score(const ht_relation_weights_t *weights,
			 const double *speeds, const double *loads,
			 size_t count, size_t candidate, double size);

/* For callers that score often, and keep these sums up to date themselves. */
typedef struct {
	const double *speeds;
	const double *loads;
	size_t count;
	double fastest;
	double least_load;
	double load_sum;
	double load_square_sum;
} ht_relation_nodes_t;

ht_relation_nodes_t ht_relation_nodes(const double *speeds, const double *loads,
				      size_t count);

/* How many other nodes are of like speed. */
size_t ht_relation_peers(const ht_relation_nodes_t *nodes, size_t candidate);

/* The same score. Takes O(1) once the loads are roughly level. */
double ht_relation_score_among(const ht_relation_weights_t *weights,
			       const ht_relation_nodes_t *nodes,
			       size_t candidate, size_t peers, double size);
