/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/nodes.h"

#include <math.h>
#include <stdlib.h>

/* A configured factor counts for as much as this many observed tasks. */
#define PRIOR_TASKS 2
/* Recent speed is averaged over about this many tasks in each task slot. */
#define MEMORY_TASKS 20
#define LEAST_SECONDS 1e-6

int run_node_gpu_type(const run_node_t *node, size_t slot)
{
	for (size_t g = 0; g < node->hardware.gpu_types; g++)
		if (!strcasecmp(node->hardware.gpus[g].type,
				node->allocated->gpus[slot].type))
			return (int) g;
	return -1;
}

static void _describe_gpus(run_node_t *node)
{
	const allocated_gpu_t *gpus = node->allocated->gpus;

	for (size_t i = 0; i < node->allocated->gpu_count; i++) {
		int type;

		ht_node_add_gpus(&node->hardware, gpus[i].type, 1);
		/* A grant takes the least factor first: make that the best. */
		if ((type = run_node_gpu_type(node, i)) >= 0)
			node->hardware.gpus[type].factor = 1 / gpus[i].factor;
	}
}

void run_nodes_init(run_nodes_t *nodes, const allocation_t *allocation,
		    task_list_t *list)
{
	*nodes = (run_nodes_t){
		.allocation = allocation,
		.list = list,
		.items = ht_alloc(allocation->node_count, sizeof(run_node_t)),
		.count = allocation->node_count,
	};
	for (size_t i = 0; i < nodes->count; i++) {
		const allocated_node_t *node = &allocation->nodes[i];

		nodes->items[i] = (run_node_t){
			.allocated = node,
			.cpus = ht_alloc(node->cpus, sizeof(attempt_t *)),
			.gpus = ht_alloc(node->gpu_count, sizeof(attempt_t *)),
			.free_cpus = node->cpus,
			.hardware = { .cpus = node->cpus,
				      .threads = 1,
				      .sockets = 1 },
		};
		_describe_gpus(&nodes->items[i]);
	}
}

void run_nodes_free(run_nodes_t *nodes)
{
	for (size_t i = 0; i < nodes->count; i++) {
		free(nodes->items[i].cpus);
		free(nodes->items[i].gpus);
		free(nodes->items[i].queue);
		free(nodes->items[i].hardware.gpus);
	}
	free(nodes->items);
	free(nodes->booked_nodes);
}

static bool _suits(const run_node_t *node, size_t slot, const shape_t *shape,
		   double least)
{
	const allocated_gpu_t *gpu = &node->allocated->gpus[slot];

	return (gpu->factor >= least) &&
	       ht_gpu_matches(gpu->type, shape->request.gpu);
}

static uint32_t _suitable_gpus(const run_node_t *node, const shape_t *shape,
			       double least, bool only_free)
{
	uint32_t count = 0;

	for (size_t i = 0; i < node->allocated->gpu_count; i++)
		count += (!only_free || !node->gpus[i]) &&
			 _suits(node, i, shape, least);
	return count;
}

uint32_t run_node_task_slots(const run_node_t *node, const shape_t *shape)
{
	uint32_t slots = node->allocated->cpus / shape_node_cpus(shape), gpus;

	if (!shape->request.gpus)
		return slots;
	gpus = _suitable_gpus(node, shape, 0, false);
	/*
	 * A step may ask only for GPU types that its job named: all must suit.
	 */
	if (shape->step && (gpus < node->allocated->gpu_count))
		return 0;
	return HT_MIN(slots, gpus / shape->request.gpus);
}

bool run_nodes_can_run(const run_nodes_t *nodes, const shape_t *shape)
{
	uint32_t found = 0;

	for (size_t i = 0; (i < nodes->count) && (found < shape->request.nodes);
	     i++) {
		const run_node_t *node = &nodes->items[i];

		if (i && (node->allocated->component !=
			  node[-1].allocated->component))
			found = 0;
		found += (node->state != NODE_LOST) &&
			 run_node_task_slots(node, shape);
	}
	return found == shape->request.nodes;
}

double run_node_factor(const run_node_t *node, const shape_t *shape)
{
	double factor =
		shape->request.gpus ? HT_MAX_FACTOR : node->allocated->factor;

	for (size_t i = 0;
	     shape->request.gpus && (i < node->allocated->gpu_count); i++)
		if (_suits(node, i, shape, 0))
			factor = fmin(factor, node->allocated->gpus[i].factor);
	return factor;
}

double run_node_planned_factor(const run_node_t *node, const shape_t *shape,
			       const ht_resources_t *holds)
{
	double factor = HT_MAX_FACTOR;

	if (!shape_picks_gpus(shape))
		return run_node_factor(node, shape);
	for (size_t i = 0; i < node->allocated->gpu_count; i++) {
		int type = run_node_gpu_type(node, i);

		if ((type >= 0) && holds->of[HT_FIRST_GPU + type])
			factor = fmin(factor, node->allocated->gpus[i].factor);
	}
	return factor;
}

double run_node_held_factor(const run_node_t *node, const attempt_t *attempt)
{
	double factor = HT_MAX_FACTOR;

	if (!shape_picks_gpus(attempt->shape))
		return run_node_factor(node, attempt->shape);
	for (size_t i = 0; i < node->allocated->gpu_count; i++)
		if (node->gpus[i] == attempt)
			factor = fmin(factor, node->allocated->gpus[i].factor);
	return factor;
}

double run_nodes_scale(const run_nodes_t *nodes, resource_t resource)
{
	const timing_t *timing = &nodes->overall[resource];

	if (!timing->tasks)
		timing = &nodes->overall[(resource == ON_CPUS) ? ON_GPUS
							       : ON_CPUS];
	return timing->tasks ? (timing->actual / timing->expected) : 0;
}

static double _correction(const timing_t *timing, double scale)
{
	double expected = timing->expected * scale, prior;

	if (!timing->tasks)
		return 1;
	prior = PRIOR_TASKS * fmin(expected, timing->actual) / timing->tasks;
	return (expected + prior) / (timing->actual + prior);
}

double run_nodes_correction(const run_nodes_t *nodes, const run_node_t *node,
			    resource_t resource)
{
	return _correction(&node->recent[resource],
			   run_nodes_scale(nodes, resource));
}

double run_nodes_overall_correction(const run_nodes_t *nodes,
				    const run_node_t *node, resource_t resource)
{
	const timing_t *timing = &node->overall[resource];

	return timing->tasks
		       ? (timing->expected * run_nodes_scale(nodes, resource) /
			  timing->actual)
		       : 1;
}

/*
 * Slurm picks a step's CPUs and GPUs, and could pick those of a worker's task.
 * So a node runs either steps or its worker's tasks.
 */
static bool _fits(const run_node_t *node, const shape_t *shape, double least)
{
	return (node->state == NODE_READY) &&
	       (node->free_cpus >= shape_node_cpus(shape)) &&
	       ((node->free_cpus == node->allocated->cpus) ||
		(node->runs_steps == shape->step)) &&
	       (!shape->request.gpus ||
		(_suitable_gpus(node, shape, least, true) >=
		 shape->request.gpus));
}

/* The slowest that will do, since faster ones may be planned for others. */
static size_t _free_gpu(const run_node_t *node, const shape_t *shape,
			double least)
{
	const allocated_gpu_t *gpus = node->allocated->gpus;
	size_t best = SIZE_MAX;

	for (size_t i = 0; i < node->allocated->gpu_count; i++)
		if (!node->gpus[i] && _suits(node, i, shape, least) &&
		    ((best == SIZE_MAX) ||
		     (gpus[i].factor < gpus[best].factor)))
			best = i;
	return best;
}

static void _occupy(run_node_t *node, attempt_t *attempt, double least)
{
	uint32_t cpus = shape_node_cpus(attempt->shape);
	uint32_t gpus = attempt->shape->request.gpus;

	node->queue_head++;
	node->runs_steps = attempt->shape->step;
	node->free_cpus -= cpus;
	for (size_t i = 0; cpus; i++) {
		if (!node->cpus[i]) {
			node->cpus[i] = attempt;
			cpus--;
		}
	}
	while (gpus--)
		node->gpus[_free_gpu(node, attempt->shape, least)] = attempt;
}

static const run_booking_t *_next_booking(const run_node_t *node)
{
	return (node->queue_head < node->queue_length)
		       ? &node->queue[node->queue_head]
		       : NULL;
}

attempt_t *run_nodes_start_next(run_nodes_t *nodes, run_node_t *node,
				double now)
{
	const run_booking_t *booking = _next_booking(node);
	const uint32_t *indexes;
	const shape_t *shape;
	attempt_t *attempt;
	task_t *task;

	if (!booking)
		return NULL;
	task = &nodes->list->tasks[booking->task];
	shape = &nodes->list->shapes[task->shape];
	indexes = &nodes->booked_nodes[booking->first_node];
	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		const run_booking_t *next =
			_next_booking(&nodes->items[indexes[i]]);

		if (!next || (next->task != booking->task) ||
		    !_fits(&nodes->items[indexes[i]], shape,
			   booking->gpu_factor))
			return NULL;
	}
	attempt = ht_alloc(1, sizeof(*attempt) + (shape->request.nodes *
						  sizeof(*indexes)));
	*attempt = (attempt_t){ .task = task, .shape = shape, .started = now };
	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		attempt->nodes[i] = indexes[i];
		_occupy(&nodes->items[indexes[i]], attempt,
			booking->gpu_factor);
	}
	task->state = TASK_RUNNING;
	return attempt;
}

double run_nodes_attempt_factor(const run_nodes_t *nodes,
				const attempt_t *attempt)
{
	double factor = INFINITY;

	for (uint32_t i = 0; i < attempt->shape->request.nodes; i++)
		factor = fmin(factor, run_node_held_factor(
					      &nodes->items[attempt->nodes[i]],
					      attempt));
	return factor;
}

static void _add_timing(timing_t *timing, double kept, double expected,
			double actual)
{
	timing->expected = (timing->expected * kept) + expected;
	timing->actual = (timing->actual * kept) + fmax(actual, LEAST_SECONDS);
	timing->tasks = (timing->tasks * kept) + 1;
}

void run_nodes_record(run_nodes_t *nodes, const attempt_t *attempt,
		      double seconds, bool succeeded)
{
	const shape_t *shape = attempt->shape;
	resource_t resource = shape_resource(shape);
	double factor = run_nodes_attempt_factor(nodes, attempt);
	double expected = attempt->task->size / factor;

	attempt->task->seconds = seconds;
	if (succeeded)
		_add_timing(&nodes->overall[resource], 1, expected, seconds);
	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		run_node_t *node = &nodes->items[attempt->nodes[i]];
		double memory = MEMORY_TASKS * run_node_task_slots(node, shape);

		node->busy[ON_CPUS] += seconds * shape_node_cpus(shape);
		node->busy[ON_GPUS] += seconds * shape->request.gpus;
		node->finished++;
		/* A step's faster nodes only waited for the slowest. */
		if (run_node_held_factor(node, attempt) > factor)
			continue;
		attempt->task->node = attempt->nodes[i];
		if (!succeeded)
			continue;
		_add_timing(&node->overall[resource], 1, expected, seconds);
		_add_timing(&node->recent[resource], 1 - (1 / memory), expected,
			    seconds);
	}
}

void run_nodes_release(run_nodes_t *nodes, attempt_t *attempt)
{
	for (uint32_t i = 0; i < attempt->shape->request.nodes; i++) {
		run_node_t *node = &nodes->items[attempt->nodes[i]];

		node->free_cpus += shape_node_cpus(attempt->shape);
		for (size_t slot = 0; slot < node->allocated->cpus; slot++)
			if (node->cpus[slot] == attempt)
				node->cpus[slot] = NULL;
		for (size_t slot = 0; slot < node->allocated->gpu_count; slot++)
			if (node->gpus[slot] == attempt)
				node->gpus[slot] = NULL;
	}
	free(attempt);
}
