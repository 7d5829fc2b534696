/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a job is sent, and when it waits, in cases that are far from a tie. */
#include "tests/unit/engine_fixture.h"

enum {
	SLOW,
	FAST
};

#define SLOW_AND_FAST "perf:1 perf:8"
#define BLOCKER 100

static int _place(uint32_t id, size_t node)
{
	return advice(id)
		->preference.class_order[world.cluster.nodes[node].class_index];
}

static bool _accepts(uint32_t id, size_t node)
{
	return advice(id)->accept &
	       HT_CLASS_BIT(world.cluster.nodes[node].class_index);
}

static void _occupy(uint32_t node, double seconds)
{
	draft(BLOCKER + node, seconds * world.cluster.nodes[node].traits.perf)
		->view.request.cpus_per_task = world.cluster.nodes[node].cpus;
	start(BLOCKER + node, node);
}

/* Whether the job waits for the fast node, which is about to free. */
static bool _waits(test_job_t *job)
{
	uint32_t id = job->view.facts.id;
	bool waits;

	_occupy(FAST, 10);
	tell(job);
	plan();
	waits = !_accepts(id, SLOW);
	assert_int_equal(advice(id)->await_node, waits ? FAST : HT_NO_NODE);
	return waits;
}

TEST(faster_classes_come_first)
{
	ht_preference_t usual;

	begin(NULL, "perf:2 perf:1 perf:4 perf:2");
	tell(draft(1, 100));
	assert_int_equal(plan().startable, 1);
	assert_true((_place(1, 2) < _place(1, 0)) &&
		    (_place(1, 0) < _place(1, 1)));
	assert_int_equal(_place(1, 0), _place(1, 3));
	usual = ht_default_preference(
		&(ht_site_t){ &world.settings, &world.cluster, NULL },
		&world.jobs[1].view.request, false);
	assert_memory_equal(&usual, &advice(1)->preference, sizeof(usual));
}

TEST(a_gpu_job_goes_by_its_gpus_factor)
{
	ht_node_t *nodes =
		describe_site("hetero_gres=gpu:new:4", SLOW_AND_FAST);

	ht_node_add_gpus(&nodes[SLOW], "gpu:new", 1);
	ht_node_add_gpus(&nodes[FAST], "gpu:old", 1);
	open_site(NULL);
	draft(1, 100)->view.request = (ht_request_t){ .gpus = 1,
						      .gpus_per = HT_PER_NODE,
						      .gpu = "gpu" };
	tell(&world.jobs[1]);
	assert_true(_place(1, SLOW) < _place(1, FAST));
}

TEST(a_job_waits_for_a_far_better_finish_without_blocking_others)
{
	begin(NULL, SLOW_AND_FAST);
	assert_true(_waits(draft(1, 8000)));
	tell(draft(2, 1));
	assert_int_equal(plan().startable, 1);
	assert_true(_accepts(2, SLOW));
	assert_decision(1, WAIT);
	assert_near(note(1).gain, 8000 - 10 - 1000, 1e-3);
	become(BLOCKER + FAST, HT_COMPLETED);
	start(1, FAST);
	assert_decision(1, WAITED);
}

TEST(a_short_job_takes_the_free_node)
{
	begin(NULL, SLOW_AND_FAST);
	assert_false(_waits(draft(1, 2)));
}

TEST(nobody_waits_where_it_is_turned_off)
{
	const char *ways[] = { "hetero_place=fastest", "hetero_place=stock",
			       "hetero_max_wait=0" };

	for (size_t i = 0; i < HT_COUNT(ways); i++) {
		begin(ways[i], SLOW_AND_FAST);
		assert_false(_waits(draft(1, 8000)));
	}
	begin(NULL, SLOW_AND_FAST);
	assert_false(_waits(hinted(draft(1, 8000), "off")));
	assert_int_equal(_place(1, SLOW), _place(1, FAST));
}

TEST(nobody_waits_for_a_heavier_node)
{
	describe_site(NULL, SLOW_AND_FAST)[FAST].weight = 2;
	open_site(NULL);
	assert_false(_waits(draft(1, 8000)));
}

TEST(nobody_waits_for_a_dearer_node_without_leave)
{
	const ht_billing_t billing[] = { { .cpu = 1 }, { .cpu = 3 } };

	/* Nobody's leave, the admin's, and the owner's. */
	for (int leave = 0; leave < 3; leave++) {
		test_job_t *job;

		describe_site((leave == 1) ? "hetero_dearer=yes" : NULL,
			      SLOW_AND_FAST);
		add_partition("old", 1 << SLOW);
		add_partition("new", 1 << FAST);
		open_site(billing);
		job = hinted(draft(1, 8000), (leave == 2) ? "dearer" : "");
		job->view.facts.partitions[1] = 1;
		job->view.facts.partition_count = 2;
		assert_int_equal(_waits(job), leave > 0);
	}
}

TEST(nobody_waits_for_a_node_that_it_cannot_have)
{
	static const bool reach[] = { [SLOW] = true, [FAST] = false };

	begin(NULL, SLOW_AND_FAST);
	draft(1, 8000)->view.facts.reach = reach;
	assert_false(_waits(&world.jobs[1]));

	describe_site(NULL, SLOW_AND_FAST);
	add_partition("old", 1 << SLOW);
	open_site(NULL);
	assert_false(_waits(draft(1, 8000)));

	describe_site(NULL, SLOW_AND_FAST)[SLOW].cpus = 2;
	open_site(NULL);
	draft(1, 8000)->view.request.cpus_per_task = 2;
	assert_false(_waits(&world.jobs[1]));
}

TEST(a_wait_ends_with_a_drain_a_veto_or_max_wait)
{
	for (int cause = 0; cause < 3; cause++) {
		begin("hetero_max_wait=100", SLOW_AND_FAST);
		assert_true(_waits(draft(1, 80000)));
		assert_true(plan().next_plan <= world.now + 100);
		if (cause == 0)
			ht_engine_set_node(world.engine, FAST,
					   HT_NODE_UNAVAILABLE);
		else if (cause == 1)
			ht_engine_forbid_wait(world.engine, 1, HT_REASON_NODE);
		else
			world.now += 100;
		assert_int_equal(plan().waiters, 0);
		assert_true(_accepts(1, SLOW));
		start(1, SLOW);
		assert_decision(1, GAVE_UP);
	}
}

TEST(the_note_says_why_a_job_may_not_wait)
{
	begin(NULL, SLOW_AND_FAST);
	assert_true(_waits(draft(1, 1000)));
	assert_int_equal(note(1).reason, HT_REASON_NONE);
	ht_engine_forbid_wait(world.engine, 1, HT_REASON_RESERVATION);
	assert_decision(1, QUEUED);
	assert_int_equal(note(1).reason, HT_REASON_RESERVATION);
}

TEST(a_wait_must_gain_more_than_it_costs_the_controller)
{
	begin(NULL, SLOW_AND_FAST);
	ht_engine_set_latency(world.engine,
			      (ht_latency_t){ .least_gain = 300 });
	assert_false(_waits(draft(1, 200)));
	assert_true(_waits(draft(1, 1000)));
}

TEST(a_wait_lasts_while_its_node_is_completing)
{
	/* Without hand-off, and in a wait of more than the usual hour. */
	const struct {
		double least_gain, waited;
	} cases[] = { { 300, 10 }, { 0, 5000 } };

	for (size_t i = 0; i < HT_COUNT(cases); i++) {
		begin(NULL, SLOW_AND_FAST);
		ht_engine_set_latency(
			world.engine,
			(ht_latency_t){ .least_gain = cases[i].least_gain });
		assert_true(_waits(draft(1, 80000)));
		world.now += cases[i].waited;
		become(BLOCKER + FAST, HT_COMPLETED);
		ht_engine_set_node(world.engine, FAST, HT_NODE_COMPLETING);
		for (int pass = 0; pass < 2; pass++) {
			assert_int_equal(plan().waiters, 1);
			assert_false(_accepts(1, SLOW));
		}
	}
}

TEST(nobody_waits_for_a_node_that_a_wide_job_cannot_do_without)
{
	for (uint32_t nodes = 2; nodes <= 4; nodes++) {
		begin(NULL, SLOW_AND_FAST " perf:1");
		_occupy(2, 5000);
		draft(2, 100)->view.request = (ht_request_t){ .nodes = nodes };
		tell(&world.jobs[2]);
		assert_int_equal(_waits(draft(1, 1000)), nodes != 3);
	}
}

TEST(a_held_job_books_no_node)
{
	begin(NULL, SLOW_AND_FAST);
	assert_true(_waits(draft(1, 8000)));
	world.jobs[1].view.facts.held = true;
	tell(&world.jobs[1]);
	assert_int_equal(plan().waiters, 0);
	assert_decision(1, HELD);
	tell(draft(2, 8000));
	assert_decision(2, WAIT);
}

TEST(the_energy_weight_prefers_the_frugal_node)
{
	const char *nodes = "perf:1,watts:10 perf:2,watts:900";

	begin(NULL, nodes);
	tell(draft(1, 100));
	assert_true(_place(1, FAST) < _place(1, SLOW));
	begin("hetero_energy=1", nodes);
	tell(draft(1, 100));
	assert_true(_place(1, SLOW) < _place(1, FAST));
	/* One node's power is unknown. */
	begin("hetero_energy=1", "perf:1,watts:10 perf:2");
	tell(draft(1, 100));
	assert_true(_place(1, FAST) < _place(1, SLOW));
}

TEST(a_child_follows_large_data_but_not_small)
{
	for (int large = 0; large < 2; large++) {
		begin(NULL, "perf:1,bw:1M perf:8,bw:1M");
		tell(hinted(draft(1, 1), large ? "out=100G" : "out=1K"));
		tell(after_ok(draft(2, 100), 1));
		start(1, SLOW);
		become(1, HT_COMPLETED);
		plan();
		assert_int_equal(advice(2)->preference.first_node,
				 large ? SLOW : FAST);
		/* The advice lapses with the start. */
		start(2, SLOW);
		assert_int_equal(advice(2)->preference.first_node, HT_NO_NODE);
	}
}

/* How many of the jobs are told to take their GPU variant. */
static size_t _switches(const char *parameters, uint32_t jobs, double busy)
{
	ht_switch_t *switches;
	size_t count;

	ht_node_add_gpus(&describe_site(parameters, "perf:1 perf:1 perf:1")[0],
			 "gpu", 1);
	open_site(NULL);
	if (busy > 0)
		_occupy(0, busy);
	for (uint32_t id = 1; id <= jobs; id++) {
		draft(id, 1)->view.comment =
			"hetero-variants/1:c,est=100+g,est=40,gres=gpu:1";
		tell(&world.jobs[id]);
	}
	plan();
	count = ht_engine_choose_variants(world.engine, world.now, &switches);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(switches[i].id, i + 1);
		assert_int_equal(switches[i].count, 1);
		assert_string_equal(switches[i].better[0].name, "g");
	}
	free(switches);
	assert_int_equal(
		ht_engine_choose_variants(world.engine, world.now, &switches),
		0);
	return count;
}

TEST(a_variant_is_chosen_once_by_wait_plus_run_time)
{
	assert_int_equal(_switches("hetero_variants=yes", 1, 0), 1);
	assert_int_equal(_switches("hetero_variants=yes", 1, 1000), 0);
	/* The third would end on the GPU after 120 s. */
	assert_int_equal(_switches("hetero_variants=yes", 4, 0), 2);
	assert_int_equal(_switches(NULL, 1, 0), 0);
	assert_int_equal(
		_switches("hetero_variants=yes,hetero_mode=observe", 1, 0), 0);
}

/* One-CPU nodes, of which the last is free and some others are busy. */
static void _draw_site(ht_random_t *random)
{
	ht_node_t *nodes = describe_site(
		NULL, "perf:8 perf:8 perf:4 perf:4 perf:2 perf:1 perf:1");

	for (size_t i = 0; i < world.cluster.node_count; i++)
		nodes[i].weight = 1 + ht_random_below(random, 2);
	open_site(NULL);
	for (uint32_t i = 0; i + 1 < world.cluster.node_count; i++)
		if (!one_in(random, 4))
			_occupy(i, ht_random_between(random, 1, 300));
}

TEST(every_wait_is_for_an_earlier_finish_within_weight_and_reach)
{
	size_t waiters = 0;

	for (uint64_t seed = 1; seed <= 300; seed++) {
		ht_random_t random = { seed };
		const ht_node_t *nodes;
		bool reach[7];
		int node;

		_draw_site(&random);
		nodes = world.cluster.nodes;
		for (size_t i = 0; i < HT_COUNT(reach); i++)
			reach[i] = !one_in(&random, 4);
		draft(1, ht_random_between(&random, 1, 3000))
			->view.facts.reach = reach;
		tell(&world.jobs[1]);
		waiters += plan().waiters;
		if ((node = advice(1)->await_node) == HT_NO_NODE)
			continue;
		assert_true(reach[node] && (note(1).gain > 0));
		for (size_t i = 0; i < HT_COUNT(reach); i++)
			if (reach[i] &&
			    !ht_engine_node_is_full(world.engine, i))
				assert_true(nodes[node].weight <=
					    nodes[i].weight);
	}
	assert_in_range(waiters, 10, 290);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(faster_classes_come_first),
		ENGINE_TEST(a_gpu_job_goes_by_its_gpus_factor),
		ENGINE_TEST(
			a_job_waits_for_a_far_better_finish_without_blocking_others),
		ENGINE_TEST(a_short_job_takes_the_free_node),
		ENGINE_TEST(nobody_waits_where_it_is_turned_off),
		ENGINE_TEST(nobody_waits_for_a_heavier_node),
		ENGINE_TEST(nobody_waits_for_a_dearer_node_without_leave),
		ENGINE_TEST(nobody_waits_for_a_node_that_it_cannot_have),
		ENGINE_TEST(a_wait_ends_with_a_drain_a_veto_or_max_wait),
		ENGINE_TEST(the_note_says_why_a_job_may_not_wait),
		ENGINE_TEST(a_wait_must_gain_more_than_it_costs_the_controller),
		ENGINE_TEST(a_wait_lasts_while_its_node_is_completing),
		ENGINE_TEST(
			nobody_waits_for_a_node_that_a_wide_job_cannot_do_without),
		ENGINE_TEST(a_held_job_books_no_node),
		ENGINE_TEST(the_energy_weight_prefers_the_frugal_node),
		ENGINE_TEST(a_child_follows_large_data_but_not_small),
		ENGINE_TEST(a_variant_is_chosen_once_by_wait_plus_run_time),
		ENGINE_TEST(
			every_wait_is_for_an_earlier_finish_within_weight_and_reach),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
