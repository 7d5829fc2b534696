/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Distributions, and the tally of jobs, workflows and node use. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/common/stats/distribution.h"
#include "src/common/stats/tally.h"

static json_object *_at(json_object *json, const char *pointer)
{
	json_object *value = NULL;

	if (json_pointer_get(json, pointer, &value))
		fail_msg("no %s", pointer);
	return value;
}

#define assert_figure(json, pointer, expected) \
	assert_near(json_object_get_double(_at((json), (pointer))), \
		    (expected), 1e-9)

static ht_job_record_t _job(double wait, double run)
{
	return (ht_job_record_t){ .partition = "main",
				  .class_name = "perf:1",
				  .mode = "on",
				  .state = "completed",
				  .submit = 50,
				  .eligible = 100,
				  .start = 100 + wait,
				  .end = 100 + wait + run,
				  .run_time = run,
				  .cpus = 2,
				  .balance = NAN };
}

/* Gives the summary, and frees the tally. */
static json_object *_finish(ht_tally_t *tally)
{
	json_object *json = ht_tally_json(tally);

	ht_tally_free(tally);
	return json;
}

TEST(quantiles_are_within_one_percent)
{
	enum {
		COUNT = 20000
	};
	ht_distribution_t values = { 0 };

	/* Rank r holds 1e-5 * 1.0015^r, up to 1e8; they arrive scrambled. */
	for (int i = 0; i < COUNT; i++)
		ht_distribution_add(
			&values, 1e-5 * pow(1.0015, ((i * 7919) % COUNT) + 1));
	for (int rank = 1; rank <= COUNT; rank += 37)
		assert_near(ht_distribution_quantile(&values,
						     (double) rank / COUNT) /
				    (1e-5 * pow(1.0015, rank)),
			    1, 0.01);
	ht_distribution_free(&values);
}

TEST(extreme_values_take_bounded_memory)
{
	const double extremes[] = { 0, -5, 1e-300, 1e-6, 1e300, NAN, INFINITY };
	ht_distribution_t values = { 0 }, copy = { 0 };
	json_object *json;

	for (size_t i = 0; i < HT_COUNT(extremes); i++)
		ht_distribution_add(&values, extremes[i]);
	assert_int_equal(values.count, 5);
	assert_near(ht_distribution_quantile(&values, 0.5), 0, 0);
	assert_in_range(values.bucket_count * sizeof(*values.buckets), 1,
			14000);
	json = ht_distribution_encode(&values);
	assert_true(ht_distribution_decode(&copy, json));
	assert_int_equal(copy.zeros, 3);
	json_object_put(json);
	ht_distribution_free(&values);
	ht_distribution_free(&copy);
}

TEST(job_figures_follow_their_definitions)
{
	ht_tally_t *tally = ht_tally_create();
	ht_job_record_t brief = _job(29, 1), lengthy = _job(100, 100),
			never = _job(NAN, 0);
	json_object *json;

	brief.state = "failed";
	brief.predicted = 500;
	lengthy.predicted = 150;
	lengthy.blocked = 50;
	lengthy.balance = 0.75;
	lengthy.joules = 900;
	lengthy.decision = "waited";
	never.state = "cancelled";
	never.partition = "other,main";
	ht_tally_job(tally, &brief);
	ht_tally_job(tally, &lengthy);
	ht_tally_job(tally, &never);
	json = _finish(tally);

	assert_figure(json, "/jobs", 3);
	assert_figure(json, "/wait_seconds/count", 2);
	assert_figure(json, "/wait_seconds/mean", 64.5);
	assert_figure(json, "/turnaround_seconds/max", 200);
	assert_figure(json, "/bounded_slowdown/mean", (3 + 2) / 2.0);
	assert_figure(json, "/blocked_seconds/mean", 50);
	assert_figure(json, "/prediction_error/mean", 0.5);
	assert_figure(json, "/balance_efficiency/mean", 0.75);
	assert_figure(json, "/modelled_energy_joules", 900);
	assert_figure(json, "/job_cpu_seconds", 202);
	assert_figure(json, "/classes/perf:1/jobs", 2);
	assert_figure(json, "/modes/on/placements/waited", 1);
	assert_figure(json, "/partitions/other/states/cancelled", 1);
	assert_null(_at(json, "/partitions/other/wait_seconds/mean"));
	assert_null(json_object_object_get(json, "users"));
	json_object_put(json);
}

TEST(workflow_figures_follow_their_definitions)
{
	ht_tally_t *tally = ht_tally_create();
	json_object *json;

	ht_tally_workflow(tally, &(ht_workflow_record_t){ .start = 20,
							  .end = 100,
							  .lower_bound = 60 });
	ht_tally_workflow(tally, &(ht_workflow_record_t){
					 .failed = 3, .start = NAN, .end = 7 });
	json = _finish(tally);
	assert_figure(json, "/workflows", 2);
	assert_figure(json, "/failed_workflows", 1);
	assert_figure(json, "/workflow_makespan_seconds/mean", 80);
	assert_figure(json, "/workflow_turnaround_seconds/mean", 100);
	assert_figure(json, "/scheduling_efficiency/mean", 0.75);
	json_object_put(json);
}

TEST(utilisation_is_weighted_by_speed_and_skips_down_nodes)
{
	ht_tally_t *tally = ht_tally_create();
	ht_cluster_t cluster = { 0 };
	ht_settings_t settings;
	json_object *json;

	ht_settings_parse(&settings, NULL, NULL);
	ht_cluster_add_node(&cluster, "slow", "perf:1");
	ht_cluster_add_node(&cluster, "fast", "perf:4");
	ht_cluster_add_node(&cluster, "down", "perf:4");
	ht_cluster_add_partition(&cluster, "old")->has_node[0] = true;
	ht_cluster_classify(&cluster, &settings, NULL);
	ht_tally_usage(tally, "on", &cluster, (double[]){ 0, 1, NAN }, 30);
	ht_tally_usage(tally, "observe", &cluster, (double[]){ 1, 1, NAN }, 10);
	ht_tally_cluster(tally, &cluster);
	json = _finish(tally);

	assert_figure(json, "/modes/on/utilisation", 0.8);
	assert_figure(json, "/modes/on/allocation_quality", 0.5);
	assert_figure(json, "/modes/on/load_variance", 0.25);
	assert_figure(json, "/utilisation", 0.85);
	assert_figure(json, "/load_variance", 0.1875);
	assert_figure(json, "/classes/perf:4/utilisation", 1);
	assert_figure(json, "/classes/perf:4/nodes", 2);
	assert_figure(json, "/partitions/old/utilisation", 0.25);
	assert_figure(json, "/heterogeneity", 4);
	json_object_put(json);
	ht_cluster_free(&cluster);
	ht_settings_free(&settings);
}

TEST(surplus_groups_are_counted_together)
{
	ht_tally_t *tally = ht_tally_create();
	ht_job_record_t job = _job(1, 1);
	json_object *json;
	char name[32];

	ht_tally_count_users(tally, 10);
	job.partition = name;
	for (job.uid = 0; job.uid < 1000; job.uid++) {
		snprintf(name, sizeof(name), "p%u", job.uid);
		ht_tally_job(tally, &job);
	}
	json = _finish(tally);
	assert_figure(json, "/users/9/jobs", 1);
	assert_figure(json, "/users/(other)/jobs", 990);
	assert_figure(json, "/partitions/(other)/jobs", 1000 - 256);
	json_object_put(json);
}

TEST(metrics_escape_labels_and_accumulate_buckets)
{
	ht_tally_t *tally = ht_tally_create();
	ht_job_record_t job = _job(10, 1), later = _job(10.5, 1);
	char *text;

	job.partition = "a\"b\\c\n} 1";
	ht_tally_job(tally, &job);
	ht_tally_job(tally, &later);
	text = ht_tally_metrics(tally, "on", 0);
	assert_non_null(strstr(text, "\nslurm_hetero_partition_wait_seconds_sum"
				     "{partition=\"a\\\"b\\\\c?} 1\"} 10\n"));
	assert_non_null(strstr(
		text, "\nslurm_hetero_wait_seconds_bucket{le=\"3\"} 0\n"
		      "slurm_hetero_wait_seconds_bucket{le=\"4.5\"} 0\n"
		      "slurm_hetero_wait_seconds_bucket{le=\"6.75\"} 0\n"
		      "slurm_hetero_wait_seconds_bucket{le=\"10\"} 1\n"
		      "slurm_hetero_wait_seconds_bucket{le=\"15\"} 2\n"));
	assert_null(strstr(text, "user"));
	free(text);
	ht_tally_free(tally);
}

TEST(a_stored_tally_comes_back_whole)
{
	ht_tally_t *tally = ht_tally_create(), *copy;
	json_object *stored, *parsed;
	char *before, *after;
	ht_error_t error;

	ht_tally_count_users(tally, 5);
	for (int i = 0; i < 500; i++) {
		ht_job_record_t job = _job(i * i / 7.0, i);

		job.uid = i % 7;
		job.decision = (i % 3) ? "fastest" : "waited";
		ht_tally_job(tally, &job);
		ht_tally_lock_time(tally, "on", i * 1e-5);
		ht_tally_decisions(tally, "on", "wait", 2);
	}
	stored = ht_tally_encode(tally);
	parsed = json_tokener_parse(ht_json_line(stored));
	assert_non_null(copy = ht_tally_decode(parsed, &error));
	ht_tally_count_users(copy, 5);
	before = ht_tally_metrics(tally, "on", 0);
	after = ht_tally_metrics(copy, "on", 0);
	assert_string_equal(after, before);
	free(before);
	free(after);
	json_object_put(stored);
	json_object_put(parsed);
	ht_tally_free(tally);
	ht_tally_free(copy);
}

TEST(damaged_totals_are_refused)
{
	static const char *const damage[][2] = {
		{ "/overall//wait_seconds/buckets/0", "2000000000" },
		{ "/overall//wait_seconds/buckets/1", "2" },
		{ "/overall//wait_seconds/bins/3", "-1" },
		{ "/overall//wait_seconds/bins", "[]" },
		{ "/overall//wait_seconds/sum", "\"many\"" },
		{ "/modes/on/job_cpu_seconds", "-1" },
		{ "/modes/on/states/completed", "1e30" },
		{ "/modes/on", "7" },
		{ "/classes", "[]" },
	};
	ht_tally_t *tally = ht_tally_create();
	ht_job_record_t job = _job(5, 5);

	ht_tally_job(tally, &job);
	for (size_t i = 0; i < HT_COUNT(damage); i++) {
		json_object *json = ht_tally_encode(tally);
		ht_error_t error = { "" };

		assert_int_equal(
			json_pointer_set(&json, damage[i][0],
					 json_tokener_parse(damage[i][1])),
			0);
		assert_null(ht_tally_decode(json, &error));
		assert_string_not_equal(error.text, "");
		json_object_put(json);
	}
	ht_tally_free(tally);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantiles_are_within_one_percent),
		cmocka_unit_test(extreme_values_take_bounded_memory),
		cmocka_unit_test(job_figures_follow_their_definitions),
		cmocka_unit_test(workflow_figures_follow_their_definitions),
		cmocka_unit_test(
			utilisation_is_weighted_by_speed_and_skips_down_nodes),
		cmocka_unit_test(surplus_groups_are_counted_together),
		cmocka_unit_test(metrics_escape_labels_and_accumulate_buckets),
		cmocka_unit_test(a_stored_tally_comes_back_whole),
		cmocka_unit_test(damaged_totals_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
