/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Engines' runs, and the hints that stand in for a graph. */
#include "tests/unit/engine_fixture.h"

#define SLOW 0
#define FAST 1

static uint32_t last_id;

static void _begin_learning(const char *parameters)
{
	describe_site(parameters, "perf:1 perf:4");
	world.history = ht_history_create();
	open_site(NULL);
	last_id = 0;
}

static test_job_t *_draft_task(const char *process, const char *sample)
{
	test_job_t *job = draft(++last_id, 1);

	snprintf(job->name, sizeof(job->name), "nf-%s_(%s)", process, sample);
	job->view.name = job->name;
	job->view.comment = NULL;
	job->view.directory = "/work";
	job->view.facts.limit = 36000;
	return job;
}

static uint32_t _submit(const char *process, const char *sample)
{
	tell(_draft_task(process, sample));
	return last_id;
}

static void _complete(uint32_t id, double work)
{
	start(id, SLOW);
	world.now += work;
	become(id, HT_COMPLETED);
}

/* TRIM is followed by a short QC, and by ALIGN and then CALL. */
static void _process_sample(const char *sample, double size)
{
	uint32_t align;

	_complete(_submit("TRIM", sample), 10 * size);
	align = _submit("ALIGN", sample);
	_complete(_submit("QC", sample), 5);
	_complete(align, 100 * size);
	_complete(_submit("CALL", sample), 50 * size);
}

static void _learn_pipeline(void)
{
	static const double sizes[] = { 1, 1, 0.5, 1.5, 0.25, 1.75, 1, 1 };

	for (size_t i = 0; i < HT_COUNT(sizes); i++) {
		char sample[8];

		snprintf(sample, sizeof(sample), "s%zu", i);
		_process_sample(sample, sizes[i]);
	}
}

TEST(a_run_is_one_workflow_across_the_gaps_between_its_jobs)
{
	test_job_t *job;

	_begin_learning(NULL);
	_complete(_submit("TRIM", "a"), 10);
	world.now += 60;
	plan();
	assert_int_equal(world.workflows_ended, 0);
	assert_int_equal(note(_submit("ALIGN", "a")).progress.workflow, 1);
	assert_int_equal(note(2).progress.done, 1);
	assert_int_equal(note(2).tool, HT_TOOL_NEXTFLOW);

	job = _draft_task("ALIGN", "a");
	job->view.facts.uid = 2;
	tell(job);
	assert_int_equal(note(3).progress.workflow, 3);
	job = _draft_task("ALIGN", "a");
	job->view.directory = "/elsewhere";
	tell(job);
	assert_int_equal(note(4).progress.workflow, 4);

	_complete(2, 20);
	world.now = plan().next_plan;
	plan();
	assert_int_equal(world.workflows_ended, 1);
	assert_int_equal(world.workflow.jobs, 2);
	assert_near(world.workflow.end - world.workflow.start, 90, 1e-6);
	assert_int_equal(note(_submit("TRIM", "b")).progress.workflow, 5);
}

TEST(a_kinds_tail_is_its_longest_path)
{
	_begin_learning(NULL);
	_learn_pipeline();
	assert_near(note(_submit("TRIM", "new")).tail, 150, 5);
	assert_near(note(_submit("QC", "new")).tail, 0, 0);
	assert_near(note(_submit("CALL", "new")).tail, 0, 0);
}

TEST(a_sample_that_is_run_again_closes_no_circle)
{
	_begin_learning(NULL);
	_learn_pipeline();
	_process_sample("s0", 1);
	assert_near(note(_submit("CALL", "new")).tail, 0, 0);
}

TEST(a_samples_first_job_sizes_those_that_grow_with_it)
{
	ht_note_t large;
	uint32_t small;

	_begin_learning(NULL);
	_learn_pipeline();
	_complete(_submit("TRIM", "small"), 5);
	_complete(_submit("TRIM", "large"), 20);
	small = _submit("ALIGN", "small");
	large = note(_submit("ALIGN", "large"));
	assert_near(large.work, 200, 25);
	assert_near(large.tail, 100, 15);
	assert_near(note(small).work, 50, 7);
	assert_int_equal(ht_engine_queue_at(world.engine, 0), last_id);
	assert_near(note(_submit("QC", "large")).work, 5, 1);
}

TEST(tails_outlast_a_restart)
{
	ht_subject_t trim = { .uid = 1, .kind = "TRIM", .size = 1 };
	json_object *json;
	ht_history_t *loaded;
	ht_error_t error;

	_begin_learning(NULL);
	_learn_pipeline();
	json = ht_history_to_json(world.history);
	loaded = ht_history_from_json(json, &error);
	assert_near(ht_history_tail(loaded, &trim, 0), 150, 5);
	ht_history_destroy(loaded);
	json_object_put(json);
}

TEST(wf_joins_jobs_and_tail_ranks_them)
{
	begin(NULL, "perf:1 perf:4");
	tell(hinted(draft(1, 100), "wf=a"));
	tell(hinted(draft(2, 10), "wf=b,tail=1h"));
	tell(hinted(draft(3, 10), "wf=a,tail=2m"));
	plan();
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 3);
	assert_int_equal(ht_engine_queue_at(world.engine, 1), 2);
	assert_near(note(3).path, 130 / 4.0, 1e-3);
}

static uint32_t _submit_sized(const char *size)
{
	test_job_t *job = draft(++last_id, 1);

	snprintf(job->comment, sizeof(job->comment),
		 "hetero:wf=a,kind=k,size=%s", size);
	tell(job);
	return last_id;
}

TEST(size_orders_a_new_kind_and_then_scales_its_estimate)
{
	_begin_learning(NULL);
	_submit_sized("1G");
	_submit_sized("3G");
	plan();
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 2);
	_complete(1, 100);
	assert_near(note(2).work, 300, 1);

	_begin_learning("hetero_hints=no");
	_complete(_submit_sized("1G"), 100);
	assert_near(note(_submit_sized("3G")).work, 100, 1);
}

/* Behind a short job on the fast node, a long one would wait. */
static void _expect_no_wait(const char *name, const char *hint,
			    ht_reason_t reason)
{
	test_job_t *job;

	begin(NULL, "perf:1 perf:4");
	tell(draft(1, 40));
	start(1, FAST);
	job = hinted(draft(2, 1000), hint);
	job->view.name = name;
	tell(job);
	assert_int_equal(note(2).reason, reason);
	assert_int_equal(note(2).decision,
			 reason ? HT_DECISION_QUEUED : HT_DECISION_WAIT);
}

TEST(nowait_and_pilots_take_the_best_free_node)
{
	_expect_no_wait("job", "", HT_REASON_NONE);
	_expect_no_wait("job", "nowait", HT_REASON_HINT);
	_expect_no_wait("dask-worker", "", HT_REASON_PILOT);
	_expect_no_wait("parsl.htex.block-0.1712.5", "", HT_REASON_PILOT);
}

TEST(a_balanced_job_teaches_the_work_of_all_its_nodes)
{
	test_job_t *job;

	_begin_learning(NULL);
	for (uint32_t id = 1; id <= 2; id++) {
		job = draft(id, 1);
		job->view.comment = "hetero:balanced";
		job->view.request.nodes = 2;
		tell(job);
	}
	job = &world.jobs[1];
	for (uint32_t node = SLOW; node <= FAST; node++)
		job->grants[node] = (ht_grant_t){ node, { { [HT_CPUS] = 1 } } };
	job->view.grant_count = 2;
	become(1, HT_RUNNING);
	world.now += 100;
	become(1, HT_COMPLETED);
	assert_near(job->record.balance, 1, 1e-6);
	assert_near(note(2).work, 250, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(
			a_run_is_one_workflow_across_the_gaps_between_its_jobs),
		ENGINE_TEST(a_kinds_tail_is_its_longest_path),
		ENGINE_TEST(a_sample_that_is_run_again_closes_no_circle),
		ENGINE_TEST(a_samples_first_job_sizes_those_that_grow_with_it),
		ENGINE_TEST(tails_outlast_a_restart),
		ENGINE_TEST(wf_joins_jobs_and_tail_ranks_them),
		ENGINE_TEST(
			size_orders_a_new_kind_and_then_scales_its_estimate),
		ENGINE_TEST(nowait_and_pilots_take_the_best_free_node),
		ENGINE_TEST(a_balanced_job_teaches_the_work_of_all_its_nodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
