/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/workflow_trace.h"

#include <stdio.h>
#include <stdlib.h>

/* The variants that can run, as the plugin would read them from a comment. */
static const trace_variants_t *_variants(trace_t *trace, task_jobs_t *source,
					 const workflow_task_t *task)
{
	trace_variants_t *set = pool_alloc(&trace->pool, 1, sizeof(*set));

	for (size_t index = 0; index < task->variant_count; index++) {
		task_job_t job = task_job(source, task, index, NULL);
		const job_spec_t *own = &task->variants[index].spec;
		ht_variant_t *variant = &set->variants[set->count];

		if (!job.nodes)
			continue;
		*variant = (ht_variant_t){ .estimate = job.work,
					   .minutes = own->minutes,
					   .request = own->request };
		snprintf(variant->name, sizeof(variant->name), "%s",
			 task->variants[index].name);
		if (own->partition && !strchr(own->partition, ','))
			snprintf(variant->partition, sizeof(variant->partition),
				 "%s", own->partition);
		set->needs[set->count++] = trace_needs(trace, &job.spec);
	}
	return (set->count > 1) ? set : NULL;
}

workflow_trace_t workflow_trace_prepare(trace_t *trace, task_jobs_t *source,
					const workflow_t *file)
{
	size_t count = file->task_count;
	workflow_trace_t workflow = {
		.file = file,
		.jobs = pool_alloc(&trace->pool, count, sizeof(trace_job_t)),
		.array_tasks =
			pool_alloc(&trace->pool, count, sizeof(uint32_t)),
		.throttles = pool_alloc(&trace->pool, count, sizeof(uint32_t)),
	};

	for (size_t i = 0; i < count; i++) {
		const workflow_task_t *task = &file->tasks[i];
		task_job_t job = task_first_job(source, task);

		workflow.jobs[i] = (trace_job_t){
			.work = job.work,
			.kind = trace_text(trace, task->name),
			.needs = trace_needs(trace, &job.spec),
			.variants = (task->variant_count > 1)
					    ? _variants(trace, source, task)
					    : NULL,
			.limit = 60.0F * (float) job.spec.minutes,
			.line = task->line,
			.state = HT_COMPLETED,
			.timing = (task->estimate > 0) ? TIMING_WORK
						       : TIMING_GUESS,
		};
		workflow.array_tasks[i] = job.array_tasks;
		workflow.throttles[i] = job.throttle;
		workflow.job_count += job.array_tasks;
		workflow.cpu_seconds += job.work * job.array_tasks *
					ht_request_cpus(&job.spec.request);
	}
	return workflow;
}

static const trace_variants_t *
_scaled(trace_t *trace, const trace_variants_t *set, double scale)
{
	trace_variants_t *copy;

	if (!set || (scale == 1))
		return set;
	copy = pool_copy(&trace->pool, set, 1, sizeof(*set));
	for (size_t i = 0; i < copy->count; i++)
		copy->variants[i].estimate *= scale;
	return copy;
}

void workflow_trace_add(trace_t *trace, const workflow_trace_t *workflow,
			const workflow_submission_t *submission,
			uint32_t *last_id, uint32_t *ids)
{
	const workflow_t *file = workflow->file;
	uint32_t *own_ids =
			 ids ? NULL : ht_alloc(file->task_count, sizeof(*ids)),
		 first_id = *last_id + 1;
	graph_edge_t *links = ht_alloc(file->task_count, sizeof(*links));

	ids = ids ? ids : own_ids;
	for (size_t i = 0; i < file->task_count; i++) {
		uint32_t index = file->graph.order[i], count = 0;
		trace_job_t job = workflow->jobs[index];
		size_t before = trace->job_count;

		job.id = *last_id + 1;
		job.workflow = first_id;
		job.user = submission->user;
		job.submit = submission->submit;
		job.work *= submission->scale;
		job.variants = _scaled(trace, job.variants, submission->scale);
		submission->estimate(submission->context, &job);
		for (GRAPH_EACH_EDGE(&file->graph.parents, index, parent))
			links[count++] = (graph_edge_t){
				.task = ids[parent->task],
				.type = HT_AFTER_ANY,
				.whole_array =
					workflow->array_tasks[parent->task] > 1
			};
		ids[index] = trace_add_array(trace, job, links, count,
					     workflow->array_tasks[index],
					     workflow->throttles[index])
				     ? job.id
				     : 0;
		*last_id += trace->job_count - before;
	}
	free(own_ids);
	free(links);
}
