/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readers of "shetero run", and its planner on a simulated clock. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/shetero/runner/planner.h"
#include "src/shetero/runner/protocol.h"
#include "src/shetero/runner/runlog.h"

#define MAX_RUNNING 64

static ht_error_t error;

static int _parse(task_list_t *list, const char *text)
{
	FILE *file = fmemopen((char *) text, strlen(text), "r");
	shape_t usual = shape_default();
	int rc = tasks_read(list, file, "list", &usual, &error);

	fclose(file);
	return rc;
}

TEST(needs_come_from_the_comment)
{
	task_list_t list = { 0 };

	assert_int_equal(_parse(&list,
				"\xef\xbb\xbf# a note\r\n\r\n"
				"a 1 # hetero:size=30, CPUS=4\r\n"
				"echo 'b # hetero:size=1'\n"
				"c #HETERO: est=10 gpus=a100:2 # it's big\n"
				"# off # hetero:size=9\n"
				"d # hetero:nodes=2,ntasks-per-node=3,cpus=2"),
			 0);
	assert_int_equal(list.count, 4);
	assert_string_equal(list.tasks[0].command, "a 1");
	assert_int_equal(list.tasks[0].line, 3);
	assert_int_equal(list.shapes[0].request.cpus_per_task, 4);
	assert_string_equal(list.tasks[1].command, "echo 'b # hetero:size=1'");
	assert_near(list.tasks[1].size, 20, 0);
	assert_string_equal(list.shapes[2].request.gpu, "gpu:a100");
	assert_true(list.shapes[3].step && !list.shapes[2].step);
	assert_int_equal(shape_node_cpus(&list.shapes[3]), 6);
	tasks_free(&list);
}

TEST(a_log_follows_commands_not_lines)
{
	task_list_t before = { 0 }, after = { 0 };
	char *log;
	FILE *file;

	_parse(&before, "a\nsame\nsame\nb\n");
	_parse(&after, "new\nb\nsame # hetero:size=2\nsame\na\n");
	log = ht_format(
		"{\"key\":\"%jx\",\"outcome\":\"done\"}\n"
		"{\"format\":\"shetero-run\",\"version\":1}\n"
		"{\"key\":\"%jx\",\"outcome\":\"done\"}\n"
		"{\"key\":\"%jx\",\"outcome\":\"failed\"}\n"
		"{\"format\":\"shetero-run\",\"version\":1,\"resumed\":true}\n"
		"{\"key\":\"%jx\",\"outcome\":\"done\"}\n{\"key\":\"1",
		(uintmax_t) before.tasks[0].key,
		(uintmax_t) before.tasks[1].key,
		(uintmax_t) before.tasks[2].key,
		(uintmax_t) before.tasks[3].key);
	file = fmemopen(log, strlen(log), "r");
	assert_int_equal(runlog_replay(file, "log", &after, &error), 0);
	for (size_t i = 0; i < after.count; i++)
		assert_int_equal(after.tasks[i].state == TASK_SKIPPED,
				 (i == 1) || (i == 2));
	fclose(file);
	free(log);
	tasks_free(&before);
	tasks_free(&after);
}

TEST(every_byte_survives_the_protocol)
{
	char bytes[256], text[(3 * 256) + 1];

	for (int i = 0; i < 256; i++)
		bytes[i] = (char) i;
	protocol_escape(bytes, sizeof(bytes), text);
	assert_null(strpbrk(text, "\r\n"));
	assert_int_equal(protocol_unescape(text), sizeof(bytes));
	assert_memory_equal(text, bytes, sizeof(bytes));
}

static allocation_t _allocation(const char *shown)
{
	static const char *const features[] = { "perf:1", "perf:1", "perf:2",
						"perf:4" };
	allocation_t allocation = { 0 };
	site_t *site = &allocation.site;
	char *text = ht_strdup(shown);

	ht_settings_parse(&site->settings, "hetero_gres=gpu:a100:4", NULL);
	for (int i = 0; i < 4; i++)
		ht_cluster_add_node(&site->cluster,
				    (char[]){ 'n', (char) ('1' + i), '\0' },
				    features[i]);
	ht_cluster_classify(&site->cluster, &site->settings, NULL);
	assert_int_equal(allocation_parse(&allocation, text, "7", &error), 0);
	free(text);
	return allocation;
}

#define ONE_CPU_EACH "JobId=7\n Nodes=n[1-4] CPU_IDs=0 Mem=0 GRES=\n"
#define TWO_COMPONENTS \
	"JobId=70 ArrayJobId=7\n Nodes=n1 CPU_IDs=9 Mem=0 GRES=\n" \
	"JobId=7 HetJobId=7\n Nodes=n[1-2] CPU_IDs=0-2,8 Mem=0 GRES=\n" \
	"JobId=8 HetJobId=7\n Nodes=n[3-4] CPU_IDs=0-5 Mem=0 " \
	"GRES=mps:100(IDX:0),gpu:a100:2(IDX:1,3),gpu:v100:1(IDX:2)\n" \
	" TresPerNode=gres:gpu:3\n"

TEST(an_allocation_has_its_components_cpus_and_gpus)
{
	allocation_t allocation = _allocation(TWO_COMPONENTS);
	const allocated_node_t *last = &allocation.nodes[3];

	assert_int_equal(allocation.node_count, 4);
	assert_int_equal(allocation.component_count, 2);
	assert_int_equal(allocation.nodes[0].cpus, 4);
	assert_int_equal(last->component, 1);
	assert_near(last->factor, 4, 0);
	assert_int_equal(last->gpu_count, 3);
	assert_string_equal(last->gpus[1].type, "gpu:v100");
	assert_near(last->gpus[2].factor, 4, 0);
	allocation_free(&allocation);
}

typedef struct {
	run_nodes_t nodes;
	const double *truth; /* each node's real speed over its factor */
	const double *work; /* each task's real size */
	attempt_t *running[MAX_RUNNING];
	double ends[MAX_RUNNING];
	size_t count;
	double now;
} world_t;

static bool _start_some(world_t *world)
{
	run_nodes_t *nodes = &world->nodes;
	size_t before = world->count;

	for (size_t i = 0; i < nodes->count; i++) {
		attempt_t *attempt = run_nodes_start_next(
			nodes, &nodes->items[i], world->now);

		if (!attempt)
			continue;
		assert_true(world->count < MAX_RUNNING);
		world->running[world->count] = attempt;
		world->ends[world->count++] =
			world->now + (world->work[attempt->task->line - 1] /
				      run_nodes_attempt_factor(nodes, attempt) /
				      world->truth[attempt->nodes[0]]);
		for (uint32_t n = 0; n < attempt->shape->request.nodes; n++)
			assert_int_equal(nodes->items[attempt->nodes[n]]
						 .allocated->component,
					 nodes->items[i].allocated->component);
	}
	return world->count > before;
}

static void _end_next(world_t *world)
{
	size_t first = 0;
	attempt_t *attempt;

	assert_true(world->count > 0);
	for (size_t i = 1; i < world->count; i++)
		if (world->ends[i] < world->ends[first])
			first = i;
	attempt = world->running[first];
	world->now = world->ends[first];
	world->running[first] = world->running[--world->count];
	world->ends[first] = world->ends[world->count];
	attempt->task->state = TASK_DONE;
	run_nodes_record(&world->nodes, attempt, world->now - attempt->started,
			 true);
	run_nodes_release(&world->nodes, attempt);
}

/* Gives the makespan. Each task must start once, and none may be left. */
static double _simulate(const char *shown, const char *text, const double *work,
			const double *truth)
{
	allocation_t allocation = _allocation(shown);
	world_t world = { .truth = truth, .work = work };
	task_list_t list = { 0 };
	planner_t planner;

	assert_int_equal(_parse(&list, text), 0);
	run_nodes_init(&world.nodes, &allocation, &list);
	for (size_t i = 0; i < world.nodes.count; i++)
		world.nodes.items[i].state = NODE_READY;
	planner_init(&planner, &world.nodes, HT_BALANCE_PERFORMANCE);
	for (size_t i = 0; i < list.count; i++) {
		planner_plan(&planner, world.now);
		while (_start_some(&world))
			continue;
		_end_next(&world);
	}
	for (size_t i = 0; i < list.count; i++)
		assert_int_equal(list.tasks[i].state, TASK_DONE);
	planner_free(&planner);
	run_nodes_free(&world.nodes);
	tasks_free(&list);
	allocation_free(&allocation);
	return world.now;
}

static const double as_configured[] = { 1, 1, 1, 1 };

static double _efficiency(double size_unit, const double *truth)
{
	double work[200], total = 0, makespan;
	protocol_buffer_t text = { 0 };
	ht_random_t random = { 1 };

	for (size_t i = 0; i < HT_COUNT(work); i++) {
		char line[64];

		total += work[i] = ht_random_between(&random, 5, 100);
		snprintf(line, sizeof(line), "x # hetero:size=%g\n",
			 work[i] * size_unit);
		protocol_append(&text, size_unit ? line : "x\n");
	}
	makespan = _simulate(ONE_CPU_EACH, text.bytes, work, truth);
	free(text.bytes);
	return total / (truth[0] + truth[1] + (2 * truth[2]) + (4 * truth[3])) /
	       makespan;
}

TEST(nodes_end_together_whatever_the_unit_of_size)
{
	assert_true(_efficiency(1, as_configured) > 0.995);
	assert_true(_efficiency(1e6, as_configured) > 0.995);
	assert_true(_efficiency(1e-6, as_configured) > 0.995);
	assert_true(_efficiency(0, as_configured) > 0.96);
}

TEST(wrong_factors_are_corrected)
{
	assert_true(_efficiency(1, (double[]){ 4, 1, 1, 0.1 }) > 0.98);
}

TEST(a_task_waits_for_a_fast_node_if_that_ends_it_sooner)
{
	assert_near(_simulate(ONE_CPU_EACH, "x\nx\nx\n", (double[]){ 4, 4, 4 },
			      as_configured),
		    2, 1e-9);
}

TEST(a_wide_step_gets_the_nodes_that_end_it_first)
{
	assert_near(_simulate(ONE_CPU_EACH,
			      "x # hetero:nodes=2,size=8\n"
			      "x # hetero:nodes=2,size=3\n",
			      (double[]){ 8, 3 }, as_configured),
		    4, 1e-9);
}

#define TWO_GPU_TYPES(cpus) \
	"JobId=7\n Nodes=n1 CPU_IDs=" cpus " Mem=0 " \
	"GRES=gpu:v100:1(IDX:0),gpu:a100:3(IDX:1-3)\n " \
	"TresPerNode=gres:gpu:4\n"

TEST(each_gpu_of_a_node_has_its_own_factor)
{
	static const char uneven[] = "x # hetero:gpus=1,size=2\n"
				     "x # hetero:gpus=1,size=8\n"
				     "x # hetero:gpus=1,size=8\n"
				     "x # hetero:gpus=1,size=8\n";
	static const double work[] = { 2, 8, 8, 8 };

	assert_near(
		_simulate(TWO_GPU_TYPES("0-3"), uneven, work, as_configured), 2,
		1e-9);
	/* With CPUs for only one task at a time, the slow GPU stays idle. */
	assert_near(_simulate(TWO_GPU_TYPES("0"), uneven, work, as_configured),
		    6.5, 1e-9);
	assert_near(_simulate(TWO_GPU_TYPES("0-3"), "x # hetero:gpus=2\n",
			      &work[1], as_configured),
		    2, 1e-9);
}

TEST(any_mix_of_needs_runs_to_the_end)
{
	static const char *const needs[] = {
		"cpus=1",	  "cpus=3",	 "cpus=6",
		"gpus=1",	  "gpus=a100:2", "gpus=v100:1,cpus=2",
		"step",		  "step,gpus=2", "nodes=2,ntasks-per-node=2",
		"nodes=2,gpus=1",
	};

	for (int seed = 0; seed < 30; seed++) {
		protocol_buffer_t text = { 0 };
		ht_random_t random = { seed };
		double work[80], serial = 0;

		for (size_t i = 0; i < HT_COUNT(work); i++) {
			serial += work[i] = ht_random_between(&random, 1, 10);
			protocol_append(&text, "x # hetero:");
			protocol_append(
				&text, needs[ht_random_below(&random,
							     HT_COUNT(needs))]);
			protocol_append(&text, "\n");
		}
		assert_true(_simulate(TWO_COMPONENTS, text.bytes, work,
				      as_configured) < serial / 3);
		free(text.bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(needs_come_from_the_comment),
		cmocka_unit_test(a_log_follows_commands_not_lines),
		cmocka_unit_test(every_byte_survives_the_protocol),
		cmocka_unit_test(
			an_allocation_has_its_components_cpus_and_gpus),
		cmocka_unit_test(nodes_end_together_whatever_the_unit_of_size),
		cmocka_unit_test(wrong_factors_are_corrected),
		cmocka_unit_test(
			a_task_waits_for_a_fast_node_if_that_ends_it_sooner),
		cmocka_unit_test(a_wide_step_gets_the_nodes_that_end_it_first),
		cmocka_unit_test(each_gpu_of_a_node_has_its_own_factor),
		cmocka_unit_test(any_mix_of_needs_runs_to_the_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
