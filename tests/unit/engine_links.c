/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each kind of dependency makes of a job, and of its parents' ranks. */
#include "tests/unit/engine_fixture.h"

static test_job_t *_child(uint32_t id, double work, uint32_t parent,
			  ht_link_type_t type)
{
	return linked(draft(id, work),
		      (ht_link_t){ .id = parent, .type = type });
}

static void _begin_with_parents(uint32_t count)
{
	begin(NULL, "perf:1 perf:1");
	for (uint32_t id = 1; id <= count; id++)
		tell(draft(id, 10));
}

TEST(each_type_of_link_follows_its_parent)
{
	const ht_state_t ends[] = { HT_COMPLETED, HT_FAILED, HT_CANCELLED,
				    HT_TIMEOUT };

	for (size_t i = 0; i < HT_COUNT(ends); i++) {
		bool ok = (ends[i] == HT_COMPLETED);

		_begin_with_parents(1);
		tell(_child(2, 1, 1, HT_AFTER_START));
		tell(_child(3, 1, 1, HT_AFTER_ANY));
		tell(_child(4, 1, 1, HT_AFTER_OK));
		tell(_child(5, 1, 1, HT_AFTER_NOT_OK));
		assert_decision(2, BLOCKED);
		start(1, 0);
		assert_decision(2, QUEUED);
		for (uint32_t id = 3; id <= 5; id++)
			assert_decision(id, BLOCKED);
		become(1, ends[i]);
		assert_decision(3, QUEUED);
		assert_decision(ok ? 4 : 5, QUEUED);
		assert_decision(ok ? 5 : 4, DEAD);
	}
}

TEST(a_delay_counts_from_the_parents_start)
{
	_begin_with_parents(1);
	tell(linked(
		draft(2, 5),
		(ht_link_t){ .id = 1, .type = HT_AFTER_START, .delay = 60 }));
	assert_near(note(1).rank, 65, 1e-6);
	world.now += 100;
	start(1, 0);
	assert_near(plan().next_plan, world.now + 60, 1e-3);
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 0);
	world.now += 60;
	plan();
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 2);
}

TEST(a_retry_does_not_lengthen_the_path_until_it_is_due)
{
	_begin_with_parents(1);
	tell(_child(2, 500, 1, HT_AFTER_NOT_OK));
	tell(after_ok(draft(3, 70), 2));
	assert_near(note(1).rank, 10, 1e-6);
	become(1, HT_FAILED);
	assert_near(note(2).rank, 570, 1e-6);
}

TEST(any_of_needs_one_link_and_dies_with_the_last)
{
	for (int second_fails = 0; second_fails < 2; second_fails++) {
		_begin_with_parents(3);
		after_ok(after_ok(after_ok(draft(4, 1), 1), 2), 3)
			->view.facts.any_of = true;
		tell(&world.jobs[4]);
		become(1, HT_FAILED);
		assert_decision(4, BLOCKED);
		become(2, second_fails ? HT_FAILED : HT_COMPLETED);
		assert_int_equal(note(4).decision,
				 second_fails ? HT_DECISION_BLOCKED
					      : HT_DECISION_QUEUED);
		become(3, HT_FAILED);
		assert_int_equal(note(4).decision,
				 second_fails ? HT_DECISION_DEAD
					      : HT_DECISION_QUEUED);
	}
}

TEST(a_dead_subtree_adds_nothing_until_its_dependency_is_mended)
{
	_begin_with_parents(2);
	tell(after_ok(draft(3, 100), 1));
	tell(after_ok(after_ok(draft(4, 1000), 3), 2));
	assert_near(note(2).rank, 1010, 1e-6);
	become(1, HT_FAILED);
	assert_decision(3, DEAD);
	assert_decision(4, DEAD);
	assert_near(note(2).rank, 10, 1e-6);
	tell(draft(3, 100));
	assert_decision(3, QUEUED);
	assert_decision(4, BLOCKED);
	assert_near(note(2).rank, 1010, 1e-6);
}

TEST(a_cycle_blocks_only_itself_and_can_be_broken)
{
	_begin_with_parents(1);
	tell(after_ok(after_ok(draft(2, 20), 1), 3));
	tell(after_ok(draft(3, 30), 2));
	assert_decision(1, QUEUED);
	assert_decision(2, BLOCKED);
	assert_decision(3, BLOCKED);
	assert_near(note(1).rank, 10, 1e-6);
	tell(after_ok(draft(2, 20), 1));
	assert_near(note(1).rank, 60, 1e-6);
}

TEST(a_link_to_an_array_waits_for_all_its_tasks)
{
	for (int fails = 0; fails < 2; fails++) {
		_begin_with_parents(0);
		for (uint32_t id = 1; id <= 2; id++) {
			draft(id, 10)->view.facts.array_id = 1;
			tell(&world.jobs[id]);
		}
		for (ht_link_type_t type = 0; type <= HT_AFTER_NOT_OK; type++)
			tell(linked(draft(10 + type, 1),
				    (ht_link_t){ .id = 1,
						 .whole_array = true,
						 .type = type }));
		start(1, 0);
		assert_decision(10 + HT_AFTER_START, BLOCKED);
		start(2, 1);
		assert_decision(10 + HT_AFTER_START, QUEUED);
		become(1, fails ? HT_FAILED : HT_COMPLETED);
		assert_decision(10 + HT_AFTER_ANY, BLOCKED);
		become(2, HT_COMPLETED);
		assert_decision(10 + HT_AFTER_ANY, QUEUED);
		assert_decision(10 + (fails ? HT_AFTER_NOT_OK : HT_AFTER_OK),
				QUEUED);
		assert_decision(10 + (fails ? HT_AFTER_OK : HT_AFTER_NOT_OK),
				DEAD);
	}
}

static void _tell_singleton(uint32_t id, uint32_t uid, const char *name,
			    uint32_t array_id)
{
	test_job_t *job = draft(id, 10);

	job->view.facts.singleton = true;
	job->view.facts.uid = uid;
	job->view.facts.array_id = array_id;
	job->view.name = name;
	tell(job);
}

TEST(singletons_form_a_chain_by_user_and_name)
{
	_begin_with_parents(0);
	for (uint32_t id = 1; id <= 3; id++)
		_tell_singleton(id, 1, "serial", 0);
	_tell_singleton(4, 2, "serial", 0);
	_tell_singleton(5, 1, "other", 0);
	assert_near(note(1).rank, 30, 1e-6);
	assert_decision(4, QUEUED);
	assert_decision(5, QUEUED);
	become(2, HT_CANCELLED);
	assert_decision(3, BLOCKED);
	become(1, HT_FAILED);
	assert_decision(3, QUEUED);
}

TEST(a_singleton_array_waits_for_every_earlier_namesake)
{
	_begin_with_parents(2);
	_tell_singleton(3, 1, "job", 3);
	become(2, HT_CANCELLED);
	assert_decision(3, BLOCKED);
	become(1, HT_COMPLETED);
	assert_decision(3, QUEUED);
}

TEST(another_users_child_waits_but_raises_no_rank)
{
	_begin_with_parents(1);
	after_ok(draft(2, 1000), 1)->view.facts.uid = 2;
	tell(&world.jobs[2]);
	assert_decision(2, BLOCKED);
	assert_near(note(1).rank, 10, 1e-6);
	become(1, HT_COMPLETED);
	assert_decision(2, QUEUED);
}

TEST(an_id_that_passes_to_another_user_is_a_new_job)
{
	_begin_with_parents(1);
	_tell_singleton(1, 2, "job", 0);
	become(1, HT_COMPLETED);
	_tell_singleton(2, 1, "job", 0);
	assert_decision(2, QUEUED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(each_type_of_link_follows_its_parent),
		ENGINE_TEST(a_delay_counts_from_the_parents_start),
		ENGINE_TEST(a_retry_does_not_lengthen_the_path_until_it_is_due),
		ENGINE_TEST(any_of_needs_one_link_and_dies_with_the_last),
		ENGINE_TEST(
			a_dead_subtree_adds_nothing_until_its_dependency_is_mended),
		ENGINE_TEST(a_cycle_blocks_only_itself_and_can_be_broken),
		ENGINE_TEST(a_link_to_an_array_waits_for_all_its_tasks),
		ENGINE_TEST(singletons_form_a_chain_by_user_and_name),
		ENGINE_TEST(a_singleton_array_waits_for_every_earlier_namesake),
		ENGINE_TEST(another_users_child_waits_but_raises_no_rank),
		ENGINE_TEST(an_id_that_passes_to_another_user_is_a_new_job),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
