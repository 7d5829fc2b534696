/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The energy search: frequency levels, risk, overhead and catching up. */
#include "tests/unit/plan_fixture.h"

#include <stdlib.h>

#include "src/shetero/planner/energy/scaling.h"

#define LEVEL_COUNT 7

static double levels[LEVEL_COUNT] = { 400, 500, 600, 700, 800, 900, 1000 };

static ht_goal_t _goal(double deadline, double spread)
{
	ht_goal_t goal = HT_GOAL_DEFAULTS;

	goal.deadline = deadline;
	goal.spread = spread;
	goal.cpu_levels = (ht_frequency_levels_t){ levels, LEVEL_COUNT };
	goal.gpu_levels = (ht_frequency_levels_t){ levels + 3, 3 };
	return goal;
}

/* From the fastest plan. */
static ht_energy_t _save(fixture_t *fixture, const ht_goal_t *goal)
{
	ht_planning_t planning = HT_PLANNING_DEFAULTS;

	planning.time_limit = INFINITY;
	fixture_plan(fixture, HT_METHOD_HEFT);
	assert_false(ht_plan_save_energy(&fixture->plan, goal, &planning));
	assert_valid(&fixture->plan);
	assert_true(ht_plan_makespan(&fixture->plan) <=
		    goal->deadline * (1 - goal->margin));
	return ht_plan_energy(&fixture->plan, goal, planning.seed);
}

/* 100 s at 200 W; or 200 s at the given power, on a second node. */
static void _one_task(fixture_t *fixture, double slow_watts)
{
	ht_generate_machine(&fixture->machine, (double[]){ 1, 0.5 }, 2, 1);
	fixture->machine.groups[0].watts = 200;
	fixture->machine.groups[1].watts = slow_watts;
	ht_dag_add_task(&fixture->dag, (ht_task_variant_t){ .work = 100 });
	ht_dag_end_workflow(&fixture->dag);
	fixture_finish(fixture, true);
}

TEST(a_task_slows_to_the_deadline_less_the_margin)
{
	fixture_t fixture = { 0 };
	ht_goal_t goal = _goal(201, 0);

	_one_task(&fixture, 100);
	assert_near(_save(&fixture, &goal).joules, 20000 * 0.5 * 0.5, 1e-6);
	goal.margin = 0.25;
	assert_near(_save(&fixture, &goal).joules, 20000 * 0.7 * 0.7, 1e-6);
	fixture_free(&fixture);
}

TEST(the_risk_is_the_lognormal_tail)
{
	fixture_t fixture = { 0 };
	ht_goal_t goal = _goal(150, 0.2);
	ht_energy_t energy;

	/* At 0.7, 0.8 and 0.9 of full speed: 40%, 18% and 6.7%. */
	_one_task(&fixture, 100);
	goal.overhead = 0;
	goal.risk = 0.1;
	energy = _save(&fixture, &goal);
	assert_near(fixture.plan.slots[0].speed, 0.9, 1e-12);
	assert_near(energy.risk, erfc(log(1.35) / 0.2 / M_SQRT2) / 2, 0.015);
	/* A late run is, on average, 1.47 times as long as planned. */
	assert_near(energy.failure_joules / energy.risk / energy.joules, 1.47,
		    0.03);
	goal.risk = 1;
	assert_near(_save(&fixture, &goal).risk, 0.404, 0.025);
	fixture_free(&fixture);
}

TEST(the_margin_cuts_the_failure_overhead_to_its_share)
{
	/* At speeds 0.8 and 0.9, the overhead is 0.64 and 0.33 of 0.7's. */
	static const double speeds[][2] = { { 0.8, 0.8 },
					    { 0.5, 0.9 },
					    { 0.2, 1 } };
	fixture_t fixture = { 0 };
	ht_goal_t goal = _goal(150, 0.2);
	double baseline;

	_one_task(&fixture, 100);
	goal.risk = 1;
	goal.overhead = 0;
	baseline = _save(&fixture, &goal).failure_joules;
	for (size_t i = 0; i < HT_COUNT(speeds); i++) {
		goal.overhead = speeds[i][0];
		assert_true(_save(&fixture, &goal).failure_joules <=
			    goal.overhead * baseline);
		assert_near(fixture.plan.slots[0].speed, speeds[i][1], 1e-12);
	}
	/* The stricter limit holds. */
	goal.overhead = 0.8;
	goal.risk = 0.1;
	_save(&fixture, &goal);
	assert_near(fixture.plan.slots[0].speed, 0.9, 1e-12);
	fixture_free(&fixture);
}

TEST(high_idle_power_makes_it_race_to_idle)
{
	fixture_t fixture = { 0 };
	ht_goal_t goal = _goal(190, 0);

	/* The energy is 100 x ((200 - idle) x f^2 + idle / f). */
	_one_task(&fixture, 1000);
	fixture.machine.groups[0].idle_watts = 150;
	assert_near(_save(&fixture, &goal).joules, 20000, 1e-6);
	fixture.machine.groups[0].idle_watts = 100;
	assert_near(_save(&fixture, &goal).joules, 6400 + 12500, 1e-6);
	fixture_free(&fixture);
}

TEST(a_task_with_slack_moves_to_a_node_of_lower_power)
{
	fixture_t fixture = { 0 };
	ht_goal_t goal = { .deadline = 250 };

	_one_task(&fixture, 30);
	assert_near(_save(&fixture, &goal).joules, 6000, 1e-6);
	goal.deadline = 150;
	assert_near(_save(&fixture, &goal).joules, 20000, 1e-6);
	fixture_free(&fixture);
}

TEST(a_late_task_takes_the_level_that_ends_the_plan_on_time)
{
	const ht_frequency_levels_t few = { levels, LEVEL_COUNT };
	double fine[100];
	ht_catch_up_t catch_up = ht_catch_up(&few, 0.8, 100, 150);

	/* 80 s of work are left; the level changes at speeds 0.85 and 0.95. */
	assert_int_equal(catch_up.count, 2);
	assert_near(catch_up.thresholds[0].speed, 0.9, 1e-12);
	assert_near(catch_up.thresholds[0].after, 150 - (80 / 0.85), 0.2);
	assert_near(catch_up.thresholds[1].speed, 1, 1e-12);
	assert_near(catch_up.thresholds[1].after, 150 - (80 / 0.95), 0.2);
	assert_int_equal(ht_catch_up(&few, 1, 100, 150).count, 0);
	assert_int_equal(
		ht_catch_up(&(ht_frequency_levels_t){ 0 }, 1, 100, 150).count,
		0);

	for (size_t i = 0; i < HT_COUNT(fine); i++)
		fine[i] = (double) i + 1;
	catch_up = ht_catch_up(&(ht_frequency_levels_t){ fine, HT_COUNT(fine) },
			       0.4, 100, 150);
	assert_int_equal(catch_up.count, HT_MAX_THRESHOLDS);
	assert_near(catch_up.thresholds[0].speed, 0.5, 1e-12);
	assert_near(catch_up.thresholds[HT_MAX_THRESHOLDS - 1].speed, 1, 1e-12);
}

/* Runs a chain of 100 s tasks at 200 W that catch up as their jobs would. */
static ht_energy_t _follow_catch_ups(const ht_plan_t *plan,
				     const ht_goal_t *goal)
{
	const int runs = 20000;
	ht_catch_up_t *catch_ups = ht_plan_catch_ups(plan, goal);
	ht_random_t random = { 7 };
	ht_energy_t energy = { 0 };

	for (int run = 0; run < runs; run++) {
		double now = 0;

		for (uint32_t task = 0; task < plan->dag->graph.task_count;
		     task++) {
			double speed = plan->slots[task].speed;
			double work = 100 * exp(goal->spread *
						ht_random_normal(&random));

			for (uint32_t i = 0; i < catch_ups[task].count; i++)
				if (now > catch_ups[task].thresholds[i].after)
					speed = catch_ups[task]
							.thresholds[i]
							.speed;
			now += work / speed;
			energy.mean_joules += 200 * work * speed * speed / runs;
		}
		energy.risk += (double) (now > goal->deadline) / runs;
	}
	free(catch_ups);
	return energy;
}

TEST(catching_up_saves_energy_at_the_same_risk)
{
	fixture_t fixture = { 0 };
	ht_goal_t goal = _goal(900, 0.2);
	ht_energy_t fixed, caught_up, followed;

	ht_generate_machine(&fixture.machine, (double[]){ 1 }, 1, 1);
	fixture.machine.groups[0].watts = 200;
	for (uint32_t task = 0; task < 6; task++) {
		ht_dag_add_task(&fixture.dag,
				(ht_task_variant_t){ .work = 100 });
		if (task)
			ht_dag_add_parent(&fixture.dag, task - 1, 0);
	}
	ht_dag_end_workflow(&fixture.dag);
	fixture_finish(&fixture, true);
	goal.overhead = 0;
	goal.risk = 0.02;
	goal.catch_up = false;
	fixed = _save(&fixture, &goal);
	goal.catch_up = true;
	caught_up = _save(&fixture, &goal);
	assert_true(caught_up.risk <= goal.risk);
	assert_true(caught_up.mean_joules < 0.95 * fixed.mean_joules);

	followed = _follow_catch_ups(&fixture.plan, &goal);
	assert_near(followed.risk, caught_up.risk, 0.005);
	assert_near(followed.mean_joules / caught_up.mean_joules, 1, 0.01);
	fixture_free(&fixture);
}

/* Every choice of levels, with the plan's nodes and order. */
static double _least_joules(const ht_plan_t *plan, const ht_goal_t *goal)
{
	ht_scaling_t scaling = ht_scaling_create(plan, goal);
	size_t choices = lround(pow(LEVEL_COUNT, scaling.replay.count));
	double least = INFINITY, joules;

	while (choices--) {
		size_t digits = choices;

		for (uint32_t at = 0; at < scaling.replay.count; at++) {
			scaling.speeds[at] =
				levels[digits % LEVEL_COUNT] / 1000;
			digits /= LEVEL_COUNT;
		}
		if (ht_scaling_run(&scaling, &joules) <= goal->deadline)
			least = fmin(least, joules);
	}
	ht_scaling_free(&scaling);
	return least;
}

TEST(the_levels_are_near_the_best_of_all)
{
	const int graphs = 8;
	ht_random_t random = { 3 };
	double mean = 0;

	for (int graph = 0; graph < graphs; graph++) {
		fixture_t fixture = { 0 };
		ht_goal_t goal;
		double ratio;

		fixture_unrelated(&fixture, 6, &random);
		for (int group = 0; group < 3; group++)
			fixture.machine.groups[group].watts = 100 << group;
		goal = _goal(1.5 * fixture_plan(&fixture, HT_METHOD_HEFT), 0);
		ratio = _save(&fixture, &goal).joules;
		ratio /= _least_joules(&fixture.plan, &goal);
		assert_true(ratio >= 1 - HT_PLAN_ROUNDING);
		mean += ratio / graphs;
		fixture_free(&fixture);
	}
	print_message("%.4f of the least energy\n", mean);
	assert_true(mean <= 1.03);
}

TEST(shared_nodes_stay_valid_and_never_take_more)
{
	for (uint64_t seed = 0; seed < 6; seed++) {
		fixture_t fixture = { 0 };
		ht_goal_t goal;
		double fastest;

		fixture_mixed(&fixture, 1 + (int) (seed % 4), seed);
		goal = _goal(1.5 * fixture_plan(&fixture, HT_METHOD_HEFT),
			     (seed < 2) ? 0.2 : 0);
		fastest = ht_plan_energy(&fixture.plan, &goal, 1).joules;
		assert_true(_save(&fixture, &goal).joules < fastest);
		fixture_free(&fixture);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_slows_to_the_deadline_less_the_margin),
		cmocka_unit_test(the_risk_is_the_lognormal_tail),
		cmocka_unit_test(
			the_margin_cuts_the_failure_overhead_to_its_share),
		cmocka_unit_test(high_idle_power_makes_it_race_to_idle),
		cmocka_unit_test(
			a_task_with_slack_moves_to_a_node_of_lower_power),
		cmocka_unit_test(
			a_late_task_takes_the_level_that_ends_the_plan_on_time),
		cmocka_unit_test(catching_up_saves_energy_at_the_same_risk),
		cmocka_unit_test(the_levels_are_near_the_best_of_all),
		cmocka_unit_test(shared_nodes_stay_valid_and_never_take_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
