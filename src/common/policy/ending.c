/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/demand.h"
#include "src/common/policy/ending.h"
#include "src/common/policy/runs.h"
#include "src/common/policy/workflow.h"

/*
 * What has been learned is passed on to a workflow's ranks once one in so many
 * of its jobs has ended, which keeps the cost of a long workflow linear.
 */
#define JOBS_PER_RANKING 200
/* Slurm also calls it a timeout if the limit is cut, or a reservation ends. */
#define LEAST_SHARE_OF_LIMIT 0.9

static const char *_state_name(ht_state_t state)
{
	static const char *const names[] = {
		[HT_COMPLETED] = "completed",
		[HT_FAILED] = "failed",
		[HT_CANCELLED] = "cancelled",
		[HT_TIMEOUT] = "timeout",
	};

	return names[state];
}

static void _describe_run(const ht_engine_t *engine, const job_t *job,
			  ht_job_record_t *record)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	const ht_node_t *node = &cluster->nodes[job->slowest_node];

	record->node = node->name;
	record->class_name = cluster->classes[node->class_index].name;
	record->factor = ht_class_factor(&cluster->classes[node->class_index],
					 ht_request_gpu(job->request));
	record->predicted = cost_expected_run_time(engine, job);
	record->node_count = job->grant_count;
	for (uint32_t i = 0; i < job->grant_count; i++) {
		const ht_resources_t *holds = &job->grants[i].holds;

		node = &cluster->nodes[job->grants[i].node];
		record->cpus += holds->of[HT_CPUS];
		if (job->request->gpus)
			record->gpus +=
				(uint32_t) ceil(ht_node_gpus_in(node, holds));
		record->joules +=
			record->run_time * ht_node_share(node, holds) *
			cluster->classes[node->class_index].traits.watts;
	}
}

static ht_job_record_t _describe(const ht_engine_t *engine, const job_t *job,
				 double now)
{
	const ht_facts_t *facts = &job->facts;
	ht_job_record_t record = {
		.id = facts->id,
		.array_id = facts->array_id,
		.array_task = (facts->array_task == HT_NO_TASK)
				      ? 0
				      : facts->array_task,
		.het_id = facts->het_id,
		.workflow = (job->workflow && job->workflow->linked)
				    ? job->workflow->id
				    : 0,
		.uid = facts->uid,
		.name = job->name,
		.kind = job->kind,
		.partition = job_partition_name(engine, job),
		.state = _state_name(facts->state),
		.mode = ht_mode_name(engine->site.settings->mode),
		.submit = facts->submit,
		.eligible = job->eligible,
		.start = job->start,
		.end = now,
		.blocked = job->was_blocked
				   ? fmax(0, fmin(job->unblocked, now) -
						     facts->submit)
				   : 0,
		.limit = facts->limit,
		.hint = job->hint,
		.gpu_type = ht_request_gpu(job->request),
		.exclusive = job->request->exclusive,
		.source = ht_source_name(job->source),
		.decision = ht_decision_name(job->decision),
		.balance = job->balance / cost_share_of_slowest_time(job),
		.repeated = job->counted,
	};

	if (job->earlier) {
		record.earlier_cpu_seconds = job->earlier->cpu_seconds;
		record.earlier_work = job->earlier->work;
		record.joules = job->earlier->joules;
	}
	if (!isnan(job->start))
		record.run_time = fmax(0, now - job->start - job->paused);
	if (job->slowest_node != HT_NO_NODE)
		_describe_run(engine, job, &record);
	return record;
}

static void _add_to_workflow(ht_engine_t *engine, job_t *job,
			     const ht_job_record_t *record)
{
	live_workflow_t *workflow = job->workflow;
	bool failed = (job->facts.state != HT_COMPLETED);

	/* A job that comes back is taken to have failed before. */
	if (job->counted) {
		workflow->failed -= !failed && workflow->failed;
	} else {
		workflow->done++;
		workflow->failed += failed;
		workflow->has_news = true;
	}
	if (isnan(job->start) ||
	    (workflow->learns && (workflow->done - workflow->done_when_ranked >
				  workflow->job_count / JOBS_PER_RANKING)))
		workflow_touch(engine, workflow);
	if (!record->node || !isfinite(record->predicted))
		return;
	job->path_before +=
		(float) (record->run_time * cost_least_time(engine, job) /
			 record->predicted);
	workflow->longest_path = fmax(workflow->longest_path, job->path_before);
	if (!job->request->gpus)
		workflow->cpu_work +=
			record->run_time * record->factor *
			fmin(record->cpus, ht_request_cpus(job->request));
}

static void _learn_completed(ht_engine_t *engine, const job_t *job,
			     const ht_subject_t *subject, double run_time)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	double seconds = run_time / cost_share_of_slowest_time(job);

	runs_learn(engine, job, subject,
		   seconds * job->speed[cluster->nodes[job->slowest_node]
						.class_index]);
	ht_history_observe(engine->history, cluster, subject, job->slowest_node,
			   seconds);
}

/*
 * A later leg may have resumed from a checkpoint, so it is not the job's work.
 * A pilot's run time is not its own either.
 */
static void _learn(ht_engine_t *engine, const job_t *job,
		   const ht_job_record_t *record)
{
	ht_subject_t subject = cost_subject(job);
	ht_class_set_t usable = cost_usable_classes(engine, job);
	const ht_facts_t *facts = &job->facts;

	/*
	 * Ranks send large jobs to fast nodes, and so do users who name a
	 * class.
	 */
	subject.placed_by_size = (job->workflow && job->workflow->linked) ||
				 !(usable & (usable - 1));
	if (!engine->history || !record->node || !job->timed ||
	    job->opted_out || job->is_pilot || job->earlier || facts->restarted)
		return;
	if (facts->state == HT_COMPLETED)
		_learn_completed(engine, job, &subject, record->run_time);
	else if ((facts->state == HT_TIMEOUT) &&
		 (record->run_time > LEAST_SHARE_OF_LIMIT * facts->limit))
		ht_history_observe_timeout(engine->history,
					   engine->site.cluster, &subject,
					   job->slowest_node);
	else
		return;
	engine->observations++;
}

/* See ht_job_record_t. The caller frees it. */
static char *_class_cpus(const ht_engine_t *engine, const job_t *job)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	int64_t cpus[HT_MAX_CLASSES] = { 0 };
	ht_class_set_t classes = 0;
	char *text = NULL;

	for (uint32_t i = 0; i < job->grant_count; i++) {
		int class = cluster->nodes[job->grants[i].node].class_index;

		classes |= HT_CLASS_BIT(class);
		cpus[class] += job->grants[i].holds.of[HT_CPUS];
	}
	if (!(classes & (classes - 1)))
		return NULL;
	HT_EACH_CLASS(classes, c)
		ht_append_item(&text, " ", "%s=%jd", cluster->classes[c].name,
			       (intmax_t) cpus[c]);
	return text;
}

void ending_report_job(ht_engine_t *engine, job_t *job, double now)
{
	ht_job_record_t record = _describe(engine, job, now);
	uint32_t *parents = ht_alloc(job->input_count, sizeof(*parents));
	char *class_cpus = _class_cpus(engine, job);

	if (job->facts.excluded)
		goto done;
	for (uint32_t i = 0; i < job->input_count; i++)
		parents[record.parent_count++] = job->inputs[i].id;
	record.parents = parents;
	record.class_cpus = class_cpus;
	if (job->workflow)
		_add_to_workflow(engine, job, &record);
	_learn(engine, job, &record);
	if (record.node)
		demand_note_run(engine,
				engine->site.cluster->nodes[job->slowest_node]
					.class_index,
				record.run_time);
	if (engine->listener.job_ended)
		engine->listener.job_ended(engine->listener.context, &record);
done:
	free(class_cpus);
	free(parents);
}

void ending_keep_leg(const ht_engine_t *engine, job_t *job, double now)
{
	ht_job_record_t leg = { .run_time = fmax(0, now - job->start -
							    job->paused) };

	if (job->slowest_node == HT_NO_NODE)
		return;
	_describe_run(engine, job, &leg);
	if (!job->earlier)
		job->earlier = ht_alloc(1, sizeof(*job->earlier));
	job->earlier->cpu_seconds += leg.run_time * leg.cpus;
	job->earlier->work += leg.run_time * leg.factor;
	job->earlier->joules += leg.joules;
}
