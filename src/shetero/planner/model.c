/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/model.h"

#include <stdlib.h>

#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/planner/demand.h"

/* For a task with neither an estimate nor a time limit. */
#define UNKNOWN_SECONDS 60
#define MAX_QUEUED_TASKS 20000000
#define MAX_QUEUED_EDGES 200000000

typedef struct {
	model_t *model;
	const char *partition;
	demand_t *demands;
	size_t demand_count;
	ht_map_t demand_by_key;
} builder_t;

/* sbatch options that change where a job fits, and that no request holds. */
static const char *const unplanned_options[] = {
	"nodes",       "ntasks",      "ntasks-per-node", "constraint",
	"nodelist",    "exclude",     "exclusive",	 "array",
	"mem-per-cpu", "mem-per-gpu", "cpus-per-gpu",	 "licenses",
};

static const char *_default_partition(const ht_cluster_t *cluster)
{
	const char *name = NULL;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].is_default)
			name = cluster->partitions[i].name;
	return name;
}

static ht_way_t _way(builder_t *builder, const workflow_task_t *task,
		     const job_spec_t *request, double estimate)
{
	demand_t demand = { *request, task->devices };
	uint32_t *index;
	char *key;

	if (!request->partition)
		demand.request.partition = builder->partition;
	key = demand_key(&demand);
	index = ht_map_get(&builder->demand_by_key, HT_TEXT_KEY(key));
	if (!index) {
		index = ht_alloc(1, sizeof(*index));
		*index = builder->demand_count;
		ht_map_put(&builder->demand_by_key, HT_TEXT_KEY(key), index);
		HT_PUSH(builder->demands, builder->demand_count, demand);
	}
	free(key);
	if (estimate <= 0)
		estimate = request->minutes ? (request->minutes * 60.0)
					    : UNKNOWN_SECONDS;
	return (ht_way_t){ estimate, *index };
}

static void _add_workflow(builder_t *builder, const workflow_t *workflow)
{
	ht_dag_t *dag = &builder->model->dag;
	uint32_t first = dag->task_count;

	for (size_t index = 0; index < workflow->task_count; index++) {
		const workflow_task_t *task = &workflow->tasks[index];

		ht_dag_add_task(dag, _way(builder, task, &task->request,
					  task->estimate));
		for (size_t i = 1; i < task->variant_count; i++)
			ht_dag_add_way(dag, _way(builder, task,
						 &task->variants[i].request,
						 task->variants[i].estimate));
		for (size_t i = 0; i < task->parent_count; i++)
			ht_dag_add_parent(dag, first + task->parents[i].task,
					  task->parents[i].bytes);
	}
	ht_dag_end_graph(dag);
}

static const char *_unplanned_option(const workflow_task_t *task)
{
	for (size_t i = 0; i < HT_COUNT(unplanned_options); i++)
		if (options_value(&task->options, unplanned_options[i]))
			return unplanned_options[i];
	return NULL;
}

/* One warning for each kind of gap in what the plan knows. */
static void _warn(const workflow_t *workflow, const ht_problems_t *problems)
{
	bool told_estimate = false, told_option = false;

	for (size_t i = 0; i < workflow->task_count; i++) {
		const workflow_task_t *task = &workflow->tasks[i];
		const char *option = _unplanned_option(task);

		if ((task->estimate <= 0) && !told_estimate) {
			told_estimate = true;
			ht_problem(problems,
				   "%s:%u: task \"%s\" has no estimate; such "
				   "tasks count as their time limit, or else "
				   "as %d s",
				   workflow->path, task->line, task->id,
				   UNKNOWN_SECONDS);
		}
		if (option && !told_option) {
			told_option = true;
			ht_problem(
				problems,
				"%s:%u: the plan leaves out sbatch options "
				"such as --%s; it gives each task one node, by "
				"its cpus, gpus, memory, partition and devices",
				workflow->path, task->line, option);
		}
	}
}

static int _check_fits(const builder_t *builder, ht_error_t *error)
{
	const model_t *model = builder->model;
	const ht_dag_t *dag = &model->dag;

	for (uint32_t task = 0; task < dag->task_count; task++) {
		uint32_t demand = dag->ways[dag->first_way[task]].demand;
		bool fits = false;
		ht_error_t reason;

		for (HT_EACH_WAY(dag, task, way))
			for (uint32_t i = 0; i < model->machine.group_count;
			     i++)
				fits |= ht_machine_fit(&model->machine,
						       dag->ways[way].demand, i)
						->pace > 0;
		if (fits)
			continue;
		demand_explain(&builder->demands[demand], &model->site->cluster,
			       &reason);
		return HT_FAIL(error, "%s:%u: no node can run task \"%s\": %s",
			       model->workflows[model_graph(model, task)].path,
			       model_task(model, task)->line,
			       model_task(model, task)->id, reason.text);
	}
	return 0;
}

int model_build(model_t *model, const ht_problems_t *problems,
		ht_error_t *error)
{
	const ht_cluster_t *cluster = &model->site->cluster;
	builder_t builder = { .model = model,
			      .partition =
				      model->partition
					      ? model->partition
					      : _default_partition(cluster) };
	size_t tasks = 0, edges = 0;
	int status;

	for (size_t i = 0; i < model->workflow_count; i++) {
		tasks += model->workflows[i].task_count;
		edges += model->workflows[i].edge_count;
	}
	if ((tasks > MAX_QUEUED_TASKS) || (edges > MAX_QUEUED_EDGES))
		return HT_FAIL(error,
			       "a queue can have %d tasks and %d edges at most",
			       MAX_QUEUED_TASKS, MAX_QUEUED_EDGES);
	for (size_t i = 0; i < model->workflow_count; i++) {
		_warn(&model->workflows[i], problems);
		_add_workflow(&builder, &model->workflows[i]);
	}
	demands_to_machine(&model->machine, cluster, builder.demands,
			   builder.demand_count);
	status = ht_dag_finish(&model->dag)
			 ? _check_fits(&builder, error)
			 : HT_FAIL(error, "the tasks form a cycle");
	ht_map_clear(&builder.demand_by_key, free);
	free(builder.demands);
	return status;
}

void model_free(model_t *model)
{
	ht_dag_free(&model->dag);
	ht_machine_free(&model->machine);
}

size_t model_graph(const model_t *model, uint32_t task)
{
	size_t low = 0, high = model->dag.graph_count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (model->dag.graphs[middle].end <= task)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const workflow_task_t *model_task(const model_t *model, uint32_t task)
{
	size_t graph = model_graph(model, task);

	return &model->workflows[graph]
			.tasks[task - model->dag.graphs[graph].first];
}

const ht_node_t *model_node(const model_t *model, uint32_t host)
{
	return &model->site->cluster.nodes[model->machine.hosts[host].label];
}

const workflow_variant_t *model_variant(const model_t *model,
					const ht_plan_t *plan, uint32_t task)
{
	const workflow_task_t *source = model_task(model, task);
	uint32_t index = plan->slots[task].way - model->dag.first_way[task];

	return source->variant_count ? &source->variants[index] : NULL;
}
