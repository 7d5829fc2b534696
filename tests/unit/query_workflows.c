/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From squeue's text to workflows, on two nodes of factors 1 and 4. */
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/query/workflows.h"
#include "src/shetero/simulator/forecast.h"
#include "tests/unit/unit.h"

#define S "<sep>"
#define OR(value, otherwise) ((value) ? (value) : (otherwise))

typedef struct {
	unsigned id, array, uid, done;
	double work;
	const char *task, *name, *state, *reason, *after, *gres, *elapsed;
} row_t;

static void _print_row(FILE *out, const row_t *row)
{
	fprintf(out,
		"%u" S "%u" S "%s" S "N/A" S "N/A" S "%u" S "ann" S "%-*s" S
		"main" S "%s" S "%s" S "%s" S "%s" S "1" S "1" S "0" S "1" S
		"0" S "0" S "OK" S "(null)" S S S "%u" S "(null)" S "cpu=1" S
		"N/A" S "N/A" S "%s" S "N/A" S "%s" S "1-00:00:00" S
		"hetero: [v1 src=hint wf=%u done=%u est=%g]" S "N/A" S "N/A" S
		"0" S "\n",
		row->id, OR(row->array, row->id), OR(row->task, "N/A"),
		row->uid, JOB_NAME_WIDTH, OR(row->name, "job"),
		OR(row->state, "PENDING"), OR(row->reason, "None"),
		OR(row->after, "(null)"), row->elapsed ? "slow" : "",
		1000000 - row->id, OR(row->gres, "N/A"),
		OR(row->elapsed, "0:00"), row->uid + 1, row->done, row->work);
}

static workflows_t _queue(const row_t *rows)
{
	workflows_t queue = { .now = 1000 };
	ht_cluster_t *cluster = &queue.site.cluster;
	ht_error_t error;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (; rows->id; rows++)
		_print_row(out, rows);
	fclose(out);
	assert_int_equal(jobs_parse(&queue.list, text, S, NULL, &error), 0);
	free(text);
	ht_settings_parse(&queue.site.settings, NULL, NULL);
	ht_cluster_add_node(cluster, "slow", "perf:1");
	ht_cluster_add_node(cluster, "fast", "perf:4");
	memset(ht_cluster_add_partition(cluster, "main")->has_node, true, 2);
	ht_cluster_classify(cluster, &queue.site.settings, NULL);
	workflows_build(&queue, NULL, 0);
	for (size_t i = 0; i < queue.workflow_count; i++)
		queue.workflows[i].asked_for = true;
	for (size_t i = 0; i < queue.list.count; i++)
		queue.members[i].class_ends =
			ht_alloc(HT_MAX_CLASSES, sizeof(double));
	forecast_workflows(&queue);
	return queue;
}

#define QUEUE(...) _queue((const row_t[]){ __VA_ARGS__, { 0 } })

TEST(a_name_cannot_forge_a_row_even_with_the_separator)
{
	const char *name = "x" S "\n9" S "9" S "|\033[2J";
	workflows_t queue = QUEUE({ 1, .name = name }, { 2, .name = "b" });

	assert_int_equal(queue.list.count, 2);
	assert_string_equal(queue.list.jobs[0].name, name);
	assert_string_equal(queue.list.jobs[0].partitions, "main");
	assert_near(queue.list.jobs[0].limit, 86400, 0);
	workflows_free(&queue);
}

TEST(cut_output_is_refused)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	_print_row(out, &(row_t){ .id = 1 });
	fclose(out);
	for (size_t length = 1; length < size; length++) {
		char *cut = ht_strndup(text, length);
		job_list_t list = { 0 };
		ht_error_t error;

		assert_int_equal(jobs_parse(&list, cut, S, NULL, &error), -1);
		jobs_free(&list);
		free(cut);
	}
	free(text);
}

TEST(gpus_are_read_in_every_spelling)
{
	workflows_t queue = QUEUE({ 1, .gres = "gres:gpu:a100:2" },
				  { 2, .gres = "gres/nic:9,gres/gpu=3" },
				  { 3, .gres = "gres:gpu" },
				  { 4, .gres = "gres:gpumem:4" });
	const queued_job_t *jobs = queue.list.jobs;

	assert_string_equal(jobs[0].request.gpu, "gpu:a100");
	assert_int_equal(jobs[0].request.gpus, 2);
	assert_string_equal(jobs[1].request.gpu, "gpu");
	assert_int_equal(jobs[1].request.gpus, 3);
	assert_int_equal(jobs[2].request.gpus, 1);
	assert_string_equal(jobs[3].request.gpu, "");
	workflows_free(&queue);
}

TEST(the_critical_path_takes_the_longer_branch)
{
	workflows_t queue = QUEUE(
		{ 1, .work = 100, .state = "RUNNING", .elapsed = "0:30" },
		{ 2, .work = 4, .after = "afterok:1(unfulfilled)" },
		{ 3, .work = 400, .after = "afterok:1(unfulfilled)" },
		{ 4, .work = 40,
		  .after = "afterok:2(unfulfilled),afterany:3(unfulfilled)" },
		{ 5, .work = 9999, .after = "afternotok:3(unfulfilled)" });
	const queued_workflow_t *workflow = &queue.workflows[0];

	assert_int_equal(workflow->path_length, 3);
	assert_int_equal(workflow->path[1]->job->id, 3);
	assert_near(workflow->left, 70 + 100 + 10, 1e-9);
	assert_int_equal(workflow->blocked, 4);
	workflows_free(&queue);
}

TEST(a_wide_stage_takes_turns_on_the_nodes)
{
	const char *first = "afterok:1(unfulfilled)";
	workflows_t queue =
		QUEUE({ 1, .work = 400 },
		      { 2, 2, .task = "0", .work = 100, .after = first },
		      { 2, 2, .task = "1", .work = 100, .after = first },
		      { 2, 2, .task = "2", .work = 100, .after = first },
		      { 3, .work = 400, .after = "afterok:2_*(unfulfilled)" });

	assert_string_equal(job_label(&queue.list.jobs[1]).text, "2_[0-2]");
	assert_near(queue.workflows[0].path_time, 225, 1e-9);
	assert_near(queue.workflows[0].work_time, 220, 1e-9);
	assert_near(queue.workflows[0].left, 100 + 100 + 100, 1e-9);
	workflows_free(&queue);
}

TEST(death_passes_down_except_through_any_of)
{
	workflows_t queue = QUEUE(
		{ 1, .work = 40 },
		{ 2, .work = 999, .after = "afterok:9(failed)" },
		{ 3, .work = 999, .after = "afterok:2(unfulfilled)" },
		{ 4, .work = 40,
		  .after = "afterok:3(unfulfilled)?afterok:1(unfulfilled)" });

	assert_int_equal(queue.workflows[0].dead, 2);
	assert_near(queue.workflows[0].left, 20, 1e-9);
	workflows_free(&queue);
}

TEST(singletons_chain_and_delays_count_from_the_start)
{
	workflows_t queue =
		QUEUE({ 1, .work = 40 },
		      { 2, .work = 40, .after = "singleton(unfulfilled)" },
		      { 3, .work = 4, .after = "after:2+1(unfulfilled)" });

	assert_near(queue.workflows[0].left, 10 + 60 + 1, 1e-9);
	workflows_free(&queue);
}

TEST(cycles_and_holds_have_no_end_and_spoil_no_other)
{
	workflows_t queue = QUEUE(
		{ 1, .work = 40 },
		{ 2, .uid = 7, .work = 1,
		  .after = "afterok:1(unfulfilled),afterok:3(unfulfilled)" },
		{ 3, .uid = 7, .work = 1, .after = "afterok:2(unfulfilled)" },
		{ 4, .uid = 8, .work = 1, .reason = "JobHeldUser" });

	assert_int_equal(queue.workflow_count, 3);
	assert_near(queue.workflows[0].left, 10, 1e-9);
	assert_true(isnan(queue.workflows[1].left));
	assert_true(isnan(queue.workflows[2].left));
	workflows_free(&queue);
}

TEST(purged_jobs_still_count_as_done)
{
	workflows_t queue = QUEUE({ 20, .done = 9, .state = "COMPLETED" },
				  { 21, .done = 12, .state = "FAILED" },
				  { 22, .done = 12, .work = 1 });

	assert_int_equal(queue.workflows[0].done, 13);
	assert_int_equal(queue.workflows[0].id, 1);
	workflows_free(&queue);
}

TEST(ids_are_read_strictly)
{
	static const char *const bad[] = { "",	 "0",	"x",	      "1_",
					   "1+", "1.0", "4294967296", "1_2_3" };
	job_ref_t ref;

	for (size_t i = 0; i < HT_COUNT(bad); i++)
		assert_false(job_ref_parse(bad[i], &ref));
	assert_true(job_ref_parse("12+1", &ref));
	assert_true((ref.id == 12) && (ref.kind == '+') && (ref.index == 1));
	assert_true(job_ref_parse("12_[3-9%2]", &ref) && !ref.kind);
}

TEST(the_jobs_ahead_in_the_queue_are_counted)
{
	row_t rows[22] = { 0 };
	workflows_t queue;

	for (unsigned i = 0; i < 21; i++)
		rows[i] = (row_t){ i + 1, .uid = i, .work = 400 };
	queue = _queue(rows);
	/* Every 400 s the fast node ends four, and the slow one one. */
	assert_near(queue.workflows[20].left, 1700, 1e-9);
	assert_near(queue.members[20].class_ends[0], queue.now + 1700, 1e-9);
	assert_near(queue.members[20].class_ends[1], queue.now + 2000, 1e-9);
	workflows_free(&queue);
}

TEST(a_suspended_job_leaves_its_workflow_without_an_end)
{
	workflows_t queue = QUEUE(
		{ 1, .work = 20, .state = "SUSPENDED", .elapsed = "0:02" },
		{ 2, .work = 2, .after = "afterok:1(unfulfilled)" },
		{ 3, .uid = 7, .work = 40 });

	assert_true(isnan(queue.workflows[0].left));
	assert_near(queue.workflows[1].left, 10, 1e-9);
	workflows_free(&queue);
}

TEST(the_child_of_one_array_task_follows_that_task_alone)
{
	workflows_t queue =
		QUEUE({ 1, 1, .task = "4", .work = 40 },
		      { 1, 1, .task = "5", .work = 40 },
		      { 1, 1, .task = "6", .work = 40 },
		      { 1, 1, .task = "7", .work = 40 },
		      { 2, .work = 900, .after = "afterok:1_5(unfulfilled)" });

	assert_int_equal(queue.workflows[0].path_length, 2);
	assert_string_equal(job_label(queue.workflows[0].path[0]->job).text,
			    "1_5");
	assert_string_equal(job_label(queue.members[2].job).text, "1_[6-7]");
	assert_false(queue.members[2].critical);
	assert_int_equal(queue.workflows[0].ready, 4);
	workflows_free(&queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_name_cannot_forge_a_row_even_with_the_separator),
		cmocka_unit_test(cut_output_is_refused),
		cmocka_unit_test(gpus_are_read_in_every_spelling),
		cmocka_unit_test(the_critical_path_takes_the_longer_branch),
		cmocka_unit_test(a_wide_stage_takes_turns_on_the_nodes),
		cmocka_unit_test(death_passes_down_except_through_any_of),
		cmocka_unit_test(
			singletons_chain_and_delays_count_from_the_start),
		cmocka_unit_test(
			cycles_and_holds_have_no_end_and_spoil_no_other),
		cmocka_unit_test(purged_jobs_still_count_as_done),
		cmocka_unit_test(ids_are_read_strictly),
		cmocka_unit_test(the_jobs_ahead_in_the_queue_are_counted),
		cmocka_unit_test(
			a_suspended_job_leaves_its_workflow_without_an_end),
		cmocka_unit_test(
			the_child_of_one_array_task_follows_that_task_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
