/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The queue as Slurm reads it once the advised priorities are written. */
#include "tests/unit/engine_fixture.h"

#define SEEDS 150
#define MAX_QUEUE 24

typedef struct {
	const ht_facts_t *facts;
	uint32_t priority;
} entry_t;

typedef struct {
	bool ties;
	bool fixed;
	bool arrays;
} mix_t;

/* As sort_job_queue2() does. */
static int _as_slurm_sorts(const void *left, const void *right)
{
	const entry_t *a = left, *b = right;

	if (a->facts->level != b->facts->level)
		return HT_COMPARE(b->facts->level, a->facts->level);
	if (a->priority != b->priority)
		return HT_COMPARE(b->priority, a->priority);
	if (floor(a->facts->submit) != floor(b->facts->submit))
		return HT_COMPARE(a->facts->submit, b->facts->submit);
	return HT_COMPARE(a->facts->id, b->facts->id);
}

static size_t _read_queue(entry_t queue[MAX_QUEUE], bool advised)
{
	size_t count = 0;

	for (uint32_t id = 1; id <= MAX_QUEUE; id++) {
		const ht_facts_t *facts = &world.jobs[id].view.facts;

		if (facts->id && (facts->state == HT_PENDING))
			queue[count++] =
				(entry_t){ facts, advised ? advice(id)->priority
							  : facts->priority };
	}
	qsort(queue, count, sizeof(*queue), _as_slurm_sorts);
	return count;
}

/* A letter for each task, by its user. */
static const char *_users(const entry_t *queue, size_t count, char *text)
{
	size_t length = 0;

	for (size_t i = 0; i < count; i++)
		for (uint32_t n = HT_MAX(queue[i].facts->tasks, 1); n; n--)
			text[length++] = (char) ('a' + queue[i].facts->uid);
	text[length] = '\0';
	return text;
}

/* A ready job of a workflow, as a controller finds it after a restart. */
static test_job_t *_member(uint32_t id, double work, uint32_t uid,
			   uint32_t workflow)
{
	test_job_t *job = draft(id, work);

	job->view.facts.uid = uid;
	job->view.progress.workflow = workflow;
	return job;
}

static void _draw_queue(ht_random_t *random, mix_t mix)
{
	begin(NULL, "perf:1");
	for (uint32_t id = 1; id <= MAX_QUEUE; id++) {
		uint32_t workflow = ht_random_below(random, 4);
		ht_facts_t *facts =
			&_member(id, ht_random_between(random, 1, 1000),
				 workflow % 3, 100 + workflow)
				 ->view.facts;

		facts->priority =
			mix.ties ? (50 + ht_random_below(random, 4))
				 : (id + (32 * ht_random_below(random, 32)));
		facts->peers = facts->level = one_in(random, 6);
		facts->fixed_priority = mix.fixed && one_in(random, 8);
		if (mix.arrays && one_in(random, 5)) {
			facts->array_id = id;
			facts->tasks = 3;
		}
		tell(&world.jobs[id]);
		world.now += ht_random_between(random, 0, 0.5);
	}
}

static void _assert_ranks_fall(const entry_t *queue, size_t count)
{
	ht_note_t notes[MAX_QUEUE];

	for (size_t i = 0; i < count; i++) {
		notes[i] = note(queue[i].facts->id);
		for (size_t j = 0; j < i; j++)
			if ((notes[j].progress.workflow ==
			     notes[i].progress.workflow) &&
			    (queue[j].facts->peers == queue[i].facts->peers))
				assert_true(notes[j].rank >= notes[i].rank);
	}
}

/* Plans, and gives the queue's head after checking it against "users". */
static uint32_t _check_queue(const char *users)
{
	entry_t queue[MAX_QUEUE];
	char text[(3 * MAX_QUEUE) + 1];
	size_t count;

	plan();
	count = _read_queue(queue, true);
	assert_string_equal(_users(queue, count, text), users);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(ht_engine_queue_at(world.engine, i),
				 queue[i].facts->id);
		if (queue[i].facts->fixed_priority)
			assert_int_equal(queue[i].priority,
					 queue[i].facts->priority);
	}
	return ht_engine_queue_at(world.engine, 0);
}

static void _check_queues(mix_t mix)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		ht_random_t random = { seed };
		entry_t queue[MAX_QUEUE];
		char text[(3 * MAX_QUEUE) + 1];
		const char *users;

		_draw_queue(&random, mix);
		users = _users(queue, _read_queue(queue, false), text);
		_check_queue(users);
		if (!mix.fixed && !mix.arrays)
			_assert_ranks_fall(queue, _read_queue(queue, true));
		/* Each start takes the head of stock's sequence with it. */
		for (; !mix.arrays && !(mix.fixed && mix.ties) && *users;
		     users++)
			start(_check_queue(users), 0);
	}
}

TEST(users_keep_their_sequence_under_distinct_priorities)
{
	_check_queues((mix_t){ 0 });
}

TEST(users_keep_their_sequence_under_tied_priorities)
{
	_check_queues((mix_t){ .ties = true });
}

TEST(users_keep_their_sequence_around_fixed_priorities)
{
	_check_queues((mix_t){ .fixed = true });
	_check_queues((mix_t){ .fixed = true, .ties = true });
}

TEST(users_keep_their_sequence_around_arrays)
{
	_check_queues((mix_t){ .arrays = true });
	_check_queues((mix_t){ .arrays = true, .ties = true });
}

/* Jobs 1 and 3 are one workflow, in the wrong order, around another user's. */
static void _begin_with_a_swap(const char *parameters)
{
	begin(parameters, "perf:1");
	tell(_member(1, 1, 0, 100));
	tell(_member(2, 1, 1, 0));
	tell(_member(3, 500, 0, 100));
}

TEST(a_start_uses_up_the_turn_that_it_borrowed)
{
	_begin_with_a_swap(NULL);
	assert_int_equal(_check_queue("aba"), 3);
	start(3, 0);
	assert_int_equal(_check_queue("ba"), 2);
	/* Slurm ages both priorities alike. */
	for (uint32_t id = 1; id <= 2; id++) {
		world.jobs[id].view.facts.priority += 1000;
		tell(&world.jobs[id]);
	}
	assert_int_equal(_check_queue("ba"), 2);
}

TEST(a_cancelled_job_gives_the_turn_back)
{
	_begin_with_a_swap(NULL);
	plan();
	become(3, HT_CANCELLED);
	assert_int_equal(_check_queue("ab"), 1);
}

TEST(an_array_moves_within_a_run_of_its_users_jobs)
{
	ht_facts_t *array;

	begin(NULL, "perf:1");
	tell(_member(1, 1, 0, 100));
	array = &_member(2, 500, 0, 100)->view.facts;
	array->array_id = 2;
	array->tasks = 3;
	tell(&world.jobs[2]);
	tell(_member(3, 1, 1, 0));
	assert_int_equal(_check_queue("aaaab"), 2);
}

TEST(only_willing_peers_trade_places)
{
	for (int reason = 0; reason < 4; reason++) {
		test_job_t *job = &world.jobs[3];

		_begin_with_a_swap(NULL);
		job->view.facts.peers = (reason == 0);
		job->view.facts.keeps_position = (reason == 1);
		job->view.facts.excluded = (reason == 2);
		tell((reason == 3) ? hinted(job, "off") : job);
		assert_int_equal(_check_queue("aba"), 1);
	}
}

TEST(slurms_priorities_come_back_when_ordering_is_turned_off)
{
	const char *ways[] = { "hetero_order=stock", "hetero_mode=observe",
			       "hetero_mode=off" };

	for (size_t i = 0; i < HT_COUNT(ways); i++) {
		_begin_with_a_swap(NULL);
		plan();
		start(3, 0);
		ht_settings_parse(&world.settings, ways[i], NULL);
		ht_engine_configure(
			world.engine,
			&(ht_site_t){ &world.settings, &world.cluster, NULL },
			world.now);
		assert_int_equal(_check_queue("ab"), 1);
		assert_int_equal(advice(1)->priority, FIRST_PRIORITY - 1);
	}
}

TEST(a_requeued_job_has_slurms_new_priority)
{
	begin(NULL, "perf:1");
	tell(draft(1, 10));
	start(1, 0);
	world.jobs[1].view.facts.priority -= 500;
	become(1, HT_PENDING);
	assert_int_equal(advice(1)->priority, FIRST_PRIORITY - 501);
	plan();
	assert_int_equal(advice(1)->priority, FIRST_PRIORITY - 501);
}

TEST(a_requeued_job_breaks_ties_by_its_new_submit_time)
{
	begin(NULL, "perf:1");
	tell(_member(1, 1, 0, 0));
	start(1, 0);
	_member(2, 1, 1, 0)->view.facts.priority = FIRST_PRIORITY - 1;
	tell(&world.jobs[2]);
	world.jobs[1].view.facts.submit = (world.now += 10);
	become(1, HT_PENDING);
	assert_int_equal(_check_queue("ba"), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(
			users_keep_their_sequence_under_distinct_priorities),
		ENGINE_TEST(users_keep_their_sequence_under_tied_priorities),
		ENGINE_TEST(users_keep_their_sequence_around_fixed_priorities),
		ENGINE_TEST(users_keep_their_sequence_around_arrays),
		ENGINE_TEST(a_start_uses_up_the_turn_that_it_borrowed),
		ENGINE_TEST(a_cancelled_job_gives_the_turn_back),
		ENGINE_TEST(an_array_moves_within_a_run_of_its_users_jobs),
		ENGINE_TEST(only_willing_peers_trade_places),
		ENGINE_TEST(
			slurms_priorities_come_back_when_ordering_is_turned_off),
		ENGINE_TEST(a_requeued_job_has_slurms_new_priority),
		ENGINE_TEST(a_requeued_job_breaks_ties_by_its_new_submit_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
