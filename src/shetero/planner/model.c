/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns workflows and a site into the planner's task graph and machine. */
#include "src/shetero/planner/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/planner/node_groups.h"

#define MAX_QUEUED_TASKS 20000000
#define MAX_QUEUED_EDGES 200000000

typedef struct {
	model_t *model;
	task_jobs_t source;
	task_job_t *demands;
	size_t demand_count;
	ht_map_t demand_by_key;
	size_t firsts; /* in model->first_task */
} model_builder_t;

/* What one of the job's nodes takes, if they all take alike. */
static void _reduce_to_one_node(task_job_t *job)
{
	ht_request_t *request = &job->spec.request;
	uint32_t nodes = job->nodes;

	if (nodes < 2)
		return;
	request->tasks = (ht_request_tasks(request) + nodes - 1) / nodes;
	if (request->gpus_per == HT_PER_JOB)
		request->gpus = (request->gpus + nodes - 1) / nodes;
	request->nodes = request->max_nodes = 1;
}

static ht_task_variant_t _variant(model_builder_t *builder, task_job_t job)
{
	const char *partition = job.spec.partition ? job.spec.partition : "";
	struct {
		ht_request_t request;
		const bool *reach;
		uint64_t minutes;
		char partition[64];
	} key = { .reach = job.reach, .minutes = job.spec.minutes };
	uint32_t *index;

	_reduce_to_one_node(&job);
	key.request = job.spec.request;
	/* A truncated list could match another, so make its key unique. */
	if ((size_t) snprintf(key.partition, sizeof(key.partition), "%s",
			      partition) >= sizeof(key.partition))
		key.minutes |= (uint64_t) (builder->demand_count + 1) << 32;
	if (!(index = ht_map_get(&builder->demand_by_key, HT_KEY(key)))) {
		index = ht_alloc(1, sizeof(*index));
		*index = builder->demand_count;
		ht_map_put(&builder->demand_by_key, HT_KEY(key), index);
		HT_PUSH(builder->demands, builder->demand_count, job);
	}
	return (ht_task_variant_t){ job.work, *index };
}

/* "b_3" for an array's task, and "b/2" for a job's second node. */
static const workflow_task_t *_copy(model_t *model, const workflow_task_t *task,
				    const task_job_t *job, uint32_t number)
{
	workflow_task_t *copy;
	char array[16] = "", node[16] = "";

	if ((job->array_tasks == 1) && (job->nodes == 1))
		return task;
	if (job->array_tasks > 1)
		snprintf(array, sizeof(array), "_%u",
			 (number / job->nodes) + 1);
	if (job->nodes > 1)
		snprintf(node, sizeof(node), "/%u", (number % job->nodes) + 1);
	copy = pool_copy(&model->pool, task, 1, sizeof(*task));
	copy->id = pool_take(&model->pool,
			     ht_format("%s%s%s", task->id, array, node));
	return copy;
}

/* "first" is model->first_task from the task's workflow on. */
static void _add_task(model_builder_t *builder, const workflow_task_t *task,
		      const uint32_t *first)
{
	model_t *model = builder->model;
	task_job_t job = task_first_job(&builder->source, task);
	uint32_t count = job.array_tasks * job.nodes;
	uint64_t stride = (uint64_t) job.throttle * job.nodes;
	ht_task_variant_t variants[WORKFLOW_MAX_VARIANTS] = { 0 };

	for (size_t variant = 0; variant < task_variant_count(task); variant++)
		variants[variant] = _variant(
			builder, task->variant_count
					 ? task_job(&builder->source, task,
						    variant, NULL)
					 : job);
	for (uint32_t n = 0; n < count; n++) {
		uint32_t added = ht_dag_add_task(&model->dag, variants[0]);

		model->sources[added] = _copy(model, task, &job, n);
		for (size_t variant = 1; variant < task->variant_count;
		     variant++)
			ht_dag_add_variant(&model->dag, variants[variant]);
		for (size_t i = 0; i < task->parent_count; i++)
			for (uint32_t parent = first[task->parents[i].task];
			     parent < first[task->parents[i].task + 1];
			     parent++)
				ht_dag_add_parent(&model->dag, parent,
						  task->parents[i].bytes);
		if (stride && (n >= stride))
			ht_dag_add_parent(&model->dag, added - stride, 0);
	}
}

/* Numbers the workflow's tasks in the plan, and counts what they come to. */
static void _count(model_builder_t *builder, const workflow_t *workflow,
		   double *tasks, double *edges, const ht_problems_t *problems)
{
	double *sizes = ht_alloc(workflow->task_count, sizeof(*sizes));
	bool told = false;

	for (size_t i = 0; i < workflow->task_count; i++) {
		const workflow_task_t *task = &workflow->tasks[i];
		task_job_t job = task_first_job(&builder->source, task);

		*tasks += sizes[i] = (double) job.array_tasks * job.nodes;
		HT_PUSH(builder->model->first_task, builder->firsts,
			(uint32_t) fmin(*tasks, UINT32_MAX));
		if ((job.nodes > 1) && !told)
			ht_problem(
				problems,
				"%s:%u: task \"%s\" needs %u nodes; the plan "
				"places such nodes one by one, and may not "
				"start them together",
				workflow->path, task->line, task->id,
				job.nodes);
		told |= (job.nodes > 1);
	}
	for (uint32_t i = 0; i < workflow->task_count; i++)
		for (GRAPH_EACH_EDGE(&workflow->graph.parents, i, parent))
			*edges += sizes[i] * sizes[parent->task];
	free(sizes);
}

static int _build(model_builder_t *builder, const ht_problems_t *problems,
		  ht_error_t *error)
{
	model_t *model = builder->model;
	const workflow_t *end = model->workflows + model->workflow_count;
	double tasks = 0, edges = 0;
	const uint32_t *first;

	HT_PUSH(model->first_task, builder->firsts, 0);
	for (const workflow_t *file = model->workflows; file < end; file++) {
		if (task_jobs_check(&builder->source, file, problems, error))
			return -1;
		_count(builder, file, &tasks, &edges, problems);
		if ((tasks > MAX_QUEUED_TASKS) || (edges > MAX_QUEUED_EDGES))
			return HT_FAIL(error,
				       "a queue can have %d tasks and %d edges "
				       "at most",
				       MAX_QUEUED_TASKS, MAX_QUEUED_EDGES);
	}
	model->sources = ht_alloc((size_t) tasks, sizeof(workflow_task_t *));
	first = model->first_task;
	for (const workflow_t *file = model->workflows; file < end; file++) {
		for (size_t i = 0; i < file->task_count; i++)
			_add_task(builder, &file->tasks[i], first);
		ht_dag_end_workflow(&model->dag);
		first += file->task_count;
	}
	node_groups_fill(&model->machine, &builder->source, builder->demands,
			 builder->demand_count);
	graph_finish(&model->dag.graph);
	return 0;
}

/*
 * The plan splits a job into equal parts, one a node. Fails if such a part fits
 * no node.
 */
static int _check_parts(const model_t *model, ht_error_t *error)
{
	const ht_dag_t *dag = &model->dag;

	for (uint32_t task = 0; task < dag->graph.task_count; task++) {
		bool fits = false;

		for (HT_EACH_VARIANT(dag, task, variant))
			for (uint32_t i = 0;
			     !fits && (i < model->machine.group_count); i++)
				fits = ht_machine_fit(
					       &model->machine,
					       dag->variants[variant].demand, i)
					       ->unit_seconds > 0;
		if (!fits)
			return HT_FAIL(
				error,
				"%s:%u: no node can run task \"%s\" as an "
				"equal part of its job",
				model->workflows[model_workflow(model, task)]
					.path,
				model_task(model, task)->line,
				model_task(model, task)->id);
	}
	return 0;
}

int model_build(model_t *model, const ht_problems_t *problems,
		ht_error_t *error)
{
	model_builder_t builder = {
		.model = model,
		.source = { .site = model->site, .partition = model->partition }
	};
	int status = _build(&builder, problems, error);

	ht_map_clear(&builder.demand_by_key, free);
	free(builder.demands);
	task_jobs_free(&builder.source);
	return status ? status : _check_parts(model, error);
}

void model_free(model_t *model)
{
	ht_dag_free(&model->dag);
	ht_machine_free(&model->machine);
	free(model->sources);
	free(model->first_task);
	pool_free(&model->pool);
}

size_t model_workflow(const model_t *model, uint32_t task)
{
	size_t low = 0, high = model->dag.workflow_count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (model->dag.workflows[middle].end <= task)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const workflow_task_t *model_task(const model_t *model, uint32_t task)
{
	return model->sources[task];
}

const ht_node_t *model_node(const model_t *model, uint32_t host)
{
	return &model->site->cluster.nodes[model->machine.hosts[host].label];
}

const workflow_variant_t *model_variant(const model_t *model,
					const ht_plan_t *plan, uint32_t task)
{
	const workflow_task_t *source = model_task(model, task);
	uint32_t index =
		plan->slots[task].variant - model->dag.first_variant[task];

	return source->variant_count ? &source->variants[index] : NULL;
}
