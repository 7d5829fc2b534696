/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's own jobs.jsonl, which also records dependencies. */
#include "src/common/stats/journal.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/formats/history/readers.h"

static ht_state_t _state(const char *name)
{
	if (!name || !strcmp(name, "completed"))
		return HT_COMPLETED;
	if (!strcmp(name, "timeout"))
		return HT_TIMEOUT;
	return strcmp(name, "cancelled") ? HT_FAILED : HT_CANCELLED;
}

/*
 * slurm.conf's factor, which may have been corrected since; else the record's.
 */
static double _factor(const ht_cluster_t *cluster,
		      const ht_job_record_t *record)
{
	int node =
		record->node ? ht_cluster_find_node(cluster, record->node) : -1;
	double factor = 0;

	if (node >= 0)
		factor = ht_class_factor(
			&cluster->classes[cluster->nodes[node].class_index],
			record->gpu_type);
	if (factor <= 0)
		factor = record->factor;
	return (factor > 0) ? factor : 1;
}

/* The journal names only a job's slowest node. */
static trace_record_t *_record(trace_t *trace, const ht_job_record_t *job)
{
	trace_record_t *record = pool_alloc(&trace->pool, 1, sizeof(*record));
	int node = job->node ? ht_cluster_find_node(&trace->site->cluster,
						    job->node)
			     : -1;

	*record = (trace_record_t){
		.seconds =
			(job->earlier_work > 0) ? NAN : (float) job->run_time,
		.wait = (float) (job->start - job->eligible),
		.factor = (float) _factor(&trace->site->cluster, job),
		.uid = job->uid,
		.node_count = (node >= 0) && !job->class_cpus &&
			      (job->node_count == 1),
		.nodes = pool_copy(&trace->pool, &node, 1, sizeof(node)),
		.gpu = job->gpus ? trace_text(trace, job->gpu_type) : NULL,
		.partition = trace_text(trace, job->partition),
		.totals = { job->node_count, job->cpus, job->gpus, 0 },
	};
	return record;
}

static void _add_job(void *context, const ht_job_record_t *record)
{
	trace_t *trace = context;
	trace_job_t job = {
		.id = record->id,
		.workflow = record->workflow,
		.submit = record->submit,
		.limit = (float) record->limit,
		.hint = (float) record->hint,
		.state = _state(record->state),
		.continues = record->repeated,
	};
	job_spec_t spec = { .request.exclusive = record->exclusive };
	graph_edge_t *links = NULL;
	size_t link_count = 0;
	char user[16];

	if (isnan(record->start)) {
		trace_skip(trace, 0, "the job never started");
		return;
	}
	/* What held it back, if not a parent, is not replayed. */
	if (!record->workflow)
		job.submit = fmax(job.submit, record->eligible);
	snprintf(user, sizeof(user), "%u", record->uid);
	job.user = trace_user(trace, user);
	job.kind = trace_text(trace, record->kind ? record->kind : "job");
	spec.partition = trace_partition(trace, 0, record->partition);
	if (record->gpus && record->gpu_type)
		snprintf(spec.request.gpu, sizeof(spec.request.gpu), "%s",
			 record->gpu_type);
	job.needs = trace_recorded_needs(
		trace, 0, spec,
		(trace_totals_t){
			HT_MAX(HT_MIN(record->node_count, TRACE_MAX_COUNT), 1),
			HT_MIN(record->cpus, TRACE_MAX_COUNT),
			*spec.request.gpu
				? HT_MIN(record->gpus, TRACE_MAX_COUNT)
				: 0,
			0 });
	job.record = _record(trace, record);
	trace_set_run(trace, &job, record->run_time,
		      _factor(&trace->site->cluster, record));
	if (record->earlier_work > 0) {
		job.work += record->earlier_work;
		job.limit += (job.limit > 0) ? (float) record->earlier_work : 0;
		job.timing = TIMING_GUESS;
	}
	for (size_t i = 0; i < record->parent_count; i++)
		HT_PUSH(links, link_count,
			(graph_edge_t){ .task = record->parents[i],
					.type = HT_AFTER_ANY });
	trace_add(trace, job, links, link_count);
	free(links);
}

static int _by_second_then_id(const void *left, const void *right)
{
	const trace_job_t *a = left, *b = right;
	int order = HT_COMPARE(floor(a->submit), floor(b->submit));

	return order ? order : HT_COMPARE(a->id, b->id);
}

/* Within a second, the plugin may have seen a child before its parent. */
static void _follow_ids(trace_t *trace)
{
	trace_job_t *jobs = trace->jobs;

	if (trace->job_count)
		qsort(jobs, trace->job_count, sizeof(*jobs),
		      _by_second_then_id);
	for (size_t i = 1; i < trace->job_count; i++)
		jobs[i].submit = fmax(jobs[i].submit, jobs[i - 1].submit);
}

static void _count_damage(void *context, const char *message)
{
	(void) message;
	trace_skip(context, 0, "the line is damaged");
}

int trace_parse_journal(trace_t *trace, const char *path, char *text,
			ht_error_t *error)
{
	ht_journal_visitor_t visitor = { .job = _add_job, .context = trace };
	ht_problems_t damage = { _count_damage, trace };
	FILE *file = fmemopen(text, strlen(text), "r");
	int status;

	if (!file)
		return HT_FAIL(error, "%s is empty", path);
	trace->format = "jobs.jsonl";
	status = ht_journal_read(file, path, &visitor, &damage, error);
	fclose(file);
	_follow_ids(trace);
	return status;
}
