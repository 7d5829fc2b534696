/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Balancing independent tasks, and the relation-aware score. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/balance/balance.h"
#include "src/common/base/random.h"

static const ht_relation_weights_t usual = { 0.3, 0.15, 0.1 };
static const double reference[] = { 1, 1, 1, 1, 2, 2, 4, 4 };

static void _draw(double *values, size_t count, double low, double high,
		  uint64_t seed)
{
	ht_random_t random = { seed };

	for (size_t i = 0; i < count; i++)
		values[i] = ht_random_between(&random, low, high);
}

static ht_balance_problem_t _on_reference(const double *sizes, size_t count,
					  ht_balance_method_t method)
{
	return (ht_balance_problem_t){ .sizes = sizes,
				       .task_count = count,
				       .speeds = reference,
				       .node_count = HT_COUNT(reference),
				       .method = method,
				       .weights = usual };
}

/* Also checks the loads against the assignment. */
static ht_balance_quality_t _solve(const ht_balance_problem_t *problem,
				   uint32_t *assignment)
{
	double *loads = ht_alloc(problem->node_count, sizeof(*loads));
	ht_balance_quality_t quality;
	ht_balance_t result;
	ht_error_t error;

	assert_int_equal(ht_balance(problem, &result, &error), 0);
	for (size_t i = 0; i < problem->task_count; i++) {
		uint32_t node = result.assignment[i];

		assert_true(node < problem->node_count);
		loads[node] += problem->sizes[i] / problem->speeds[node];
		if (assignment)
			assignment[i] = node;
	}
	for (size_t i = 0; i < problem->node_count; i++) {
		loads[i] += problem->loads ? problem->loads[i] : 0;
		assert_near(result.loads[i], loads[i], 1e-9 * (1 + loads[i]));
	}
	quality =
		ht_balance_quality(problem->speeds, loads, problem->node_count);
	ht_balance_free(&result);
	free(loads);
	return quality;
}

TEST(refinement_mends_the_worst_case_of_largest_first)
{
	ht_balance_problem_t problem =
		_on_reference((double[]){ 3, 3, 2, 2, 2 }, 5, 0);

	problem.node_count = 2;
	assert_near(_solve(&problem, NULL).makespan, 6, 0);
	problem.unrefined = true;
	assert_near(_solve(&problem, NULL).makespan, 7, 0);
}

static double _optimum(const double *sizes, const double *speeds)
{
	double best = INFINITY;

	for (int code = 0; code < 6561; code++) {
		double loads[3] = { 0 };

		for (int i = 0, rest = code; i < 8; i++, rest /= 3)
			loads[rest % 3] += sizes[i] / speeds[rest % 3];
		best = fmin(best, fmax(loads[0], fmax(loads[1], loads[2])));
	}
	return best;
}

TEST(both_methods_come_close_to_brute_force)
{
	for (int method = 0; method <= HT_BALANCE_RELATION; method++) {
		double sizes[8], speeds[3], excess = 0;

		for (int seed = 0; seed < 100; seed++) {
			ht_balance_problem_t problem =
				_on_reference(sizes, 8, method);
			double refined;

			_draw(sizes, 8, 5, 100, seed);
			_draw(speeds, 3, 1, 4, 1000 + seed);
			problem.speeds = speeds;
			problem.node_count = 3;
			refined = _solve(&problem, NULL).makespan;
			problem.unrefined = true;
			assert_true(refined <=
				    _solve(&problem, NULL).makespan + 1e-9);
			excess += (refined / _optimum(sizes, speeds)) - 1;
		}
		assert_near(excess / 100, 0, 0.02);
	}
}

TEST(earlier_loads_count)
{
	ht_balance_problem_t problem = _on_reference((double[]){ 4, 4 }, 2, 0);
	uint32_t assignment[2];

	problem.loads = (double[]){ 0, 0, 0, 0, 0, 9, 9, 0.5 };
	_solve(&problem, assignment);
	assert_int_equal(assignment[0], 7);
	assert_int_equal(assignment[1], 4);
}

TEST(many_distinct_speeds_stay_balanced)
{
	static double sizes[50000], speeds[500];
	ht_balance_problem_t problem = _on_reference(sizes, HT_COUNT(sizes), 0);

	_draw(sizes, HT_COUNT(sizes), 5, 100, 1);
	_draw(speeds, HT_COUNT(speeds), 1, 10, 2);
	problem.speeds = speeds;
	problem.node_count = HT_COUNT(speeds);
	assert_true(_solve(&problem, NULL).efficiency > 0.995);
	problem.method = HT_BALANCE_EQUAL;
	assert_true(_solve(&problem, NULL).efficiency < 0.25);
}

TEST(no_tasks_and_empty_tasks_are_fine_but_no_nodes_is_not)
{
	ht_balance_problem_t problem =
		_on_reference((double[]){ 0, 0 }, 2, HT_BALANCE_RELATION);
	ht_balance_t result;
	ht_error_t error;

	assert_near(_solve(&problem, NULL).makespan, 0, 0);
	problem.task_count = 0;
	assert_near(_solve(&problem, NULL).efficiency, 1, 0);
	problem.node_count = 0;
	assert_int_equal(ht_balance(&problem, &result, &error), -1);
}

TEST(the_score_follows_its_definition)
{
	/* e = 4, C = 8, T = 3.067; B = (8 + 6) / 2, D = 4 / 2, K = 2 / 2. */
	assert_near(ht_relation_score(&usual, (double[]){ 2, 2, 4 },
				      (double[]){ 4, 0, 2 }, 3, 0, 8),
		    8 + (0.3 * 7) - (0.15 * 2) + (0.1 * 1), 1e-12);
	/* T = 3.05 leaves the load of 3 out of B. */
	assert_near(ht_relation_score(&usual, (double[]){ 2, 2, 4 },
				      (double[]){ 4, 0, 3 }, 3, 0, 8),
		    8 + (0.3 * 4) - (0.15 * 2) + (0.1 * 1), 1e-12);
}

TEST(the_score_depends_on_no_unit)
{
	double loads[8], scaled_loads[8], scaled_speeds[8];

	_draw(loads, 8, 0, 50, 3);
	for (int i = 0; i < 8; i++) {
		scaled_loads[i] = loads[i] * 1000;
		scaled_speeds[i] = reference[i] * 7;
	}
	for (int i = 0; i < 8; i++)
		assert_near(ht_relation_score(&usual, scaled_speeds,
					      scaled_loads, 8, i, 60 * 7000),
			    1000 * ht_relation_score(&usual, reference, loads,
						     8, i, 60),
			    1e-6);
}

TEST(every_weight_changes_assignments)
{
	static const ht_relation_weights_t raised[] = { { 3, 0.15, 0.1 },
							{ 0.3, 1.5, 0.1 },
							{ 0.3, 0.15, 1 } };

	for (size_t w = 0; w < HT_COUNT(raised); w++) {
		int changed = 0;

		for (int seed = 0; seed < 50; seed++) {
			uint32_t before[30], after[30];
			double sizes[30];
			ht_balance_problem_t problem =
				_on_reference(sizes, 30, HT_BALANCE_RELATION);

			_draw(sizes, 30, 5, 100, seed);
			_solve(&problem, before);
			problem.weights = raised[w];
			_solve(&problem, after);
			changed += (memcmp(before, after, sizeof(after)) != 0);
		}
		assert_true(changed >= 10);
	}
}

TEST(items_add_up_and_end_earliest)
{
	uint64_t shares[8], sum = 0;

	ht_balance_items((double[]){ 1, 1, 4 }, 3, 3, shares);
	assert_memory_equal(shares, ((uint64_t[]){ 0, 0, 3 }), 3 * 8);
	ht_balance_items((double[]){ 1, 1, 4 }, 3, 600, shares);
	assert_memory_equal(shares, ((uint64_t[]){ 100, 100, 400 }), 3 * 8);
	ht_balance_items(reference, 8, HT_MAX_ITEMS - 1, shares);
	for (int i = 0; i < 8; i++)
		sum += shares[i];
	assert_true(sum == HT_MAX_ITEMS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			refinement_mends_the_worst_case_of_largest_first),
		cmocka_unit_test(both_methods_come_close_to_brute_force),
		cmocka_unit_test(earlier_loads_count),
		cmocka_unit_test(many_distinct_speeds_stay_balanced),
		cmocka_unit_test(
			no_tasks_and_empty_tasks_are_fine_but_no_nodes_is_not),
		cmocka_unit_test(the_score_follows_its_definition),
		cmocka_unit_test(the_score_depends_on_no_unit),
		cmocka_unit_test(every_weight_changes_assignments),
		cmocka_unit_test(items_add_up_and_end_earliest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
