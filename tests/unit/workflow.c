/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/inputs.h"

#include <zlib.h>

#include "src/common/base/duration.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/samples.h"
#include "src/shetero/formats/workflow/workflow.h"

static workflow_t flow;
static ht_error_t error;
static complaints_t warnings;

static int _parse_bytes(const void *data, size_t size)
{
	workflow_free(&flow);
	warnings.count = 0;
	return workflow_parse(&flow, "f", data, size, COLLECT(&warnings),
			      &error);
}

static const workflow_task_t *_read(const char *text)
{
	if (_parse_bytes(text, strlen(text)))
		fail_msg("%s", error.text);
	return flow.tasks;
}

static void _refused(const char *text, const char *message)
{
	if (!_parse_bytes(text, strlen(text)))
		fail_msg("accepted: %s", text);
	assert_contains(error.text, message);
}

TEST(every_key_of_a_task)
{
	const workflow_task_t *task = _read(
		"version: 1\n"
		"defaults: {time: 90s, options: -A lab, env: {A: 1}}\n"
		"tasks:\n"
		"- id: b\n"
		"  Name: align\n"
		"  command: [echo, it's]\n"
		"  parents: [a, a, {task: c, bytes: 2K, stage-in: fetch}]\n"
		"  estimate: 1h30m\n"
		"  scale: 2\n"
		"  memory: 1.5G\n"
		"  devices: [x, y]\n"
		"  options: [-c4, '--gres=tmp:1,gpu:a100:2', -p long, --dep, "
		"singleton]\n"
		"  env: {B: two words}\n"
		"- {id: a, output: 1M}\n"
		"- {id: c, output: 1M}\n");

	assert_string_equal(task->name, "align");
	assert_int_equal(task->line, 4);
	assert_string_equal(task->command, "echo 'it'\\''s'");
	assert_near(task->estimate, 10800, 0);
	assert_int_equal(task->spec.request.cpus_per_task, 4);
	assert_int_equal(task->spec.request.gpus, 2);
	assert_string_equal(task->spec.request.gpu, "gpu:a100");
	assert_int_equal(task->spec.request.memory_mb, 1536);
	assert_int_equal(task->spec.minutes, 2);
	assert_string_equal(task->spec.partition, "long");
	assert_int_equal(task->devices.count, 2);
	assert_int_equal(task->options.count, 3);
	assert_string_equal(task->options.items[0], "--account=lab");
	assert_string_equal(task->options.items[1], "--gres=tmp:1");
	assert_string_equal(task->options.items[2], "--dependency=singleton");
	assert_string_equal(task->environment.items[1], "B=two words");
	assert_int_equal(task->parent_count, 2);
	assert_near(task->parents[0].bytes, 1 << 20, 0);
	assert_near(task->parents[1].bytes, 2048, 0);
	assert_string_equal(flow.stage_ins[task->parents[1].label], "fetch");
	assert_int_equal(flow.graph.order[2], 0);
	assert_string_equal(task[1].name, "a");
	assert_int_equal(task[1].options.count, 1);
}

TEST(durations)
{
	static const struct {
		const char *text;
		double seconds;
	} good[] = { { "2", 120 },	  { "1:30", 90 },
		     { "1:00:05", 3605 }, { "1-2", 93600 },
		     { "1-0:1", 86460 },  { "1.5 h", 5400 },
		     { "2 min 5s", 125 }, { "250ms", 0.25 } };
	static const char *const bad[] = {
		"", "h", "1:", "1,5", "1:2:3:4", "5 weeks", "nan", "1-2-3"
	};
	double seconds;

	for (size_t i = 0; i < HT_COUNT(good); i++) {
		assert_true(ht_parse_duration(good[i].text, 60, &seconds));
		assert_near(seconds, good[i].seconds, 1e-9);
	}
	for (size_t i = 0; i < HT_COUNT(bad); i++)
		assert_false(ht_parse_duration(bad[i], 60, &seconds));
}

TEST(json_anchors_and_encodings)
{
	static const char utf16[] = "\xff\xfe"
				    "t\0a\0s\0k\0s\0:\0 \0{\0z\0}\0";
	const workflow_task_t *tasks;

	tasks = _read(
		"\xef\xbb\xbf{\r\n\t\"tasks\":[{\"id\":7,\r\n"
		"\t\"command\":\"\\ud83d\\ude00\\/\",\"parents\":null}]}");
	assert_string_equal(tasks->id, "7");
	assert_string_equal(tasks->command, "\xf0\x9f\x98\x80/");
	tasks = _read(".big: &big {cpus: 8, time: 5}\n"
		      "tasks: {a: {time: 9, <<: *big}, b: make}");
	assert_int_equal(tasks[0].spec.request.cpus_per_task, 8);
	assert_int_equal(tasks[0].spec.minutes, 9);
	assert_string_equal(tasks[1].command, "make");
	assert_int_equal(_parse_bytes(utf16, sizeof(utf16) - 1), 0);
	assert_string_equal(flow.tasks->id, "z");
}

TEST(gzip_is_known_by_content)
{
	char text[] = "tasks: {packed: true}";
	unsigned char packed[128];
	z_stream stream = { .next_in = (Bytef *) text,
			    .avail_in = strlen(text),
			    .next_out = packed,
			    .avail_out = sizeof(packed) };

	deflateInit2(&stream, 9, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	deflateEnd(&stream);
	assert_int_equal(_parse_bytes(packed, stream.total_out), 0);
	assert_string_equal(flow.tasks->id, "packed");
	assert_int_equal(_parse_bytes(packed, stream.total_out - 3), -1);
	assert_contains(error.text, "cut short");
}

TEST(variants_inherit_from_their_task)
{
	const workflow_task_t *task = _read(
		"variants:\n"
		"  fft:\n"
		"    gpu: {command: g, gpus: a100, estimate: 10}\n"
		"    cpu: {cpus: 8, estimate: 50}\n"
		"tasks: {a: {variants: fft, command: c, scale: 3, time: 7}}");

	assert_string_equal(task->name, "fft");
	assert_int_equal(task->variant_count, 2);
	assert_string_equal(task->command, "g");
	assert_int_equal(task->spec.request.gpus, 1);
	assert_string_equal(task->variants[1].command, "c");
	assert_near(task->variants[1].estimate, 150, 0);
	assert_int_equal(task->variants[1].spec.minutes, 7);
	assert_int_equal(task->variants[1].spec.request.gpus, 0);
}

TEST(dax_edges_carry_the_files_that_their_ends_share)
{
	const workflow_task_t *tasks = _read(
		"<d:adag xmlns:d='x' name='w'>\n"
		"<child ref='B'><parent ref='A'/><parent ref='A'/></child>\n"
		"<job id='A' name='make' runtime='-2'>\n"
		" <uses file='x' link='output' size='5000000000'/>\n"
		" <uses file='y' link='output' size='7'/>\n"
		" <uses file='z' link='output' size='-1'/></job>\n"
		"<job id='B' name='use'><argument>-i <file name='x'/> "
		"$y</argument>\n"
		" <profile namespace='pegasus' key='runtime'> 2.5 </profile>\n"
		" <uses name='x' link='input' size='1'/></job></d:adag>");

	assert_near(tasks[0].estimate, WORKFLOW_LEAST_ESTIMATE, 0);
	assert_near(tasks[0].output, 5000000007, 0);
	assert_null(tasks[0].command);
	assert_string_equal(tasks[1].command, "use -i x '$y'");
	assert_near(tasks[1].estimate, 2.5, 0);
	assert_int_equal(tasks[1].parent_count, 1);
	assert_near(tasks[1].parents[0].bytes, 5e9, 0);
	assert_int_equal(warnings.count, 1);
	assert_contains(warnings.last.text, "0.001 s (1, from line 3)");
	assert_contains(warnings.last.text, "no data (1, from line 6)");
}

TEST(mistakes_name_their_line)
{
	static const char *const cases[][2] = {
		{ "", "no tasks" },
		{ "just text", "f:1: not a workflow" },
		{ "tasks:\n\ta: x", "f:2: bad YAML: indent with spaces" },
		{ "version: 3\nnew: 1",
		  "f:1: this shetero reads up to version 2" },
		{ "tasks:\n a: x\n a: y",
		  "f:3: duplicate id \"a\", first used on line 2" },
		{ "tasks:\n a:\n  parents:\n  - b",
		  "f:4: unknown parent \"b\" of \"a\"" },
		{ "tasks:\n z: {parents: a}\n a: {parents: c}\n b: {parents: "
		  "a}\n c: {parents: b}",
		  "f:3: a cycle of 3 tasks: a -> b -> c -> a" },
		{ "tasks: {a: {parents: a}}", "1 task: a -> a" },
		{ "tasks:\n a: {parent: b}", "f:2: unknown key \"parent\"" },
		{ "tasks:\n a: {cpus: 1, CPUs: 2}",
		  "f:2: CPUs is given twice" },
		{ "tasks:\n a: {cpus: 1.5}", "f:2: cpus \"1.5\"" },
		{ "tasks:\n a: {estimate: '1,5'}", "f:2: estimate" },
		{ "tasks:\n a: {options: --wait}", "cannot take --wait" },
		{ "tasks:\n a: {options: -o}", "-o needs a value" },
		{ "tasks:\n a: {env: {'A;B': 1}}", "not a variable's name" },
		{ "tasks:\n a: {stage_in: x}", "needs a parent" },
		{ "tasks:\n- command: x", "f:2: this task has no id" },
		{ "tasks:\n- id: \"a\\nb\"", "printable" },
		{ "tasks:\n a: [", "bad YAML" },
		{ "tasks: {a: x}\n---\ntasks: {b: x}",
		  "f:3: a file may hold only one" },
		{ "tasks: {a: {variants: lost}}", "no variants named" },
		{ "tasks: {a: {variants: {x: {cpus: 2}}}}",
		  "needs an estimate" },
		{ "tasks: {a: {estimate: 1, variants: {x: {}, y: {}}}}",
		  "cannot be told apart" },
		{ "tasks: {a: {estimate: 1, variants: {x: {time: 1}, y: {cpus: "
		  "2}}}}",
		  "all or none" },
		{ "tasks: {a: {estimate: 1, variants: {x+y: {}}}}",
		  "needs a name" },
		{ "<html/>", "not a DAX file" },
		{ "<adag>\n<job id='a' runtime='soon'/></adag>",
		  "f:2: runtime" },
		{ "<adag>\n<job id='a'>", "f:2: bad XML" },
		{ "<!DOCTYPE adag [<!ENTITY e 'x'>]><adag name='&e;'/>",
		  "entities are never" },
		{ "<!DOCTYPE adag SYSTEM 'local.dtd'><adag/>",
		  "entities are never" },
		{ "{\"schemaVersion\": \"2.0\"}", "not one of 1.0 to 1.5" },
	};

	for (size_t i = 0; i < HT_COUNT(cases); i++)
		_refused(cases[i][0], cases[i][1]);
}

TEST(mistakes_in_a_sheet_name_their_line)
{
	static const char *const cases[][2] = {
		{ "a,b\n\n", "s: it has no rows" },
		{ "My samples\na\n1",
		  "s:1: the header's \"My samples\" is not" },
		{ "\na,BASH_ENV\n1,2",
		  "s:2: the variable BASH_ENV is not free" },
		{ "a;a\n1;2", "s:1: two columns are named a" },
		{ "a,b\n1,\"\n\"\n2", "s:4: the row ends before column b" },
		{ "a,b\n1,2,3",
		  "s:2: \"3\" is in column 3, which has no name" },
		{ "a,b\n,2",
		  "s:2: the first cell names the row, and is empty" },
		{ "a\r1\r2\r1",
		  "s:4: the first cell names the row, and line 2" },
		{ "a,b\n1,\"2\n3,4", "s:2: a quote is not closed in column 2" },
		{ "a\n\xe9", "s:2: column 1 is not UTF-8" },
	};
	pool_t pool = NULL;
	samples_t sheet;

	for (size_t i = 0; i < HT_COUNT(cases); i++) {
		assert_int_equal(
			samples_parse(&sheet, "s", cases[i][0], &pool, &error),
			-1);
		assert_contains(error.text, cases[i][1]);
	}
	pool_free(&pool);
	_refused("tasks:\n  a: {foreach: /none}", "f:2: cannot read /none");
}

TEST(nesting_and_aliases_are_bounded)
{
	char deep[1000] = "";
	draft_t draft;

	_refused(memset(deep, '[', sizeof(deep) - 1), "nest more than");
	fputs(".0: &a0 x\n", draft_open(&draft));
	for (int i = 1; i < 40; i++)
		fprintf(draft.out, ".%d: &a%d [*a%d, *a%d]\n", i, i, i - 1,
			i - 1);
	_refused(draft_close(&draft), "aliases expand past");
	free(draft.text);
}

TEST(a_long_chain_needs_no_deep_stack)
{
	const int length = 100000;
	draft_t draft;

	fputs("tasks:\n", draft_open(&draft));
	for (int i = 1; i < length; i++)
		fprintf(draft.out, " %d: {parents: %d}\n", i, i + 1);
	fprintf(draft.out, " %d: x\n", length);
	_read(draft_close(&draft));
	free(draft.text);
	assert_int_equal(flow.graph.order[0], length - 1);
	assert_int_equal(flow.graph.order[length - 1], 0);
}

TEST(public_workflows)
{
	static const struct {
		const char *name;
		size_t tasks, edges;
		double seconds, bytes;
	} files[] = {
		{ "dax/CyberShake_100.xml", 100, 180, 3215.75, 19911651644 },
		{ "dax/CyberShake_1000.xml.gz", 1000, 1988, 22751.94,
		  265886695056 },
		{ "dax/CyberShake_30.xml", 30, 52, 760.53, 7492680824 },
		{ "dax/CyberShake_50.xml", 50, 88, 1524.56, 10375435406 },
		{ "dax/Epigenomics_100.xml", 100, 122, 403400.20, 523127014 },
		{ "dax/Epigenomics_24.xml", 24, 27, 17720.15, 965760643 },
		{ "dax/Epigenomics_997.xml.gz", 997, 1234, 3854790.83,
		  6161753431 },
		{ "dax/HEFT_paper.xml", 10, 15, 127.00, 29750 },
		{ "dax/Inspiral_100.xml", 100, 119, 21023.96, 38729634 },
		{ "dax/Inspiral_1000.xml.gz", 1000, 1233, 227702.63,
		  394303430 },
		{ "dax/Inspiral_30.xml", 30, 35, 6617.07, 11847540 },
		{ "dax/Montage_100.xml", 100, 233, 1079.34, 1416456652 },
		{ "dax/Montage_1000.xml.gz", 1000, 2485, 11378.69,
		  14577081814 },
		{ "dax/Montage_25.xml", 25, 45, 227.75, 322367526 },
		{ "dax/Sipht_100.xml.gz", 97, 109, 17379.73, 141989407 },
		{ "dax/Sipht_30.xml", 29, 33, 5546.46, 52315188 },
		{ "dax/Sipht_60.xml.gz", 58, 66, 11668.92, 92485187 },
		{ "wfformat/1000genome-chameleon-2ch-100k-001.v1.2.json", 52,
		  76, 2771.29, 11240567 },
		{ "wfformat/blast-chameleon-small-004.v1.5.json", 43, 120,
		  373.80, 1011 },
		{ "wfformat/cycles-chameleon-1l-1c-9p-001.v1.5.json.gz", 67, 97,
		  862.70, 1716598 },
		{ "wfformat/epigenomics-chameleon-hep-1seq-100k-001.v1.0.json",
		  41, 48, 539.31, 353323676 },
		{ "wfformat/montage-chameleon-2mass-005d-001.v1.5.json", 58,
		  114, 221.73, 549181584 },
		{ "wfformat/rnaseq-dirt02-001.v1.5.json.gz", 197, 451, 2580.42,
		  681250099 },
		{ "wfformat/sarek-dirt02-001.v1.5.json", 26, 50, 393.24,
		  155179843 },
		{ "wfformat/seismology-chameleon-100p-001.v1.4.json", 101, 100,
		  71.89, 605920 },
		{ "wfformat/soykb-chameleon-10fastq-10ch-001.v1.4.json.gz", 96,
		  194, 11814.52, 22288969 },
		{ "wfformat/srasearch-chameleon-10a-001.v1.3.json", 22, 30,
		  6996.78, 10763460131 },
	};

	for (size_t i = 0; i < HT_COUNT(files); i++) {
		char *path = ht_format("%s/%s", need_data(), files[i].name);
		double seconds = 0, bytes = 0;

		workflow_free(&flow);
		if (workflow_read(&flow, path, NULL, &error))
			fail_msg("%s", error.text);
		free(path);
		for (size_t t = 0; t < flow.task_count; t++) {
			seconds += flow.tasks[t].estimate;
			for (size_t k = 0; k < flow.tasks[t].parent_count; k++)
				bytes += flow.tasks[t].parents[k].bytes;
		}
		assert_int_equal(flow.task_count, files[i].tasks);
		assert_int_equal(flow.graph.edge_count, files[i].edges);
		assert_near(seconds, files[i].seconds, 0.01);
		assert_near(bytes, files[i].bytes, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_of_a_task),
		cmocka_unit_test(durations),
		cmocka_unit_test(json_anchors_and_encodings),
		cmocka_unit_test(gzip_is_known_by_content),
		cmocka_unit_test(variants_inherit_from_their_task),
		cmocka_unit_test(
			dax_edges_carry_the_files_that_their_ends_share),
		cmocka_unit_test(mistakes_name_their_line),
		cmocka_unit_test(mistakes_in_a_sheet_name_their_line),
		cmocka_unit_test(nesting_and_aliases_are_bounded),
		cmocka_unit_test(a_long_chain_needs_no_deep_stack),
		cmocka_unit_test(public_workflows),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	workflow_free(&flow);
	return failed;
}
