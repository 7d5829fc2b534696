/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The validator, the measures and the generators. */
#include "tests/unit/plan_fixture.h"

#include "src/shetero/planner/measures.h"

/*
 * Tasks 0 and 1 feed task 2, with 4 and 2 bytes; task 3 stands alone. Nodes 0
 * and 1 have factor 1, and nodes 2 and 3 factor 2.
 */
static void _join(fixture_t *fixture)
{
	static const double works[] = { 10, 11, 10, 4 };
	static const ht_slot_t slots[] = { { 0, 10, 1, 0, 0 },
					   { 0, 11, 1, 1, 1 },
					   { 14, 19, 1, 2, 2 },
					   { 10, 14, 1, 0, 3 } };

	ht_generate_machine(&fixture->machine, (double[]){ 1, 2 }, 2, 2);
	for (size_t task = 0; task < HT_COUNT(works); task++) {
		ht_dag_add_task(&fixture->dag,
				(ht_task_variant_t){ .work = works[task] });
		for (uint32_t parent = 0; (task == 2) && (parent < 2); parent++)
			ht_dag_add_parent(&fixture->dag, parent,
					  4.0 / (parent + 1));
	}
	ht_dag_end_workflow(&fixture->dag);
	fixture_finish(fixture, true);
	memcpy(fixture->plan.slots, slots, sizeof(slots));
	assert_valid(&fixture->plan);
}

static void _refuses(fixture_t *fixture, uint32_t task, ht_slot_t slot,
		     const char *reason)
{
	ht_slot_t before = fixture->plan.slots[task];
	ht_error_t error = { "" };

	fixture->plan.slots[task] = slot;
	assert_int_equal(ht_plan_validate(&fixture->plan, &error), -1);
	if (!strstr(error.text, reason))
		fail_msg("\"%s\" lacks \"%s\"", error.text, reason);
	fixture->plan.slots[task] = before;
}

TEST(the_validator_catches_each_broken_rule)
{
	fixture_t fixture = { 0 };

	_join(&fixture);
	_refuses(&fixture, 3, (ht_slot_t){ 10, 14, 1, 4, 3 }, "cannot run");
	_refuses(&fixture, 3, (ht_slot_t){ 10, 14, 1, 0, 2 }, "cannot run");
	_refuses(&fixture, 3, (ht_slot_t){ -4, 0, 1, 0, 3 }, "no valid time");
	_refuses(&fixture, 3, (ht_slot_t){ NAN, 14, 1, 0, 3 }, "no valid time");
	_refuses(&fixture, 3, (ht_slot_t){ 10, 12, 2, 0, 3 }, "no valid time");
	_refuses(&fixture, 3, (ht_slot_t){ 10, 14, 0.5, 0, 3 }, "takes 8 s");
	_refuses(&fixture, 3, (ht_slot_t){ 9, 13, 1, 0, 3 }, "overloads");
	_refuses(&fixture, 2, (ht_slot_t){ 13, 18, 1, 2, 2 }, "arrive at 14");
	ht_machine_fit(&fixture.machine, 0, 0)->needs.of[HT_FIRST_GPU] = 1;
	_refuses(&fixture, 3, fixture.plan.slots[3], "overloads");
	ht_machine_fit(&fixture.machine, 0, 1)->unit_seconds = 0;
	_refuses(&fixture, 3, fixture.plan.slots[3], "task 2 cannot run");
	fixture_free(&fixture);
}

TEST(arrivals_follow_nodes_switches_and_prefetch)
{
	fixture_t fixture = { 0 };
	const ht_slot_t early = { 1, 6, 1, 2, 2 };

	_join(&fixture);
	_refuses(&fixture, 2, (ht_slot_t){ 1, 11, 1, 0, 2 }, "arrive at 13");
	fixture.machine.hosts[0].leaf_switch = 7;
	fixture.machine.hosts[1].leaf_switch = 7;
	fixture.machine.hosts[2].leaf_switch = 7;
	_refuses(&fixture, 2, early, "arrive at 12");
	fixture.plan.prefetch = false;
	_refuses(&fixture, 2, early, "arrive at 13");
	fixture_free(&fixture);
}

TEST(the_measures_match_a_count_by_hand)
{
	fixture_t fixture = { 0 };
	ht_measures_t measures;

	_join(&fixture);
	measures = ht_plan_measure(&fixture.plan, ht_plan_tasks(&fixture.plan));
	assert_near(measures.lower_bound, 10.5, 1e-12);
	assert_int_equal(measures.critical_count, 2);
	assert_int_equal(measures.critical_path[0], 1);
	assert_int_equal(measures.critical_path[1], 2);
	assert_int_equal(measures.levels, 2);
	assert_int_equal(measures.width, 3);
	assert_near(measures.density, 2.0 / 3, 1e-12);
	assert_near(measures.paths, 3, 0);
	assert_near(measures.mean_wait, (3 + 10) / 4.0, 1e-12);
	assert_near(measures.max_wait, 10, 0);
	assert_near(measures.quality, 30.0 / (4 * 19), 1e-12);
	assert_int_equal(measures.hosts_used, 3);
	assert_int_equal(measures.distance, 2);
	ht_measures_free(&measures);
	fixture_free(&fixture);
}

TEST(a_ladder_has_more_paths_than_a_double_holds)
{
	fixture_t fixture = { 0 };
	ht_measures_t measures;

	ht_generate_machine(&fixture.machine, (double[]){ 4 }, 1, 1);
	for (uint32_t task = 0; task < 2 * 2000; task++) {
		ht_dag_add_task(&fixture.dag, (ht_task_variant_t){ .work = 1 });
		for (uint32_t side = 0; (task > 1) && (side < 2); side++)
			ht_dag_add_parent(&fixture.dag,
					  ((task - 2) & ~1U) + side, 0);
	}
	ht_dag_end_workflow(&fixture.dag);
	fixture_finish(&fixture, true);
	fixture_plan(&fixture, HT_METHOD_HEFT);
	measures = ht_plan_measure(&fixture.plan, ht_plan_tasks(&fixture.plan));
	assert_true(isinf(measures.paths));
	assert_near(measures.log10_paths, 2000 * log10(2), 1e-6);
	assert_near(measures.critical_seconds, 500, 1e-6);
	assert_near(measures.lower_bound, 1000, 1e-6);
	ht_measures_free(&measures);
	fixture_free(&fixture);
}

TEST(the_generators_give_their_textbook_sizes)
{
	/* For size 3: tasks, and edges. */
	static const uint32_t sizes[][2] = { [HT_SHAPE_LU] = { 14, 21 },
					     [HT_SHAPE_GAUSS_JORDAN] = { 9,
									 12 },
					     [HT_SHAPE_FFT] = { 39, 62 },
					     [HT_SHAPE_DYNAMICS] = { 21, 50 } };

	for (size_t shape = 0; shape < HT_COUNT(sizes); shape++) {
		ht_recipe_t recipe = { .shape = shape, .size = 3 };
		ht_random_t random = { 1 };
		ht_dag_t dag = { 0 };

		ht_generate_graph(&dag, &recipe, &random);
		assert_true(graph_finish(&dag.graph));
		assert_int_equal(dag.graph.task_count, sizes[shape][0]);
		assert_int_equal(dag.graph.edge_count, sizes[shape][1]);
		ht_dag_free(&dag);
	}
}

TEST(a_cycle_is_refused)
{
	ht_dag_t dag = { 0 };

	for (uint32_t task = 0; task < 2; task++) {
		ht_dag_add_task(&dag, (ht_task_variant_t){ .work = 1 });
		ht_dag_add_parent(&dag, 1 - task, 0);
	}
	ht_dag_end_workflow(&dag);
	assert_false(graph_finish(&dag.graph));
	ht_dag_free(&dag);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_validator_catches_each_broken_rule),
		cmocka_unit_test(arrivals_follow_nodes_switches_and_prefetch),
		cmocka_unit_test(the_measures_match_a_count_by_hand),
		cmocka_unit_test(a_ladder_has_more_paths_than_a_double_holds),
		cmocka_unit_test(the_generators_give_their_textbook_sizes),
		cmocka_unit_test(a_cycle_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
