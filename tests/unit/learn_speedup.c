/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kind's own speed-ups, and nodes that drift from their factor. */
#include "src/common/base/random.h"
#include "tests/unit/learner.h"

#define TRIALS 1000

static ht_random_t generator = { 1 };

static double _between(double low, double high)
{
	return ht_random_between(&generator, low, high);
}

/* As on a live cluster: with launch overhead, and a little noise. */
static void _ran_live(const ht_subject_t *job, int node, double seconds)
{
	ran(job, node, (seconds * _between(0.97, 1.03)) + _between(0.03, 0.1),
	    1);
}

TEST(a_kind_that_gains_nothing_is_known_after_three_runs_on_each)
{
	for (int trial = 0; trial < TRIALS; trial++) {
		double seconds = pow(10, _between(-1, 1));

		forget_all();
		for (int i = 0; i < 6; i++) {
			assert_near(speed_on(JOB(0), FAST), 4, 0);
			_ran_live(JOB(0), (i < 3) ? SLOW : FAST, seconds);
		}
		assert_near(speed_on(JOB(0), FAST), 1, 0.4);
		assert_near(speed_on(JOB(0), MEDIUM), 1, 0.2);
		assert_near(speed_on(JOB(0), SLOW), 1, 0);
		assert_near(estimate(JOB(0)).work, seconds,
			    0.11 + (0.03 * seconds));
	}
}

TEST(launch_overhead_is_no_lack_of_speedup)
{
	for (int trial = 0; trial < TRIALS; trial++) {
		double work = 4 * pow(10, _between(-1, 1));

		forget_all();
		for (int i = 0; i < 20; i++) {
			_ran_live(JOB(0), SLOW, work);
			_ran_live(JOB(0), FAST, work / 4);
			assert_near(speed_on(JOB(0), FAST), 4, 0);
		}
	}
}

/* In how many trials a kind that scales looks as if it did not. */
static int _misread(double size_range, int runs)
{
	int misread = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		forget_all();
		for (int i = 0; i < runs; i++) {
			double work =
				10 * pow(size_range,
					 _between(0, 0.5) + (0.5 * (i % 2)));

			_ran_live(JOB(.placed_by_size = true),
				  (i % 2) ? FAST : SLOW,
				  work / ((i % 2) ? 4 : 1));
		}
		misread += speed_on(JOB(0), FAST) < 3.9;
	}
	return misread;
}

TEST(large_tasks_on_fast_nodes_are_no_lack_of_speedup)
{
	for (int range = 2; range <= 32; range *= 2) {
		assert_true(_misread(range, 8) <= TRIALS / 20);
		assert_true(_misread(range, 40) <= TRIALS / 40);
	}
}

TEST(hints_reveal_the_speedup_of_scattered_tasks)
{
	for (int i = 0; i < 8; i++) {
		double work = pow(1.7, i);

		_ran_live(JOB(.hint = work), (i < 4) ? SLOW : FAST,
			  work / ((i < 4) ? 1 : 2));
	}
	assert_near(speed_on(JOB(.hint = 9), FAST), 2, 0.15);
	assert_int_equal(estimate(JOB(.hint = 9)).source, HT_SOURCE_HINT);
}

TEST(a_speedup_outlasts_its_samples_and_a_reconfigure)
{
	ran(JOB(0), FAST, 10, 4);
	ran(JOB(0), SLOW, 10, 100);
	assert_near(speed_on(JOB(0), FAST), 1, 0.01);
	assert_near(speed_on(JOB(.uid = 1), FAST), 4, 0);
	BUILD_CLUSTER(8, 0.5, 1, 1, 3, 3, 4, 4);
	assert_near(speed_on(JOB(0), FAST), 1, 0.01);
	assert_near(speed_on(JOB(0), 2), 1, 0.01);
	assert_near(speed_on(JOB(0), 1), 0.5, 0.01);
	assert_near(estimate(JOB(0)).work, 10, 0.05);
}

TEST(a_speedup_is_relearned_when_the_program_changes)
{
	ran(JOB(0), SLOW, 10, 8);
	ran(JOB(0), FAST, 10, 8);
	for (int i = 0; i < 16; i++) {
		ran(JOB(0), SLOW, 10, 1);
		ran(JOB(0), FAST, 2.5, 1);
	}
	assert_near(speed_on(JOB(0), FAST), 4, 0.01);
}

/* The one node that has drifted, or -1. */
static int _drifted(double ratio)
{
	ht_drift_t drifts[8];
	size_t count = ht_history_drift(history, &cluster, drifts, 8);

	assert_true(count <= 1);
	if (!count)
		return -1;
	assert_near(drifts[0].ratio, ratio, 0.06);
	return drifts[0].node;
}

/* Each round runs a job on every node. */
static void _rounds(uint32_t uid, int rounds, int sick, double slowdown)
{
	while (rounds--)
		for (int node = 0; node < (int) cluster.node_count; node++)
			_ran_live(JOB(.uid = uid), node,
				  8 / cluster.nodes[node].traits.perf *
					  ((node == sick) ? slowdown : 1));
}

TEST(a_sick_node_is_reported_until_it_recovers)
{
	for (int sick = 0; sick < 8; sick++) {
		forget_all();
		_rounds(0, 7, sick, 1.5);
		assert_int_equal(_drifted(1 / 1.5), sick);
		_rounds(0, 3, sick, 1);
		assert_int_equal(_drifted(0), -1);
	}
}

TEST(a_node_alone_in_its_class_is_compared_with_the_others)
{
	BUILD_CLUSTER(1, 2, 4);
	_rounds(0, 6, 1, 1.5);
	assert_int_equal(_drifted(1 / 1.5), 1);
	/* The admin corrects the factor. */
	BUILD_CLUSTER(1, 1.33, 4);
	assert_int_equal(_drifted(0), -1);
}

TEST(scattered_kinds_and_kinds_that_gain_nothing_report_no_drift)
{
	BUILD_CLUSTER(1, 1, 2, 4);
	for (int i = 0; i < 2000; i++) {
		_ran_live(JOB(.kind = "flat"), i % 4, 5);
		assert_int_equal(_drifted(0), -1);
	}
	forget_all();
	for (int i = 0; i < 2000; i++) {
		_ran_live(JOB(.kind = "wide"), i % 4, pow(8, _between(0, 1)));
		assert_int_equal(_drifted(0), -1);
	}
}

TEST(one_user_among_several_cannot_condemn_a_node)
{
	_rounds(1, 5, -1, 1);
	for (int i = 0; i < 300; i++) {
		_rounds(2, 1, 1, 3);
		assert_int_equal(_drifted(0), -1);
	}
	assert_near(speed_on(JOB(.uid = 1), 1), 1, 0);
	_rounds(1, 4, 1, 1.5);
	assert_int_equal(_drifted(1 / 1.5), 1);
}

static void _ran_noisy(int node, double seconds, int times)
{
	while (times--)
		ran(JOB(0), node,
		    seconds * exp(0.5 * ht_random_normal(&generator)), 1);
}

TEST(a_noisy_kind_shows_its_speeds_and_few_runs_show_little)
{
	double after_few = 0, after_many = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		forget_all();
		for (int i = 1; i <= 30; i++) {
			_ran_noisy(SLOW, 100, 1);
			_ran_noisy(FAST, 100, 1);
			if (i == 2)
				after_few += log(speed_on(JOB(0), FAST));
		}
		after_many += log(speed_on(JOB(0), FAST));
	}
	assert_true(exp(after_few / TRIALS) > 2);
	assert_near(exp(after_many / TRIALS), 1, 0.15);
}

TEST(chance_does_not_tell_classes_of_one_factor_apart)
{
	BUILD_CLUSTER(1, 1, 1, 1, 1, 1, 1);
	assert_int_equal(cluster.class_count, 2);
	for (int i = 0; i < 40; i++) {
		_ran_noisy((i % 2) ? SLOW : FAST, 100, 1);
		assert_near(speed_on(JOB(0), FAST), speed_on(JOB(0), SLOW), 0);
	}
}

TEST(a_noisy_kind_remembers_a_class_that_it_has_left)
{
	ht_history_t *saved;
	json_object *json;
	ht_error_t error;
	ht_estimate_t known;

	for (int i = 0; i < 20; i++) {
		_ran_noisy(FAST, 100, 1);
		_ran_noisy(SLOW, 100, 1);
	}
	json = ht_history_to_json(history);
	assert_non_null(saved = ht_history_from_json(json, &error));
	json_object_put(json);
	ht_history_destroy(history);
	history = saved;
	_ran_noisy(SLOW, 100, 100);
	assert_near(speed_on(JOB(0), FAST), 1.1, 0.4);
	known = estimate(JOB(0));
	assert_near(known.doubt[cluster.nodes[FAST].class_index], 0.11, 0.04);
	assert_near(known.doubt[cluster.nodes[MEDIUM].class_index], 0.4, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LEARNER_TEST(
			a_kind_that_gains_nothing_is_known_after_three_runs_on_each),
		LEARNER_TEST(launch_overhead_is_no_lack_of_speedup),
		LEARNER_TEST(large_tasks_on_fast_nodes_are_no_lack_of_speedup),
		LEARNER_TEST(hints_reveal_the_speedup_of_scattered_tasks),
		LEARNER_TEST(a_speedup_outlasts_its_samples_and_a_reconfigure),
		LEARNER_TEST(a_speedup_is_relearned_when_the_program_changes),
		LEARNER_TEST(a_sick_node_is_reported_until_it_recovers),
		LEARNER_TEST(
			a_node_alone_in_its_class_is_compared_with_the_others),
		LEARNER_TEST(
			scattered_kinds_and_kinds_that_gain_nothing_report_no_drift),
		LEARNER_TEST(one_user_among_several_cannot_condemn_a_node),
		LEARNER_TEST(
			a_noisy_kind_shows_its_speeds_and_few_runs_show_little),
		LEARNER_TEST(a_noisy_kind_remembers_a_class_that_it_has_left),
		LEARNER_TEST(chance_does_not_tell_classes_of_one_factor_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
