/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A history on the reference cluster, for the learner's tests. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "src/common/learn/history.h"
#include "tests/unit/unit.h"

/* The first node of each class; nodes 0 to 3 are slow. */
enum {
	SLOW = 0,
	MEDIUM = 4,
	FAST = 6
};

static ht_cluster_t cluster;
static ht_history_t *history;

static inline void build_cluster(const double *factors, size_t count)
{
	ht_settings_t settings;

	ht_cluster_free(&cluster);
	memset(&cluster, 0, sizeof(cluster));
	for (size_t i = 0; i < count; i++) {
		char name[32], features[32];

		snprintf(name, sizeof(name), "n%zu", i);
		snprintf(features, sizeof(features), "perf:%g", factors[i]);
		ht_cluster_add_node(&cluster, name, features);
	}
	if (count > FAST)
		ht_node_add_gpus(&cluster.nodes[FAST], "gpu:a100", 1);
	if (count > FAST + 1)
		ht_node_add_gpus(&cluster.nodes[FAST + 1], "gpu:a100", 1);
	ht_settings_parse(&settings, "hetero_gres=gpu:a100:10", NULL);
	ht_cluster_classify(&cluster, &settings, NULL);
	ht_settings_free(&settings);
}

#define BUILD_CLUSTER(...) \
	build_cluster((const double[]){ __VA_ARGS__ }, \
		      HT_COUNT(((const double[]){ __VA_ARGS__ })))

static inline void forget_all(void)
{
	ht_history_destroy(history);
	history = ht_history_create();
}

static inline int learner_up(void **state __attribute__((unused)))
{
	BUILD_CLUSTER(1, 1, 1, 1, 2, 2, 4, 4);
	forget_all();
	return 0;
}

#define LEARNER_TEST(name) cmocka_unit_test_setup(name, learner_up)

/* JOB(.limit = 60) is a job of user 0 and of the kind without a name. */
#define JOB(...) (&(const ht_subject_t){ __VA_ARGS__ })

static inline void ran(const ht_subject_t *job, int node, double seconds,
		       int times)
{
	while (times--)
		ht_history_observe(history, &cluster, job, node, seconds);
}

static inline ht_estimate_t estimate(const ht_subject_t *job)
{
	ht_estimate_t result;

	ht_history_estimate(history, &cluster, job, &result);
	return result;
}

static inline double speed_on(const ht_subject_t *job, int node)
{
	return estimate(job).speed[cluster.nodes[node].class_index];
}

static inline ht_class_set_t class_of(int node)
{
	return HT_CLASS_BIT(cluster.nodes[node].class_index);
}
