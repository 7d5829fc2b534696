/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/summary.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"

#define MAX_LISTED_NODES 16

typedef struct {
	size_t tasks[TASK_SKIPPED + 1]; /* by state */
	resource_t resource; /* the busier one, which the figures are for */
	ht_balance_quality_t actual;
	ht_balance_quality_t equal;
} figures_t;

static size_t _slots(const run_node_t *node, resource_t resource)
{
	return (resource == ON_GPUS) ? node->allocated->gpu_count
				     : node->allocated->cpus;
}

/* The mean, where a node's GPUs differ. */
static double _factor(const run_node_t *node, resource_t resource)
{
	if (resource == ON_CPUS)
		return node->allocated->factor;
	return _slots(node, resource)
		       ? (allocated_speed(node->allocated, true) /
			  (double) _slots(node, resource))
		       : NAN;
}

static double _observed_factor(const run_nodes_t *nodes, const run_node_t *node,
			       resource_t resource)
{
	return _factor(node, resource) *
	       run_nodes_overall_correction(nodes, node, resource);
}

static double _busy_seconds(const run_node_t *node, resource_t resource)
{
	return node->busy[resource] /
	       (double) HT_MAX(_slots(node, resource), 1);
}

static double _utilization(const run_nodes_t *nodes, resource_t resource)
{
	double busy = 0, slots = 0;

	for (size_t i = 0; i < nodes->count; i++) {
		busy += nodes->items[i].busy[resource];
		slots += _slots(&nodes->items[i], resource);
	}
	return slots ? (busy / slots) : 0;
}

/* Deals the finished tasks to the slots in turn, each at the slot's speed. */
static void _deal(const run_nodes_t *nodes, resource_t resource,
		  const double *speeds, double *loads, size_t slots)
{
	size_t next = 0;

	for (size_t i = 0; i < nodes->list->count; i++) {
		const task_t *task = &nodes->list->tasks[i];
		const shape_t *shape = &nodes->list->shapes[task->shape];
		uint32_t width = (resource == ON_GPUS) ? shape->request.gpus
						       : shape_node_cpus(shape);
		double speed = _observed_factor(
			nodes, &nodes->items[task->node], resource);

		for (size_t n = width * shape->request.nodes;
		     n && task->seconds; n--) {
			loads[next] += task->seconds * speed / speeds[next];
			next = (next + 1) % slots;
		}
	}
}

static void _compare(const session_t *session, figures_t *figures)
{
	const run_nodes_t *nodes = &session->nodes;
	resource_t resource = figures->resource;
	size_t slots = 0, filled = 0;
	double *speeds, *loads;

	for (size_t i = 0; i < nodes->count; i++)
		slots += _slots(&nodes->items[i], resource);
	if (!slots)
		return;
	speeds = ht_alloc(slots, sizeof(*speeds));
	loads = ht_alloc(slots, sizeof(*loads));
	for (size_t i = 0; i < nodes->count; i++) {
		const run_node_t *node = &nodes->items[i];

		for (size_t n = _slots(node, resource); n; n--) {
			speeds[filled] =
				_observed_factor(nodes, node, resource);
			loads[filled++] = _busy_seconds(node, resource);
		}
	}
	figures->actual = ht_balance_quality(speeds, loads, slots);
	/* The time to start the workers, and between tasks, counts as lost. */
	if (session->seconds > 0)
		figures->actual.efficiency *=
			figures->actual.makespan / session->seconds;
	figures->actual.makespan = session->seconds;

	memset(loads, 0, slots * sizeof(*loads));
	_deal(nodes, resource, speeds, loads, slots);
	figures->equal = ht_balance_quality(speeds, loads, slots);
	free(speeds);
	free(loads);
}

static figures_t _figures(const session_t *session)
{
	const run_nodes_t *nodes = &session->nodes;
	figures_t figures = { 0 };

	for (size_t i = 0; i < nodes->list->count; i++)
		figures.tasks[nodes->list->tasks[i].state]++;
	if (_utilization(nodes, ON_GPUS) > _utilization(nodes, ON_CPUS))
		figures.resource = ON_GPUS;
	_compare(session, &figures);
	return figures;
}

static void _print_quality(const char *label,
			   const ht_balance_quality_t *quality)
{
	fprintf(stderr, "%-26s %10s %9.1f%% %14.4g\n", label,
		ht_duration_text(quality->makespan).text,
		100 * quality->efficiency, quality->variance);
}

static void _print_nodes(const run_nodes_t *nodes, resource_t resource)
{
	fprintf(stderr, "\n%-16s %8s %8s %8s %10s\n", "Node", "Factor",
		"Observed", "Tasks", "Busy");
	for (size_t i = 0; i < nodes->count; i++) {
		const run_node_t *node = &nodes->items[i];

		if (_slots(node, resource))
			fprintf(stderr, "%-16s %8.4g %8.3g %8zu %10s%s\n",
				node->allocated->name, _factor(node, resource),
				_observed_factor(nodes, node, resource),
				node->finished,
				ht_duration_text(_busy_seconds(node, resource))
					.text,
				(node->state == NODE_LOST) ? "  lost" : "");
	}
}

void summary_print(const session_t *session)
{
	figures_t figures = _figures(session);
	const size_t *tasks = figures.tasks;

	fprintf(stderr, "shetero: %zu done, %zu failed", tasks[TASK_DONE],
		tasks[TASK_FAILED]);
	if (tasks[TASK_PENDING])
		fprintf(stderr, ", %zu unfinished", tasks[TASK_PENDING]);
	if (tasks[TASK_SKIPPED])
		fprintf(stderr, ", %zu done earlier", tasks[TASK_SKIPPED]);
	if ((tasks[TASK_PENDING] || tasks[TASK_FAILED]) &&
	    (session->runlog.fd >= 0))
		fputs("; --resume runs the rest", stderr);
	fputs("\n", stderr);
	if (!figures.equal.makespan || session->stop_signal)
		return;
	if (session->nodes.count <= MAX_LISTED_NODES)
		_print_nodes(&session->nodes, figures.resource);
	fprintf(stderr, "\n%-26s %10s %10s %14s\n",
		(figures.resource == ON_GPUS) ? "Use of the GPUs"
					      : "Use of the CPUs",
		"Makespan", "Efficiency", "Variance (s^2)");
	_print_quality("this run", &figures.actual);
	_print_quality("equal shares (estimated)", &figures.equal);
}

json_object *summary_json(const session_t *session)
{
	const run_nodes_t *nodes = &session->nodes;
	figures_t figures = _figures(session);
	resource_t resource = figures.resource;
	json_object *json = json_object_new_object(), *list;

	ht_json_set_integer(json, "version", 1);
	ht_json_set_integer(json, "tasks", nodes->list->count);
	ht_json_set_integer(json, "done", figures.tasks[TASK_DONE]);
	ht_json_set_integer(json, "failed", figures.tasks[TASK_FAILED]);
	ht_json_set_integer(json, "unfinished", figures.tasks[TASK_PENDING]);
	ht_json_set_integer(json, "done_earlier", figures.tasks[TASK_SKIPPED]);
	ht_json_set_integer(json, "retries", session->retried);
	ht_json_set_text(json, "resource",
			 (resource == ON_GPUS) ? "gpu" : "cpu");
	ht_balance_quality_json(json, &figures.actual);
	ht_balance_quality_json(ht_json_add_object(json, "equal_shares"),
				&figures.equal);
	list = ht_json_add_array(json, "nodes");
	for (size_t i = 0; i < nodes->count; i++) {
		const run_node_t *node = &nodes->items[i];
		json_object *entry = json_object_new_object();

		ht_json_set_text(entry, "name", node->allocated->name);
		ht_json_set_number(entry, "factor", _factor(node, resource));
		ht_json_set_number(entry, "observed_factor",
				   _observed_factor(nodes, node, resource));
		ht_json_set_integer(entry, "tasks", node->finished);
		ht_json_set_number(entry, "busy_seconds",
				   _busy_seconds(node, resource));
		ht_json_set_bool(entry, "lost", node->state == NODE_LOST);
		json_object_array_add(list, entry);
	}
	return json;
}
