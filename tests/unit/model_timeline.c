/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Timelines, against a table of what is free in each second. */
#include "src/common/model/timeline.h"

#include "src/common/base/random.h"
#include "tests/unit/unit.h"

#define NODES 4
#define CPUS 8
#define SECONDS 400

static int used[NODES][SECONDS];
static const ht_select_rules_t rules;
static const uint32_t all_nodes[NODES] = { 0, 1, 2, 3 };

static void _idle(void *context, uint32_t node, ht_timeline_t *timeline)
{
	(void) context;
	(void) node;
	(void) timeline;
}

static ht_cluster_t _cluster(void)
{
	static const char *const names[NODES] = { "a", "b", "c", "d" };
	ht_cluster_t cluster = { 0 };

	for (int i = 0; i < NODES; i++)
		ht_cluster_add_node(&cluster, names[i], NULL)->cpus = CPUS;
	return cluster;
}

/* For a job of equal parts, or of tasks that may be anywhere. */
static int _earliest_by_table(const ht_request_t *request, int seconds)
{
	for (int start = 0;; start++) {
		uint32_t parts = 0;

		for (int node = 0; node < NODES; node++) {
			int most = 0;

			for (int at = start; at < start + seconds; at++)
				most = HT_MAX(most, used[node][at]);
			most = (CPUS - most) / request->cpus_per_task;
			parts += request->tasks ? most : (most > 0);
		}
		if (parts >= ht_request_tasks(request))
			return start;
	}
}

TEST(each_job_is_booked_at_its_earliest_on_all_its_nodes)
{
	ht_cluster_t cluster = _cluster();
	ht_allocation_t allocation = { 0 };

	for (uint64_t seed = 1; seed <= 200; seed++) {
		ht_timelines_t timelines = { &cluster, _idle, NULL, NULL };
		ht_random_t random = { seed };

		memset(used, 0, sizeof(used));
		for (int job = 0; job < 30; job++) {
			ht_request_t request = {
				.cpus_per_task = 1 + ht_random_below(&random, 4)
			};
			int seconds = 1 + (int) ht_random_below(&random, 10),
			    start;

			if (ht_random_below(&random, 2))
				request.tasks = 1 + ht_random_below(&random, 8);
			else
				request.nodes = request.max_nodes =
					1 + ht_random_below(&random, NODES);
			start = _earliest_by_table(&request, seconds);
			ht_allocation_begin(&allocation, &rules, &request);
			assert_near(ht_timelines_earliest(&timelines, all_nodes,
							  NODES, seconds,
							  &allocation),
				    start, 0);
			assert_true(ht_timelines_book(
				&timelines, allocation.grants, allocation.count,
				start, start + seconds));
			for (uint32_t i = 0; i < allocation.count; i++)
				for (int at = start; at < start + seconds; at++)
					used[allocation.grants[i].node][at] +=
						allocation.grants[i]
							.holds.of[HT_CPUS];
		}
		ht_timelines_free(&timelines);
	}
	ht_allocation_free(&allocation);
	ht_cluster_free(&cluster);
}

TEST(a_job_that_does_not_fit_one_of_its_nodes_is_booked_on_none)
{
	ht_cluster_t cluster = _cluster();
	ht_timelines_t timelines = { &cluster, _idle, NULL, NULL };
	const ht_grant_t both[] = { { 0, { { CPUS } } }, { 1, { { CPUS } } } };

	assert_true(ht_timelines_book(&timelines, &both[1], 1, 5, 6));
	assert_false(ht_timelines_book(&timelines, both, 2, 0, 10));
	assert_int_equal(ht_timelines_of(&timelines, 0)->count, 1);
	ht_timelines_cancel(&timelines, &both[1], 1, 5, 6);
	assert_int_equal(ht_timelines_of(&timelines, 1)->count, 1);
	assert_true(ht_timelines_book(&timelines, both, 2, 0, 10));
	ht_timelines_free(&timelines);
	ht_cluster_free(&cluster);
}

TEST(a_job_takes_the_gpu_type_that_is_free_first)
{
	ht_gpus_t types[] = { { "gpu:1g", 1, 0, 1 }, { "gpu:3g", 1, 0, 3 } };
	ht_node_t node = {
		.cpus = 4, .threads = 1, .gpus = types, .gpu_types = 2
	};
	ht_request_t request = { .gpus = 1,
				 .gpus_per = HT_PER_NODE,
				 .gpu = "gpu" };
	ht_resources_t holds = ht_node_capacity(&node);
	ht_timeline_t timeline = { 0 };

	ht_timeline_reset(&timeline, &holds);
	ht_timeline_take(&timeline, &(ht_resources_t){ { 1, 0, 1, 0 } }, 0, 50);
	ht_timeline_take(&timeline, &(ht_resources_t){ { 1, 0, 0, 1 } }, 0, 20);
	assert_near(ht_timeline_earliest_job(&timeline, &rules, &request, &node,
					     0, 5, &holds),
		    20, 0);
	assert_int_equal(holds.of[HT_FIRST_GPU + 1], 1);
	ht_timeline_free(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			each_job_is_booked_at_its_earliest_on_all_its_nodes),
		cmocka_unit_test(
			a_job_that_does_not_fit_one_of_its_nodes_is_booked_on_none),
		cmocka_unit_test(a_job_takes_the_gpu_type_that_is_free_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
