/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ranks, against the published definitions worked out node by node. */
#include "tests/unit/engine_fixture.h"

#define SEEDS 60
#define NODES 6
#define MAX_TASKS 40
#define ALPHA 1.05

/* Powers of two, so that the engine's single precision loses nothing. */
static const double perfs[] = { 0.5, 1, 2, 8 },
		    bandwidths[] = { 1024, 64, 4096, 256 };

static struct {
	uint32_t tasks; /* numbered from 1, parents first */
	size_t kind[NODES]; /* an index into the tables above */
	double work[MAX_TASKS + 1];
	double output[MAX_TASKS + 1];
	bool edge[MAX_TASKS + 1][MAX_TASKS + 1];
	double rank[MAX_TASKS + 1];
} graph;

static void _draw_site(ht_random_t *random, const char *parameters)
{
	char nodes[NODES * 32] = "";

	for (size_t m = 0; m < NODES; m++) {
		size_t kind = ht_random_below(random, HT_COUNT(perfs)),
		       length = strlen(nodes);

		graph.kind[m] = kind;
		snprintf(nodes + length, sizeof(nodes) - length,
			 "%sperf:%g,bw:%g", m ? " " : "", perfs[kind],
			 bandwidths[kind]);
	}
	begin(parameters, nodes);
}

/* One connected graph, shown to the engine in a random order. */
static void _draw_graph(uint64_t seed, const char *parameters)
{
	ht_random_t random = { seed };
	uint32_t order[MAX_TASKS] = { 0 };
	char output[32];

	memset(&graph, 0, sizeof(graph));
	_draw_site(&random, parameters);
	graph.tasks = 2 + ht_random_below(&random, MAX_TASKS - 1);
	for (uint32_t k = 1; k <= graph.tasks; k++) {
		size_t at = ht_random_below(&random, k);

		graph.work[k] = 1 << ht_random_below(&random, 11);
		graph.output[k] = (double) ht_random_below(&random, 30000) *
				  (double) (seed % 3);
		snprintf(output, sizeof(output), "out=%.0f", graph.output[k]);
		hinted(draft(k, graph.work[k]), output);
		for (size_t n = 1 + ht_random_below(&random, 3); (k > 1) && n;
		     n--) {
			uint32_t j = 1 + ht_random_below(&random, k - 1);

			graph.edge[j][k] = true;
			after_ok(&world.jobs[k], j);
		}
		order[k - 1] = order[at];
		order[at] = k;
	}
	for (uint32_t i = 0; i < graph.tasks; i++) {
		tell(&world.jobs[order[i]]);
		if (one_in(&random, 8))
			plan();
	}
}

static double _time(uint32_t j, size_t m)
{
	return graph.work[j] / perfs[graph.kind[m]];
}

static double _move(uint32_t j, size_t m, size_t n)
{
	return (graph.output[j] / bandwidths[graph.kind[m]]) +
	       (graph.output[j] / bandwidths[graph.kind[n]]);
}

static void _naive_hcmms(void)
{
	double rew[MAX_TASKS + 1][NODES] = { 0 };

	for (uint32_t j = graph.tasks; j; j--) {
		double top = 0, own = 0;

		for (size_t m = 0; m < NODES; m++) {
			double tail = 0;

			for (uint32_t k = j + 1; k <= graph.tasks; k++) {
				double best = rew[k][m];

				if (!graph.edge[j][k])
					continue;
				for (size_t n = 0; n < NODES; n++)
					best = fmin(best,
						    rew[k][n] + _move(j, m, n));
				tail = fmax(tail, best);
				top = fmax(top, graph.rank[k]);
			}
			rew[j][m] = _time(j, m) + tail;
			own += _time(j, m) / NODES;
			graph.rank[j] += rew[j][m] / NODES;
		}
		graph.rank[j] = fmax(graph.rank[j], top + ((ALPHA - 1) * own));
	}
}

static void _naive_heft(void)
{
	for (uint32_t j = graph.tasks; j; j--) {
		double time = 0, move = 0, tail = 0;

		for (size_t m = 0; m < NODES; m++) {
			time += _time(j, m) / NODES;
			for (size_t n = 0; n < NODES; n++)
				move += _move(j, m, n) / NODES / NODES;
		}
		for (uint32_t k = j + 1; k <= graph.tasks; k++)
			if (graph.edge[j][k])
				tail = fmax(tail, move + graph.rank[k]);
		graph.rank[j] = time + tail;
	}
}

static void _compare(const char *parameters, void (*rank_naively)(void))
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		double ranks[MAX_TASKS + 1];

		_draw_graph(seed, parameters);
		rank_naively();
		for (uint32_t k = 1; k <= graph.tasks; k++) {
			ranks[k] = note(k).rank;
			assert_near(ranks[k], graph.rank[k], 1e-9 * ranks[k]);
			for (uint32_t j = 1; j < k; j++)
				assert_true(!graph.edge[j][k] ||
					    (ranks[j] > ranks[k]));
		}
	}
}

TEST(hcmms_is_as_defined_and_parents_outrank_children)
{
	_compare("hetero_alpha=1.05", _naive_hcmms);
}

TEST(heft_is_as_published_and_parents_outrank_children)
{
	_compare("hetero_order=heft", _naive_heft);
}

TEST(a_short_array_outranks_its_long_child)
{
	test_job_t *array;

	begin(NULL, "perf:1 perf:1 perf:8");
	array = draft(1, 1);
	array->view.facts.array_id = 1;
	array->view.facts.tasks = 2;
	tell(array);
	tell(linked(draft(2, 1000), (ht_link_t){ .id = 1,
						 .whole_array = true,
						 .type = HT_AFTER_OK }));
	assert_true(note(1).rank > note(2).rank);
}

TEST(an_array_is_ranked_in_waves)
{
	test_job_t *array;

	begin(NULL, "perf:1 perf:1 perf:1 perf:1 perf:1");
	array = draft(1, 10);
	array->view.facts.array_id = 1;
	array->view.facts.tasks = 11;
	tell(array);
	assert_near(note(1).rank, 30, 1e-6);
	array->view.facts.throttle = 2;
	tell(array);
	assert_near(note(1).rank, 60, 1e-6);
}

TEST(a_heterogeneous_job_is_as_long_as_its_longest_component)
{
	begin(NULL, "perf:1 perf:1");
	for (uint32_t id = 1; id <= 2; id++) {
		draft(id, 10.0 * id)->view.facts.het_id = 1;
		tell(&world.jobs[id]);
	}
	tell(after_ok(draft(3, 5), 1));
	assert_near(note(1).rank, 25, 1e-6);
	assert_int_equal(note(2).progress.workflow, note(3).progress.workflow);
}

TEST(ranks_follow_a_new_estimate_output_or_dependency)
{
	begin("hetero_order=heft", "bw:100");
	tell(draft(1, 10));
	tell(draft(2, 20));
	tell(after_ok(draft(3, 5), 1));
	assert_near(note(1).rank, 15, 1e-6);
	tell(after_ok(draft(3, 50), 1));
	assert_near(note(1).rank, 60, 1e-6);
	tell(hinted(draft(1, 10), "out=100"));
	assert_near(note(1).rank, 62, 1e-6);
	tell(after_ok(draft(3, 50), 2));
	assert_near(note(1).rank, 10, 1e-6);
	assert_near(note(2).rank, 70, 1e-6);
}

TEST(the_path_is_the_longest_chain_on_the_fastest_nodes)
{
	begin(NULL, "perf:1 perf:4");
	tell(draft(1, 40));
	tell(after_ok(draft(2, 400), 1));
	tell(after_ok(draft(3, 80), 1));
	tell(after_ok(after_ok(draft(4, 4), 2), 3));
	assert_near(note(1).path, 111, 1e-4);
}

TEST(a_workflow_past_the_limit_keeps_stock_order_and_is_named_once)
{
	begin("hetero_max_workflow=3", "perf:1");
	tell(draft(1, 1));
	tell(draft(2, 100));
	tell(after_ok(after_ok(draft(3, 1), 1), 2));
	plan();
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 2);
	for (uint32_t id = 4; id <= 5; id++) {
		tell(after_ok(draft(id, 1), 3));
		plan();
		assert_int_equal(ht_engine_queue_at(world.engine, 0), 1);
		assert_int_equal(advice(2)->priority, FIRST_PRIORITY - 2);
	}
	assert_one_complaint(&world.complaints, "hetero_max_workflow=3");
}

/* Three short jobs in a row, or one long one, and then a long shared chain. */
TEST(a_long_shared_tail_hides_no_difference)
{
	begin(NULL, "perf:1 perf:4");
	tell(draft(1, 10));
	tell(after_ok(draft(2, 10), 1));
	tell(after_ok(draft(3, 10), 2));
	tell(draft(4, 1000));
	tell(after_ok(after_ok(draft(5, 36000), 3), 4));
	for (uint32_t id = 6; id < MAX_JOBS; id++)
		tell(after_ok(draft(id, 36000), id - 1));
	assert_true(note(4).rank > note(1).rank);
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 4);
}

TEST(a_child_of_one_task_lifts_its_array_only_while_that_task_is_next)
{
	for (int next = 0; next < 2; next++) {
		begin(NULL, "perf:1");
		tell(draft(1, 100));
		draft(2, 10)->view.facts.array_id = 2;
		world.jobs[2].view.facts.tasks = 2;
		tell(&world.jobs[2]);
		tell(linked(draft(3, 900), (ht_link_t){ .id = 2,
							.type = HT_AFTER_OK,
							.one_task = true,
							.next_task = next }));
		tell(after_ok(after_ok(draft(4, 1), 1), 3));
		assert_true(note(2).rank < note(1).rank);
		assert_int_equal(ht_engine_queue_at(world.engine, 0),
				 next ? 2 : 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(hcmms_is_as_defined_and_parents_outrank_children),
		ENGINE_TEST(heft_is_as_published_and_parents_outrank_children),
		ENGINE_TEST(a_short_array_outranks_its_long_child),
		ENGINE_TEST(an_array_is_ranked_in_waves),
		ENGINE_TEST(
			a_heterogeneous_job_is_as_long_as_its_longest_component),
		ENGINE_TEST(ranks_follow_a_new_estimate_output_or_dependency),
		ENGINE_TEST(the_path_is_the_longest_chain_on_the_fastest_nodes),
		ENGINE_TEST(
			a_workflow_past_the_limit_keeps_stock_order_and_is_named_once),
		ENGINE_TEST(a_long_shared_tail_hides_no_difference),
		ENGINE_TEST(
			a_child_of_one_task_lifts_its_array_only_while_that_task_is_next),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
