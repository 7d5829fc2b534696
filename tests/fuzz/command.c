/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parsers of shetero. */
#include <math.h>

#include "src/common/base/duration.h"
#include "src/common/stats/journal.h"
#include "src/common/stats/tally.h"
#include "src/shetero/check/probe.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/formats/history/history.h"
#include "src/shetero/formats/history/trace.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/formats/workflow/samples.h"
#include "src/shetero/runner/protocol.h"
#include "src/shetero/runner/runlog.h"
#include "src/shetero/runner/split/sizes.h"
#include "src/shetero/slurm/queue.h"
#include "src/shetero/slurm/site_live.h"
#include "src/shetero/stats/filter.h"
#include "src/shetero/submit/record.h"
#include "tests/fuzz/targets.h"

static ht_error_t error;

static void _count_job(void *tally, const ht_job_record_t *job)
{
	ht_tally_job(tally, job);
}

static void _count_workflow(void *tally, const ht_workflow_record_t *workflow)
{
	ht_tally_workflow(tally, workflow);
}

static void _journal(input_t input)
{
	ht_tally_t *tally = ht_tally_create();
	ht_journal_visitor_t visitor = { _count_job, _count_workflow, tally };

	ht_tally_count_users(tally, 2);
	ht_journal_read(input.file, "input", &visitor, NULL, &error);
	json_object_put(ht_tally_json(tally));
	ht_tally_free(tally);
}

static void _hostlist(input_t input)
{
	hostlist_t list = { 0 };

	hostlist_expand(&list, input.text, &error);
	REQUIRE(list.count <= HOSTLIST_MAX_NAMES);
	hostlist_free(&list);
}

static void _slurm_conf(input_t input)
{
	site_t site = { 0 };

	if (!site_parse_conf(&site, input.text, input.size, NULL, &error))
		REQUIRE(site.cluster.class_count > 0);
	site_free(&site);
}

static void _workflow(input_t input)
{
	workflow_t workflow;
	int rc = workflow_parse(&workflow, NULL, input.text, input.size, NULL,
				&error);

	for (size_t i = 0; !rc && (i < workflow.task_count); i++) {
		const workflow_task_t *task = &workflow.tasks[i];

		REQUIRE(workflow.graph.order[i] < workflow.task_count);
		REQUIRE(task->id && task->name &&
			task->spec.request.cpus_per_task);
		REQUIRE(isfinite(task->estimate) && isfinite(task->output));
		for (size_t j = 0; j < task->parent_count; j++)
			REQUIRE(task->parents[j].task < workflow.task_count);
	}
	workflow_free(&workflow);
}

static void _samples(input_t input)
{
	samples_t sheet;
	pool_t pool = NULL;
	int rc = samples_parse(&sheet, "input", input.text, &pool, &error);

	for (size_t i = 0; !rc && (i < sheet.count); i++)
		REQUIRE(*sheet.rows[i].id && (sheet.rows[i].variables.count ==
					      sheet.rows[0].variables.count));
	pool_free(&pool);
}

static void _submission(input_t input)
{
	submit_record_t record = { 0 };

	record_parse(&record, input.text, input.size, &error);
	for (size_t i = 0; i < record.count; i++)
		REQUIRE(record.jobs[i]->id && record.jobs[i]->task);
	record_free(&record);
}

static site_t _small_site(void)
{
	static const char conf[] =
		"NodeName=n[1-2] CPUs=8 RealMemory=9000\n"
		"NodeName=g1 CPUs=4 Features=perf:2 Gres=gpu:a100:2\n"
		"PartitionName=main Nodes=ALL Default=YES\n";
	site_t site = { 0 };

	REQUIRE(!site_parse_conf(&site, conf, strlen(conf), NULL, &error));
	return site;
}

static void _trace(input_t input)
{
	site_t site = _small_site();
	trace_t trace = { .site = &site };

	if (!trace_parse(&trace, "input", input.text, &error)) {
		trace_finish(&trace);
		for (size_t i = 0; i < trace.job_count; i++)
			REQUIRE(isfinite(trace.jobs[i].submit) &&
				isfinite(trace.jobs[i].work) &&
				(trace.jobs[i].work >= 0) &&
				trace.jobs[i].needs->can_run);
	}
	trace_free(&trace);
	site_free(&site);
}

static void _tasks(input_t input)
{
	shape_t usual = shape_default();
	task_list_t list = { 0 };
	int rc = tasks_read(&list, input.file, "input", &usual, &error);

	for (size_t i = 0; !rc && (i < list.count); i++)
		REQUIRE(*list.tasks[i].command && (list.tasks[i].size > 0) &&
			(list.tasks[i].shape < list.shape_count));
	tasks_free(&list);
}

/* What "shetero run" itself writes: its log, and its workers' escapes. */
static void _run_log(input_t input)
{
	task_list_t list = { &(task_t){ .key = 1 }, 1, NULL, 0 };

	runlog_replay(input.file, "input", &list, &error);
	REQUIRE(protocol_unescape(input.text) <= input.size);
}

static void _sizes(input_t input)
{
	double *sizes;
	size_t count;

	split_read_sizes(input.file, "input", &sizes, &count, &error);
	for (size_t i = 0; i < count; i++)
		REQUIRE(isfinite(sizes[i]) && (sizes[i] >= 0));
	free(sizes);
}

/* What squeue prints: the plugin's status, a job's id, or the queue. */
static void _squeue(input_t input)
{
	status_t status = { 0 };
	job_list_t list = { 0 };
	job_ref_t ref;

	status_parse(input.text, &status);
	status_free(&status);
	job_ref_parse(input.text, &ref);
	if (!jobs_parse(&list, input.text, "|", NULL, &error))
		for (size_t i = 0; i < list.count; i++)
			job_label(&list.jobs[i]);
	jobs_free(&list);
}

/* What scontrol shows of the settings, the nodes and the partitions. */
static void _scontrol(input_t input)
{
	char *config = ht_strdup(input.text),
	     *partitions = ht_strdup(input.text);
	site_t site = { 0 };

	site_parse_live(&site, config, input.text, partitions, NULL, &error);
	for (size_t i = 0; i < site.cluster.node_count; i++)
		REQUIRE(site.cluster.nodes[i].class_index <
			site.cluster.class_count);
	site_free(&site);
	free(config);
	free(partitions);
}

/* What scontrol and the environment say of a running job. */
static void _allocation(input_t input)
{
	allocation_t allocation = { .site = _small_site() };
	uint32_t counts[3];

	allocation_counts(input.text, counts, HT_COUNT(counts));
	if (!allocation_parse(&allocation, input.text, "7", &error))
		for (size_t i = 0; i < allocation.node_count; i++)
			REQUIRE((allocation.nodes[i].factor > 0) &&
				(allocation.nodes[i].component <
				 allocation.component_count));
	allocation_free(&allocation);
}

/* The values of options: a moment, a duration and a list of speeds. */
static void _arguments(input_t input)
{
	members_t members = { 0 };
	double seconds;

	REQUIRE(!isinf(stats_time(input.text)));
	if (ht_parse_duration(input.text, 1, &seconds))
		REQUIRE(isfinite(seconds));
	if (!members_parse(&members, input.text, &error))
		REQUIRE(members.count && (members.count <= MEMBERS_MAX) &&
			(members_speed(&members) > 0));
	members_free(&members);
}

/* The formats that share an entry point are fuzzed apart, each on its seeds. */
const target_t command_targets[] = {
	{ "journal", _journal },
	{ "hostlist", _hostlist },
	{ "slurm-conf", _slurm_conf },
	{ "yaml", _workflow },
	{ "dax", _workflow },
	{ "wfformat", _workflow },
	{ "samples", _samples },
	{ "swf", _trace },
	{ "sacct", _trace },
	{ "journal-trace", _trace },
	{ "tasks", _tasks },
	{ "run-log", _run_log },
	{ "sizes", _sizes },
	{ "squeue", _squeue },
	{ "scontrol", _scontrol },
	{ "allocation", _allocation },
	{ "arguments", _arguments },
	{ "submission", _submission },
	{ NULL, NULL },
};
