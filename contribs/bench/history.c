/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a full history costs: CPU time for each operation, and memory. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/learn/history.h"

#define ROUNDS 40

static double _cpu(void)
{
	return ht_clock(CLOCK_PROCESS_CPUTIME_ID);
}

/* Estimates, or with "observe" completes, a job of every kind. */
static void _round(ht_history_t *history, const ht_cluster_t *cluster,
		   int round, bool observe)
{
	for (int i = 0; i < HT_HISTORY_MAX_KINDS; i++) {
		int node = (i + round) % HT_HISTORY_MAX_NODES;
		char kind[HT_KIND_SIZE];
		ht_subject_t job = { i % HT_HISTORY_MAX_USERS,
				     kind,
				     NULL,
				     500,
				     3600,
				     1,
				     false };
		ht_estimate_t estimate;

		snprintf(kind, sizeof(kind), "a_rule_of_some_workflow_%d", i);
		if (observe)
			ht_history_observe(
				history, cluster, &job, node,
				(500 + (round * 7 % 11)) /
					cluster->nodes[node].traits.perf);
		else
			ht_history_estimate(history, cluster, &job, &estimate);
	}
}

static void _build(ht_cluster_t *cluster)
{
	ht_settings_t settings;

	for (int i = 0; i < HT_HISTORY_MAX_NODES; i++) {
		char name[32], features[32];

		snprintf(name, sizeof(name), "node%d", i);
		snprintf(features, sizeof(features), "perf:%d", 1 + (i % 4));
		ht_cluster_add_node(cluster, name, features);
	}
	ht_settings_parse(&settings, NULL, NULL);
	ht_cluster_classify(cluster, &settings, NULL);
	ht_settings_free(&settings);
}

int main(void)
{
	static ht_cluster_t cluster;
	ht_history_t *history = ht_history_create();
	json_object *json;
	size_t bytes;
	double start;

	_build(&cluster);
	bytes = mallinfo2().uordblks;
	start = _cpu();
	for (int round = 0; round < ROUNDS; round++)
		_round(history, &cluster, round, true);
	printf("learn from a job  %6.1f us\n",
	       (_cpu() - start) * 1e6 / ROUNDS / HT_HISTORY_MAX_KINDS);
	printf("memory            %6.1f MB\n",
	       (double) (mallinfo2().uordblks - bytes) / 1e6);

	start = _cpu();
	_round(history, &cluster, 0, false);
	printf("estimate a job    %6.1f us\n",
	       (_cpu() - start) * 1e6 / HT_HISTORY_MAX_KINDS);

	start = _cpu();
	json = ht_history_to_json(history);
	printf("copy for a save   %6.1f ms\n", (_cpu() - start) * 1e3);
	start = _cpu();
	bytes = strlen(ht_json_line(json));
	printf("print the copy    %6.1f ms\n", (_cpu() - start) * 1e3);
	printf("file              %6.1f MB\n", (double) bytes / 1e6);

	json_object_put(json);
	ht_history_destroy(history);
	ht_cluster_free(&cluster);
	return EXIT_SUCCESS;
}
