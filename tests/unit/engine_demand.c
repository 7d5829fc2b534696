/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits on a cluster that other jobs want too, and the bound on them. */
#include "tests/unit/engine_fixture.h"

/* Job 1 has the fast node for so long; the slow one is free. */
static void _fast_is_busy(const char *parameters, double seconds)
{
	begin(parameters, "perf:1 perf:4");
	tell(draft(1, 4 * seconds));
	start(1, 1);
}

static void _queue_behind(uint32_t first, uint32_t count, bool in_its_workflow)
{
	static const bool only_fast[] = { false, true };

	for (uint32_t id = first; id < first + count; id++) {
		test_job_t *job = draft(id, 100);

		if (in_its_workflow)
			linked(job, (ht_link_t){ .id = 1,
						 .type = HT_AFTER_START,
						 .state = HT_LINK_MET });
		job->view.facts.uid = in_its_workflow ? 1 : 2;
		job->view.facts.reach = only_fast;
		tell(job);
	}
}

TEST(a_job_leaves_a_class_that_many_others_want)
{
	_fast_is_busy("", 20);
	tell(draft(2, 400));
	assert_decision(2, WAIT);
	_queue_behind(3, 4, false);
	assert_decision(2, QUEUED);
	for (uint32_t id = 3; id < 7; id++)
		become(id, HT_CANCELLED);
	assert_decision(2, WAIT);
}

TEST(classes_of_one_speed_have_one_price)
{
	ht_node_add_gpus(describe_site("", "perf:1 perf:1"), "gpu:a100", 1);
	open_site(NULL);
	assert_int_equal(world.cluster.class_count, 2);
	tell(draft(2, 400));
	_queue_behind(3, 4, false);
	plan();
	assert_int_equal(advice(2)->preference.class_order[0],
			 advice(2)->preference.class_order[1]);
}

TEST(its_own_workflow_raises_no_price)
{
	_fast_is_busy("", 20);
	tell(linked(draft(2, 400), (ht_link_t){ .id = 1,
						.type = HT_AFTER_START,
						.state = HT_LINK_MET }));
	_queue_behind(3, 4, true);
	assert_decision(2, WAIT);
}

/* The last job would end 20 + 100 s from now on the fast node, or in 400 s. */
TEST(a_workflow_that_fills_the_fast_nodes_waits_for_them_only_when_alone)
{
	for (uint32_t uid = 1; uid <= 2; uid++) {
		test_job_t *other;

		begin("", "perf:1 perf:1 perf:1 perf:4");
		tell(draft(1, 80));
		start(1, 3);
		for (uint32_t id = 2; id <= 3; id++) {
			other = draft(id, 900);
			other->view.facts.uid = uid;
			tell(other);
			start(id, id - 2);
		}
		tell(draft(4, 400));
		tell(after_ok(draft(5, 1), 4));
		assert_int_equal(note(4).decision,
				 (uid == 1) ? HT_DECISION_WAIT
					    : HT_DECISION_QUEUED);
	}
}

TEST(a_long_batch_job_may_wait_for_as_long_as_it_would_run)
{
	_fast_is_busy("", 7200);
	tell(draft(2, 100000));
	assert_decision(2, WAIT);
	assert_near(note(2).max_wait, 100000, 0);
	/* The job on the fast node overruns its estimate by far. */
	world.now += 99999;
	world.jobs[1].view.facts.limit = 100000 - 0.5;
	tell(&world.jobs[1]);
	assert_decision(2, WAIT);
	world.now += 1;
	assert_decision(2, QUEUED);
}

TEST(a_set_bound_holds_and_an_interactive_job_keeps_the_hour)
{
	test_job_t *job;

	_fast_is_busy("hetero_max_wait=3600", 7200);
	tell(draft(2, 100000));
	assert_decision(2, QUEUED);
	for (int hours = 0; hours <= 2; hours += 2) {
		_fast_is_busy("", 60 + (3600 * hours));
		job = draft(2, 100000);
		job->view.facts.interactive = true;
		tell(job);
		assert_int_equal(note(2).decision,
				 hours ? HT_DECISION_QUEUED : HT_DECISION_WAIT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(a_job_leaves_a_class_that_many_others_want),
		ENGINE_TEST(classes_of_one_speed_have_one_price),
		ENGINE_TEST(its_own_workflow_raises_no_price),
		ENGINE_TEST(
			a_workflow_that_fills_the_fast_nodes_waits_for_them_only_when_alone),
		ENGINE_TEST(
			a_long_batch_job_may_wait_for_as_long_as_it_would_run),
		ENGINE_TEST(
			a_set_bound_holds_and_an_interactive_job_keeps_the_hour),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
