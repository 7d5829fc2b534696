/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order in which estimates trust their sources. */
#include "tests/unit/learner.h"

static void _expect(const ht_subject_t *job, const char *source, double work)
{
	assert_string_equal(ht_source_name(estimate(job).source), source);
	assert_near(estimate(job).work, work, work * 0.003);
}

TEST(sources_are_tried_in_order_of_trust)
{
	_expect(JOB(.kind = "a"), "none", 3600);
	_expect(JOB(.kind = "a", .limit = 600), "limit", 600);
	ran(JOB(.kind = "a", .limit = 600), FAST, 15, 1);
	_expect(JOB(.kind = "a", .hint = 7), "hint", 7);
	_expect(JOB(.kind = "a", .limit = 6000), "learned", 60);
	_expect(JOB(.kind = "b", .limit = 6000), "habit", 600);
	_expect(JOB(.kind = "b"), "none", 60);
	_expect(JOB(.uid = 1, .kind = "a", .limit = 6000), "limit", 6000);
	assert_near(estimate(JOB(.hint = 7)).spread, 0.15, 1e-6);
}

TEST(the_limit_caps_hints_and_history)
{
	ht_estimate_t result;

	ht_history_estimate(NULL, &cluster, JOB(.hint = 1e300, .limit = 60),
			    &result);
	assert_near(result.work, 240, 0);
	ran(JOB(0), SLOW, 1000, 1);
	_expect(JOB(.limit = 60), "learned", 240);
}

TEST(hints_lose_and_regain_trust)
{
	ran(JOB(.hint = 1000), SLOW, 10, 2);
	_expect(JOB(.hint = 1000), "hint", 1000);
	ran(JOB(.hint = 1000), SLOW, 10, 1);
	_expect(JOB(.hint = 1000), "learned", 10);
	_expect(JOB(.uid = 1, .hint = 1000), "hint", 1000);
	ran(JOB(.hint = 10), SLOW, 10, 12);
	_expect(JOB(.hint = 1000), "hint", 1000);
	assert_near(estimate(JOB(.hint = 5)).spread, 0.15, 1e-6);
}

TEST(launch_overhead_and_a_lack_of_speedup_do_not_discredit_hints)
{
	ran(JOB(.kind = "short", .hint = 0.1), FAST, 0.12, 12);
	_expect(JOB(.hint = 5), "hint", 5);
	ran(JOB(.kind = "flat", .hint = 10), FAST, 10, 12);
	_expect(JOB(.hint = 5), "hint", 5);
}

TEST(scarce_or_scattered_samples_widen_the_spread)
{
	ran(JOB(0), SLOW, 10, 1);
	assert_true(estimate(JOB(0)).spread > 0.5);
	ran(JOB(0), SLOW, 10, 9);
	assert_true(estimate(JOB(0)).spread < 0.2);
	for (int i = 0; i < 12; i++)
		ran(JOB(.kind = "wide"), SLOW, 10 << (i % 3), 1);
	_expect(JOB(.kind = "wide"), "learned", 70.0 / 3);
	assert_true(estimate(JOB(.kind = "wide")).spread > 0.5);
}

TEST(outliers_are_set_aside_but_change_is_followed)
{
	ran(JOB(0), SLOW, 10, 10);
	ran(JOB(0), SLOW, 5000, 1);
	ran(JOB(0), SLOW, 0.01, 1);
	_expect(JOB(0), "learned", 10);
	ran(JOB(0), SLOW, 10, 20);
	ran(JOB(0), SLOW, 30, 4);
	_expect(JOB(0), "learned", 30);
}

TEST(one_sick_node_is_no_change_of_the_kind)
{
	ran(JOB(0), SLOW, 10, 28);
	ran(JOB(0), SLOW + 1, 15, 4);
	_expect(JOB(0), "learned", 10);
	ran(JOB(0), SLOW + 2, 15, 1);
	_expect(JOB(0), "learned", 15);
}

TEST(impossible_observations_are_ignored)
{
	ran(JOB(0), SLOW, 0, 1);
	ran(JOB(0), SLOW, NAN, 1);
	ran(JOB(0), -1, 5, 1);
	ran(JOB(0), 8, 5, 1);
	ran(JOB(.gpu = "gpu"), SLOW, 5, 1);
	_expect(JOB(0), "none", 3600);
}

TEST(gpu_runs_are_learned_apart_at_the_gpus_factor)
{
	ran(JOB(0), FAST, 100, 1);
	ran(JOB(.gpu = "gpu"), FAST, 3, 1);
	_expect(JOB(0), "learned", 400);
	_expect(JOB(.gpu = "gpu:a100"), "learned", 30);
	assert_near(speed_on(JOB(.gpu = "gpu"), FAST), 10, 0);
	assert_near(speed_on(JOB(.gpu = "gpu"), SLOW), 0, 0);
}

TEST(history_marks_the_classes_that_would_hit_the_limit)
{
	assert_int_equal(estimate(JOB(.limit = 60)).overruns, 0);
	assert_int_equal(estimate(JOB(.hint = 200, .limit = 60)).overruns, 0);
	ran(JOB(0), FAST, 25, 3);
	assert_int_equal(estimate(JOB(0)).overruns, 0);
	assert_int_equal(estimate(JOB(.limit = 120)).overruns, 0);
	assert_int_equal(estimate(JOB(.limit = 60)).overruns, class_of(SLOW));
	assert_int_equal(estimate(JOB(.limit = 30)).overruns,
			 class_of(SLOW) | class_of(MEDIUM));
	/* Hints that have come true tell a small task from its kind's rest. */
	ran(JOB(.hint = 100), FAST, 25, 3);
	assert_int_equal(estimate(JOB(.hint = 20, .limit = 60)).overruns, 0);
}

static void _run_kinds(uint32_t uid, int count)
{
	for (int i = 0; i < count; i++) {
		char kind[16];

		snprintf(kind, sizeof(kind), "k%d", i);
		ran(JOB(.uid = uid, .kind = kind), SLOW, 5, 1);
	}
}

static int _known_kinds(uint32_t uid, int count)
{
	int known = 0;

	for (int i = 0; i < count; i++) {
		char kind[16];

		snprintf(kind, sizeof(kind), "k%d", i);
		known += !!estimate(JOB(.uid = uid, .kind = kind)).samples;
	}
	return known;
}

TEST(a_flood_of_kinds_costs_only_its_owner)
{
	_run_kinds(1, HT_HISTORY_MAX_USER_KINDS);
	_run_kinds(2, 20000);
	assert_int_equal(_known_kinds(1, 20000), HT_HISTORY_MAX_USER_KINDS);
	assert_int_equal(_known_kinds(2, 20000), HT_HISTORY_MAX_USER_KINDS);
}

TEST(a_full_history_is_shared_equally)
{
	int total = 0;

	_run_kinds(0, 10);
	for (uint32_t uid = 1; uid < 64; uid++)
		_run_kinds(uid, 300);
	assert_int_equal(_known_kinds(0, 300), 10);
	for (uint32_t uid = 1; uid < 64; uid++) {
		int known = _known_kinds(uid, 300);

		assert_true(known >= HT_HISTORY_MAX_KINDS / 64);
		total += known;
	}
	assert_int_equal(total + 10, HT_HISTORY_MAX_KINDS);
}

TEST(the_longest_idle_user_makes_room)
{
	for (uint32_t uid = 0; uid < HT_HISTORY_MAX_USERS; uid++)
		_run_kinds(uid, 1);
	_run_kinds(0, 1);
	_run_kinds(HT_HISTORY_MAX_USERS, 1);
	assert_int_equal(_known_kinds(0, 1), 1);
	assert_int_equal(_known_kinds(1, 1), 0);
	assert_int_equal(_known_kinds(2, 1), 1);
}

TEST(run_times_on_other_numbers_of_cpus_are_kept_apart)
{
	ran(JOB(.kind = "k", .size = 1), SLOW, 1600, 3);
	ran(JOB(.kind = "k", .size = 16), SLOW, 100, 3);
	assert_near(estimate(JOB(.kind = "k", .size = 1)).work, 1600, 2);
	assert_near(estimate(JOB(.kind = "k", .size = 16)).work, 100, 1);
	assert_int_not_equal(estimate(JOB(.kind = "k", .size = 4)).source,
			     HT_SOURCE_LEARNED);
}

TEST(a_kind_that_was_stored_without_a_size_takes_the_next_jobs)
{
	ran(JOB(.kind = "k"), SLOW, 100, 3);
	assert_int_equal(estimate(JOB(.kind = "k", .size = 8)).samples, 3);
	ran(JOB(.kind = "k", .size = 8), SLOW, 100, 1);
	assert_int_equal(estimate(JOB(.kind = "k", .size = 8)).samples, 4);
	assert_int_equal(estimate(JOB(.kind = "k", .size = 2)).samples, 0);
}

TEST(a_timeout_rules_out_its_class_until_the_fastest_has_one_too)
{
	const ht_subject_t *job = JOB(.kind = "k", .limit = 60);
	json_object *stored;
	ht_error_t error;

	ht_history_observe_timeout(history, &cluster, job, MEDIUM);
	stored = ht_history_to_json(history);
	ht_history_destroy(history);
	history = ht_history_from_json(stored, &error);
	json_object_put(stored);
	assert_int_equal(estimate(job).overruns,
			 class_of(SLOW) | class_of(MEDIUM));
	assert_int_equal(estimate(JOB(.kind = "k", .limit = 120)).overruns, 0);
	assert_int_equal(estimate(JOB(.kind = "other", .limit = 60)).overruns,
			 0);
	ht_history_observe_timeout(history, &cluster, job, FAST);
	assert_int_equal(estimate(job).overruns, 0);
	assert_int_equal(estimate(job).source, HT_SOURCE_LIMIT);
}

TEST(a_timeout_is_forgotten_once_a_run_shows_that_the_limit_is_enough)
{
	const ht_subject_t *job = JOB(.kind = "k", .limit = 60),
			   *wrapped = JOB(.kind = "wrap", .limit = 60);

	ht_history_observe_timeout(history, &cluster, job, SLOW);
	ht_history_observe_timeout(history, &cluster, wrapped, SLOW);
	assert_int_equal(estimate(wrapped).overruns, 0);
	ran(job, FAST, 20, 1);
	assert_int_equal(estimate(job).overruns, class_of(SLOW));
	ran(job, FAST, 10, 1);
	assert_int_equal(estimate(job).overruns, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LEARNER_TEST(sources_are_tried_in_order_of_trust),
		LEARNER_TEST(the_limit_caps_hints_and_history),
		LEARNER_TEST(hints_lose_and_regain_trust),
		LEARNER_TEST(
			launch_overhead_and_a_lack_of_speedup_do_not_discredit_hints),
		LEARNER_TEST(scarce_or_scattered_samples_widen_the_spread),
		LEARNER_TEST(outliers_are_set_aside_but_change_is_followed),
		LEARNER_TEST(one_sick_node_is_no_change_of_the_kind),
		LEARNER_TEST(impossible_observations_are_ignored),
		LEARNER_TEST(gpu_runs_are_learned_apart_at_the_gpus_factor),
		LEARNER_TEST(
			history_marks_the_classes_that_would_hit_the_limit),
		LEARNER_TEST(a_flood_of_kinds_costs_only_its_owner),
		LEARNER_TEST(a_full_history_is_shared_equally),
		LEARNER_TEST(the_longest_idle_user_makes_room),
		LEARNER_TEST(run_times_on_other_numbers_of_cpus_are_kept_apart),
		LEARNER_TEST(
			a_kind_that_was_stored_without_a_size_takes_the_next_jobs),
		LEARNER_TEST(
			a_timeout_rules_out_its_class_until_the_fastest_has_one_too),
		LEARNER_TEST(
			a_timeout_is_forgotten_once_a_run_shows_that_the_limit_is_enough),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
