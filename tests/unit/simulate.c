/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Replays that can be worked out by hand, and random ones that must add up. */
#include "src/common/base/random.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/formats/history/history.h"
#include "src/shetero/simulator/replay.h"
#include "tests/unit/inputs.h"

#define HEADER "User|Submit|Elapsed|TimelimitRaw|NNodes|NCPUS|Comment|ReqTRES\n"
#define FAST_AND_SLOW \
	"NodeName=base[1-4] Features=perf:1\n" \
	"NodeName=fast[1-2] Features=perf:4\n"

typedef struct {
	site_t site;
	trace_t trace;
} setup_t;

static void _load(setup_t *setup, const char *conf, const char *jobs)
{
	char *text = ht_strdup(jobs);
	ht_error_t error;

	*setup = (setup_t){ .trace.site = &setup->site };
	if (site_parse_conf(&setup->site, conf, strlen(conf), NULL, &error))
		fail_msg("%s", error.text);
	if (trace_parse(&setup->trace, "trace", text, &error))
		fail_msg("%s", error.text);
	trace_finish(&setup->trace);
	free(text);
}

static void _unload(setup_t *setup)
{
	trace_free(&setup->trace);
	site_free(&setup->site);
}

/* The totals of the user named "me". */
static totals_t _mine(const char *conf, const char *jobs, policy_t policy)
{
	setup_t setup;
	outcome_t outcome;
	totals_t totals;

	_load(&setup, conf, jobs);
	assert_int_equal(trace_skipped(&setup.trace), 0);
	outcome = replay_run(
		&(replay_t){ .trace = &setup.trace, .policy = policy });
	totals = outcome.users[trace_user(&setup.trace, "me")];
	free(outcome.users);
	_unload(&setup);
	return totals;
}

TEST(each_policy_places_in_its_own_way)
{
	const char *jobs = HEADER "a|0|8||1|1|hetero:est=8|\n"
				  "b|0|8||1|1|hetero:est=8|\n"
				  "me|1|400||1|1|hetero:est=400|\n";

	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_STOCK).turnaround, 400,
		    0);
	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_TUNED).turnaround, 400,
		    0);
	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_HETERO).turnaround, 101,
		    1e-9);
	assert_near(
		_mine(FAST_AND_SLOW, HEADER "me|0|400||1|1||\n", POLICY_TUNED)
			.turnaround,
		100, 0);
}

TEST(weight_outranks_speed)
{
	const char *conf = "NodeName=slow Features=perf:1 Weight=1\n"
			   "NodeName=fast Features=perf:4 Weight=2\n";

	for (int policy = 0; policy < POLICY_COUNT; policy++)
		assert_near(_mine(conf, HEADER "me|0|400||1|1||\n", policy)
				    .turnaround,
			    400, 0);
}

TEST(a_job_is_not_moved_to_a_dearer_gpu)
{
	const char *jobs = HEADER "me|0|400||1|1||gres/gpu=1\n";
	const char *conf =
		"GresTypes=gpu\nSchedulerParameters=hetero_gres=gpu:new:4\n"
		"NodeName=a Gres=gpu:old:1\nNodeName=b Gres=gpu:new:1\n"
		"PartitionName=p Nodes=ALL ";
	char *dear = ht_format(
		"%sTRESBillingWeights=GRES/gpu:old=1,GRES/gpu:new=8\n", conf);

	assert_near(_mine(conf, jobs, POLICY_HETERO).turnaround, 100, 0);
	assert_near(_mine(dear, jobs, POLICY_HETERO).turnaround, 400, 0);
	assert_near(_mine(dear, jobs, POLICY_TUNED).billed, 800, 0);
	free(dear);
}

TEST(backfill_starts_only_what_delays_nobody)
{
	const char *head = HEADER "a|0|600|10|1|1||\nb|1|60|1|2|2||\n";
	char *fits = ht_format("%sme|2|60|5|1|1||\n", head),
	     *too_long = ht_format("%sme|2|60|15|1|1||\n", head);

	assert_near(_mine("NodeName=n[1-2]\n", fits, POLICY_STOCK).wait, 28, 0);
	assert_near(_mine("NodeName=n[1-2]\n", too_long, POLICY_STOCK).wait,
		    658, 0);
	assert_near(_mine("SchedulerType=sched/builtin\nNodeName=n[1-2]\n",
			  fits, POLICY_STOCK)
			    .wait,
		    658, 0);
	free(fits);
	free(too_long);
}

TEST(the_slowest_node_sets_the_pace_and_faster_ones_are_left)
{
	const char *jobs = HEADER "a|0|400||3|3||\nme|1|400||2|2||\n";

	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_TUNED).turnaround, 400,
		    0);
	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_HETERO).turnaround, 100,
		    0);
}

TEST(a_job_on_too_slow_a_node_is_killed)
{
	const char *jobs = "User|Submit|Elapsed|TimelimitRaw|NodeList\n"
			   "me|0|50|1|fast1\n";

	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_STOCK).timeouts, 1, 0);
	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_STOCK).billed, 60, 0);
	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_HETERO).timeouts, 0, 0);
}

TEST(a_mixed_kind_does_not_force_a_short_job_to_wait)
{
	char *jobs = NULL;
	size_t size;
	FILE *out = open_memstream(&jobs, &size);

	fputs(HEADER, out);
	for (int i = 0; i < 20; i++)
		fprintf(out, "me|%d|%d|600|1|1||\n", 5000 * i, 5 << (i % 10));
	fputs("a|200000|4000||2|2|hetero:est=4000|\nme|200001|30|3|1|1||\n",
	      out);
	fclose(out);
	assert_near(_mine(FAST_AND_SLOW, jobs, POLICY_HETERO).wait, 0, 0);
	free(jobs);
}

static char *_random_swf(ht_random_t *random, int count, double *work)
{
	char *text = NULL;
	size_t size, time = 0;
	FILE *out = open_memstream(&text, &size);

	for (int id = 1; id <= count; id++) {
		size_t run = ht_random_below(random, 500),
		       cpus = ht_random_below(random, 2)
				      ? 1
				      : (1 + ht_random_below(random, 20));

		time += ht_random_below(random, 60);
		*work += (double) (run * cpus);
		fprintf(out,
			"%d %zu -1 %zu %zu -1 -1 -1 %zu -1 1 %zu 1 1 1 1 %d "
			"0\n",
			id, time, run, cpus,
			run * (1 + ht_random_below(random, 3)),
			ht_random_below(random, 4),
			ht_random_below(random, 3) ? -1 : (id - 1));
	}
	fclose(out);
	return text;
}

TEST(random_traces_run_every_job_and_overfill_no_node)
{
	for (uint64_t seed = 0; seed < 12; seed++) {
		double work = 0;
		char *text = _random_swf(&(ht_random_t){ seed }, 200, &work);
		ht_tally_t *tally = ht_tally_create();
		setup_t setup;
		outcome_t outcome;

		_load(&setup,
		      "NodeName=a[1-3] CPUs=4\nNodeName=b[1-2] CPUs=4 "
		      "Features=perf:3\n",
		      text);
		outcome = replay_run(&(replay_t){ .trace = &setup.trace,
						  .policy = seed % POLICY_COUNT,
						  .tick = (double) (seed % 2),
						  .tally = tally });
		assert_near(outcome.all.jobs, 200, 0);
		assert_near(outcome.all.timeouts, 0, 0);
		assert_true(outcome.all.billed <= work + 1e-6);
		assert_true(outcome.all.billed >= work / 3);
		assert_true(outcome.all.billed <= 20 * outcome.makespan);
		ht_tally_free(tally);
		free(outcome.users);
		free(text);
		_unload(&setup);
	}
}

TEST(sacct_rows_are_read_by_their_header)
{
	setup_t setup;
	const trace_job_t *job;

	_load(&setup, FAST_AND_SLOW,
	      "Constraints|JobID|JobName|End|Start|Submit|NodeList|Timelimit\n"
	      "a|b|7|x|y|z|2024-01-01T01:00:00|2024-01-01T00:00:00|"
	      "2023-12-31T00:00:00|fast[1-2]|1-00:00:00\n"
	      "|7.batch|batch|3|2|1|fast1|\n"
	      "|8|late|Unknown|2|1|fast1|UNLIMITED\n"
	      "|9|short\n");
	job = setup.trace.jobs;
	assert_int_equal(setup.trace.job_count, 1);
	assert_near(job->work, 4 * 3600, 0);
	assert_near(job->limit, 86400, 0);
	assert_int_equal(job->needs->request.nodes, 2);
	assert_int_equal(trace_skipped(&setup.trace), 3);
	/* The first is that no node has the features a or b. */
	assert_int_equal(setup.trace.remark_count, 4);
	assert_int_equal(setup.trace.remarks[3].first_line, 5);
	_unload(&setup);
}

TEST(one_class_stock_mixes_speeds_only_if_it_must)
{
	const char *behind = HEADER "a|0|400||4|4||\nme|1|400||1|1||\n",
		   *wide = HEADER "me|0|400||5|5||\n";

	/* Tuned stock gives both fast nodes to the job of four. */
	assert_near(_mine(FAST_AND_SLOW, behind, POLICY_TUNED).turnaround, 400,
		    0);
	assert_near(_mine(FAST_AND_SLOW, behind, POLICY_ONE_CLASS).turnaround,
		    100, 0);
	assert_near(_mine(FAST_AND_SLOW, wide, POLICY_ONE_CLASS).turnaround,
		    400, 0);
}

TEST(a_parallel_job_waits_for_one_speed_and_keeps_its_reservation)
{
	const char *jobs = HEADER "a|0|400|7|1|1|hetero:est=400|\n"
				  "b|0|9000|200|3|3|hetero:est=9000|\n"
				  "me|1|4000|100|2|2|hetero:est=4000|\n"
				  "c|2|40000|999|1|1|hetero:est=40000|\n";
	totals_t mine = _mine(FAST_AND_SLOW, jobs, POLICY_HETERO);

	assert_near(mine.wait, 99, 1e-6);
	assert_near(mine.turnaround, 1099, 1e-6);
}

TEST(fair_share_lets_the_lighter_user_go_first)
{
	const char *jobs =
		HEADER "a|0|1000||1|1||\na|1|1000||1|1||\nme|2|10||1|1||\n";
	setup_t setup;

	_load(&setup, "NodeName=n\n", jobs);
	for (int fair = 0; fair <= 1; fair++) {
		outcome_t outcome = replay_run(&(replay_t){
			.trace = &setup.trace, .fair_share = fair });

		assert_near(outcome.users[1].wait, fair ? 998 : 1998, 0);
		free(outcome.users);
	}
	_unload(&setup);
}

TEST(a_job_with_speeds_of_its_own_runs_at_them)
{
	static const float speeds[] = { 2, 1 };
	setup_t setup;
	outcome_t outcome;

	_load(&setup, FAST_AND_SLOW, HEADER "me|0|400||1|1||\n");
	setup.trace.jobs->speeds = speeds;
	outcome = replay_run(
		&(replay_t){ .trace = &setup.trace, .policy = POLICY_TUNED });
	assert_near(outcome.all.turnaround, 200, 0);
	free(outcome.users);
	_unload(&setup);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_policy_places_in_its_own_way),
		cmocka_unit_test(weight_outranks_speed),
		cmocka_unit_test(a_job_is_not_moved_to_a_dearer_gpu),
		cmocka_unit_test(backfill_starts_only_what_delays_nobody),
		cmocka_unit_test(
			the_slowest_node_sets_the_pace_and_faster_ones_are_left),
		cmocka_unit_test(a_job_on_too_slow_a_node_is_killed),

		cmocka_unit_test(
			a_mixed_kind_does_not_force_a_short_job_to_wait),
		cmocka_unit_test(
			random_traces_run_every_job_and_overfill_no_node),
		cmocka_unit_test(sacct_rows_are_read_by_their_header),
		cmocka_unit_test(one_class_stock_mixes_speeds_only_if_it_must),
		cmocka_unit_test(
			a_parallel_job_waits_for_one_speed_and_keeps_its_reservation),
		cmocka_unit_test(fair_share_lets_the_lighter_user_go_first),
		cmocka_unit_test(a_job_with_speeds_of_its_own_runs_at_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
