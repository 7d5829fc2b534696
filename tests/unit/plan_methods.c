/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planning methods: published examples, validity and repeatability. */
#include "tests/unit/plan_fixture.h"

#include "src/shetero/planner/host_index.h"
#include "src/shetero/planner/ranks.h"

/* Ten tasks on three processors. Edges are parent, child and cost, from 1. */
typedef struct {
	double costs[10][3];
	uint32_t edges[15][3];
} example_t;

/* clang-format off */
static const example_t topcuoglu = {
	{ { 14, 16, 9 }, { 13, 19, 18 }, { 11, 13, 19 }, { 13, 8, 17 },
	  { 12, 13, 10 }, { 13, 16, 9 }, { 7, 15, 11 }, { 5, 11, 14 },
	  { 18, 12, 20 }, { 21, 7, 16 } },
	{ { 1, 2, 18 }, { 1, 3, 12 }, { 1, 4, 9 }, { 1, 5, 11 }, { 1, 6, 14 },
	  { 2, 8, 19 }, { 2, 9, 16 }, { 3, 7, 23 }, { 4, 8, 27 }, { 4, 9, 23 },
	  { 5, 9, 13 }, { 6, 8, 15 }, { 7, 10, 17 }, { 8, 10, 11 },
	  { 9, 10, 13 } }
};
static const example_t arabnejad = {
	{ { 22, 21, 36 }, { 22, 18, 18 }, { 32, 27, 43 }, { 7, 10, 4 },
	  { 29, 27, 35 }, { 26, 17, 24 }, { 14, 25, 30 }, { 29, 23, 36 },
	  { 15, 21, 8 }, { 13, 16, 33 } },
	{ { 1, 2, 17 }, { 1, 3, 31 }, { 1, 4, 29 }, { 1, 5, 13 }, { 1, 6, 7 },
	  { 2, 8, 3 }, { 2, 9, 30 }, { 3, 7, 16 }, { 4, 8, 11 }, { 4, 9, 7 },
	  { 5, 9, 57 }, { 6, 8, 5 }, { 7, 10, 9 }, { 8, 10, 42 }, { 9, 10, 7 } }
};
/* clang-format on */

static void _load(fixture_t *fixture, const example_t *example)
{
	ht_machine_t *machine = &fixture->machine;

	ht_generate_machine(machine, (double[]){ 1, 1, 1 }, 3, 1);
	for (uint32_t task = 0; task < HT_COUNT(example->costs); task++) {
		uint32_t demand = ht_machine_add_demand(machine);

		for (uint32_t group = 0; group < 3; group++)
			*ht_machine_fit(machine, demand, group) =
				(ht_fit_t){ example->costs[task][group],
					    { { 1 } } };
		ht_dag_add_task(&fixture->dag,
				(ht_task_variant_t){ 1, demand });
		for (size_t i = 0; i < HT_COUNT(example->edges); i++)
			if (example->edges[i][1] == task + 1)
				ht_dag_add_parent(&fixture->dag,
						  example->edges[i][0] - 1,
						  example->edges[i][2]);
	}
	ht_dag_end_workflow(&fixture->dag);
	fixture_finish(fixture, true);
}

TEST(the_published_examples_give_their_answers)
{
	fixture_t first = { 0 }, second = { 0 };

	_load(&first, &topcuoglu);
	assert_near(fixture_plan(&first, HT_METHOD_HEFT), 80, 1e-9);
	assert_near(fixture_plan(&first, HT_METHOD_HCMMS), 85, 1e-9);
	assert_true(fixture_plan(&first, HT_METHOD_BEST) < 80);
	_load(&second, &arabnejad);
	assert_near(fixture_plan(&second, HT_METHOD_PEFT), 122, 1e-9);
	assert_near(fixture_plan(&second, HT_METHOD_HEFT), 133, 1e-9);
	assert_near(fixture_plan(&second, HT_METHOD_HCMMS), 122, 1e-9);
	assert_true(fixture_plan(&second, HT_METHOD_BEST) <= 122);
	fixture_free(&first);
	fixture_free(&second);
}

TEST(all_plans_are_valid_and_best_is_never_longer_than_heft)
{
	for (uint64_t seed = 0; seed < 9; seed++) {
		fixture_t fixture = { 0 };
		double ends[HT_METHOD_COUNT];

		fixture_mixed(&fixture, 1 + (int) (seed % 3), seed);
		for (int method = 0; method < HT_METHOD_COUNT; method++)
			ends[method] = fixture_plan(&fixture, method);
		assert_true(ends[HT_METHOD_BEST] <= ends[HT_METHOD_HEFT]);
		fixture_free(&fixture);
	}
}

static double _ready(const ht_plan_t *plan, uint32_t task, uint32_t host)
{
	double ready = 0, longest_read = 0;

	for (GRAPH_EACH_EDGE(&plan->dag->graph.parents, task, link)) {
		const ht_slot_t *parent = &plan->slots[link->task];
		ht_transfer_t move =
			ht_transfer(plan->machine, link->bytes, parent->host,
				    host, &plan->machine->hosts[host]);

		ready = fmax(ready, parent->end + move.write +
					    (plan->prefetch * move.read));
		longest_read = fmax(longest_read, !plan->prefetch * move.read);
	}
	return ready + longest_read;
}

static double _earliest_end(const ht_plan_t *plan, const ht_host_index_t *index,
			    uint32_t task)
{
	const ht_task_variant_t *variant = &plan->dag->variants[task];
	double earliest = INFINITY;

	for (uint32_t host = 0; host < plan->machine->host_count; host++) {
		const ht_fit_t *fit =
			ht_machine_fit(plan->machine, variant->demand,
				       plan->machine->hosts[host].group);
		ht_slot_query_t query = { &fit->needs, _ready(plan, task, host),
					  variant->work * fit->unit_seconds,
					  true };

		if (fit->unit_seconds > 0)
			earliest =
				fmin(earliest,
				     ht_host_index_start(index, host, &query) +
					     query.seconds);
	}
	return earliest;
}

TEST(the_pruned_search_finds_what_trying_every_node_does)
{
	for (uint64_t seed = 0; seed < 400; seed++) {
		fixture_t fixture = { 0 };
		const ht_plan_t *plan = &fixture.plan;
		ht_host_index_t *index;
		ht_ranks_t ranks;

		fixture_mixed(&fixture, 1, seed);
		fixture_plan(&fixture, HT_METHOD_HEFT);
		index = ht_host_index_create(plan->machine);
		ranks = ht_ranks_create(plan);
		ht_ranks_heft(&ranks, plan, ht_plan_tasks(plan));
		for (uint32_t left = plan->dag->graph.task_count; left;
		     left--) {
			uint32_t task = 0;

			for (uint32_t i = 0; i < plan->dag->graph.task_count;
			     i++)
				if (ranks.priority[i] > ranks.priority[task])
					task = i;
			ranks.priority[task] = -1;
			assert_near(plan->slots[task].end,
				    _earliest_end(plan, index, task), 1e-6);
			ht_host_index_book(
				index, &plan->slots[task],
				&ht_slot_fit(plan, &plan->slots[task])->needs);
		}
		ht_ranks_free(&ranks);
		ht_host_index_destroy(index);
		fixture_free(&fixture);
	}
}

TEST(no_workflow_starts_before_the_previous_one)
{
	fixture_t fixture = { 0 };
	const ht_slot_t *slots;
	const ht_span_t *workflows;

	fixture_mixed(&fixture, 60, 3);
	fixture_plan(&fixture, HT_METHOD_HEFT);
	slots = fixture.plan.slots;
	workflows = fixture.dag.workflows;
	for (size_t i = 1; i < 60; i++)
		assert_true(ht_slots_start(slots, workflows[i]) >=
			    ht_slots_start(slots, workflows[i - 1]));
	assert_true(ht_slots_start(slots, workflows[59]) > 0);
	fixture_free(&fixture);
}

TEST(searches_repeat_with_their_seed_and_stop_at_their_limit)
{
	static const ht_method_t searches[] = { HT_METHOD_BEST, HT_METHOD_UMDA,
						HT_METHOD_GA };
	ht_random_t random = { 2 };
	fixture_t fixture = { 0 };

	fixture_unrelated(&fixture, 30, &random);
	for (size_t i = 0; i < HT_COUNT(searches); i++) {
		ht_planning_t hurried = { .method = searches[i],
					  .alpha = 1.01 };
		double end = fixture_plan(&fixture, searches[i]);

		assert_near(fixture_plan(&fixture, searches[i]), end, 0);
		assert_true(ht_plan_make(&fixture.plan, &hurried));
		assert_valid(&fixture.plan);
		assert_true(ht_plan_makespan(&fixture.plan) > end);
	}
	fixture_free(&fixture);
}

/* Tasks of no length make HCMMS raise each rank above the one before. */
TEST(a_long_chain_keeps_finite_ranks)
{
	fixture_t fixture = { 0 };

	ht_generate_machine(&fixture.machine, (double[]){ 1, 2 }, 2, 2);
	for (uint32_t task = 0; task < 100000; task++) {
		ht_dag_add_task(&fixture.dag,
				(ht_task_variant_t){ .work = (task == 99999) });
		if (task)
			ht_dag_add_parent(&fixture.dag, task - 1, 0);
	}
	ht_dag_end_workflow(&fixture.dag);
	fixture_finish(&fixture, true);
	assert_near(fixture_plan(&fixture, HT_METHOD_HCMMS), 0.5, 1e-9);
	fixture_free(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_published_examples_give_their_answers),
		cmocka_unit_test(
			all_plans_are_valid_and_best_is_never_longer_than_heft),
		cmocka_unit_test(
			the_pruned_search_finds_what_trying_every_node_does),
		cmocka_unit_test(no_workflow_starts_before_the_previous_one),
		cmocka_unit_test(
			searches_repeat_with_their_seed_and_stop_at_their_limit),
		cmocka_unit_test(a_long_chain_keeps_finite_ranks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
