/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is reported of jobs and workflows that end. */
#include "tests/unit/engine_fixture.h"

#define NODES 4
#define TASKS 30

static void _assert_bound_holds(void)
{
	assert_int_equal(world.workflows_ended, 1);
	assert_true(world.workflow.lower_bound > 0);
	assert_true(world.workflow.lower_bound <=
		    1.00001 * (world.workflow.end - world.workflow.start));
}

TEST(a_job_record_parts_blocked_queued_suspended_and_running_time)
{
	const ht_job_record_t *record = &world.jobs[2].record;

	begin(NULL, "perf:2,watts:100");
	tell(draft(1, 20));
	tell(after_ok(draft(2, 60), 1));
	start(1, 0);
	world.now += 10;
	become(1, HT_COMPLETED);
	world.now += 5;
	start(2, 0);
	world.now += 20;
	become(2, HT_SUSPENDED);
	assert_false(ht_engine_node_is_full(world.engine, 0));
	world.now += 100;
	become(2, HT_RUNNING);
	assert_true(ht_engine_node_is_full(world.engine, 0));
	world.now += 12;
	become(2, HT_COMPLETED);
	assert_near(record->blocked, 10, 0);
	assert_near(record->start - record->eligible, 5, 0);
	assert_near(record->run_time, 32, 0);
	assert_near(record->predicted, 30, 0);
	assert_near(record->joules, 3200, 1e-6);
	assert_int_equal(record->parent_count, 1);
	assert_int_equal(record->workflow, world.workflow.id);
}

TEST(failed_and_forgotten_jobs_count_in_their_workflow)
{
	begin(NULL, "perf:1");
	tell(draft(1, 10));
	tell(after_ok(draft(2, 10), 1));
	start(1, 0);
	world.now += 7;
	become(1, HT_FAILED);
	world.now += 1000;
	assert_int_equal(world.workflows_ended, 0);
	ht_engine_forget(world.engine, 2, world.now);
	assert_int_equal(world.workflow.jobs, 2);
	assert_int_equal(world.workflow.failed, 2);
	assert_near(world.workflow.end, EPOCH + 7, 0);
	assert_true(isnan(world.jobs[2].record.start));
}

TEST(a_workflow_stays_whole_across_a_restart)
{
	begin(NULL, "perf:1");
	draft(9, 10)->view.progress =
		(ht_workflow_progress_t){ 3, 5, EPOCH - 50, 0 };
	start(9, 0);
	world.now += 10;
	become(9, HT_COMPLETED);
	assert_int_equal(world.workflow.id, 3);
	assert_int_equal(world.workflow.jobs, 6);
	assert_near(world.workflow.end - world.workflow.start, 60, 0);
}

TEST(a_lone_job_or_array_is_no_workflow)
{
	begin(NULL, "perf:1");
	for (uint32_t id = 1; id <= 2; id++) {
		draft(id, 10)->view.facts.array_id = (id == 2) ? id : 0;
		start(id, 0);
		become(id, HT_COMPLETED);
		assert_int_equal(world.jobs[id].record.id, id);
	}
	assert_int_equal(world.workflows_ended, 0);
}

TEST(the_bound_holds_when_slurm_spreads_a_jobs_tasks)
{
	test_job_t *job;

	begin(NULL, "perf:1 perf:1 perf:1 perf:1");
	job = draft(1, 100);
	job->view.progress.workflow = 1;
	job->view.request.tasks = NODES;
	for (uint32_t i = 0; i < NODES; i++)
		job->grants[job->view.grant_count++] =
			(ht_grant_t){ i, { { [HT_CPUS] = 1 } } };
	become(1, HT_RUNNING);
	world.now += 100;
	become(1, HT_COMPLETED);
	_assert_bound_holds();
}

/* Starts the first job of the queue that takes the node; gives it, or 0. */
static uint32_t _fill(uint32_t node)
{
	int class = world.cluster.nodes[node].class_index;
	uint32_t id;

	plan();
	for (size_t i = 0; (id = ht_engine_queue_at(world.engine, i)); i++) {
		if ((advice(id)->accept & HT_CLASS_BIT(class)) ||
		    (advice(id)->await_node == (int32_t) node)) {
			start(id, node);
			break;
		}
	}
	return id;
}

/* Follows the advice, fastest node first, until nothing runs. */
static void _run_all(const double *work)
{
	uint32_t running[NODES] = { 0 };
	double ends[NODES] = { 0 };

	for (;;) {
		int next = -1;

		for (int n = 0; n < NODES; n++) {
			if (!running[n] && (running[n] = _fill(n)))
				ends[n] = world.now +
					  (work[running[n]] /
					   world.cluster.nodes[n].traits.perf);
			if (running[n] &&
			    ((next < 0) || (ends[n] < ends[next])))
				next = n;
		}
		if (next < 0)
			return;
		world.now = ends[next];
		become(running[next], HT_COMPLETED);
		running[next] = 0;
	}
}

TEST(random_workflows_end_whole_and_no_sooner_than_their_bound)
{
	for (uint64_t seed = 1; seed <= 40; seed++) {
		ht_random_t random = { seed };
		double work[TASKS + 1], path[TASKS + 1] = { 0 }, bound = 0,
						     total = 0;

		begin(NULL, "perf:4 perf:2 perf:1 perf:1");
		for (uint32_t id = 1; id <= TASKS; id++) {
			/* The hints have nothing to do with the truth. */
			test_job_t *job =
				draft(id, ht_random_between(&random, 1, 99));

			total += work[id] = ht_random_between(&random, 1, 99);
			for (uint64_t n = 0; (id > 1) && (n <= seed % 4); n++) {
				uint32_t parent =
					1 + ht_random_below(&random, id - 1);

				after_ok(job, parent);
				path[id] = fmax(path[id], path[parent]);
			}
			path[id] += work[id] / 4;
			bound = fmax(bound, path[id]);
			tell(job);
		}
		_run_all(work);
		_assert_bound_holds();
		assert_int_equal(world.workflow.jobs, TASKS);
		assert_int_equal(world.workflow.failed, 0);
		assert_near(world.workflow.start, EPOCH, 0);
		assert_near(world.workflow.end, world.now, 0);
		assert_near(world.workflow.lower_bound, fmax(bound, total / 8),
			    1e-3);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(
			a_job_record_parts_blocked_queued_suspended_and_running_time),
		ENGINE_TEST(failed_and_forgotten_jobs_count_in_their_workflow),
		ENGINE_TEST(a_workflow_stays_whole_across_a_restart),
		ENGINE_TEST(a_lone_job_or_array_is_no_workflow),
		ENGINE_TEST(the_bound_holds_when_slurm_spreads_a_jobs_tasks),
		ENGINE_TEST(
			random_workflows_end_whole_and_no_sooner_than_their_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
