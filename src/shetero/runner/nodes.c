/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/nodes.h"

#include <math.h>
#include <stdlib.h>

/* A configured factor counts for as much as this many observed tasks. */
#define PRIOR_TASKS 2
/* Recent speed is that of about the last twenty tasks of each lane. */
#define MEMORY_TASKS 20
#define LEAST_SECONDS 1e-6

void run_nodes_init(run_nodes_t *nodes, const allocation_t *allocation,
		    task_list_t *list)
{
	*nodes = (run_nodes_t){
		.allocation = allocation,
		.list = list,
		.hosts = ht_alloc(allocation->node_count, sizeof(run_node_t)),
		.host_count = allocation->node_count,
	};
	for (size_t i = 0; i < nodes->host_count; i++) {
		const allocated_node_t *node = &allocation->nodes[i];

		nodes->hosts[i] = (run_node_t){
			.node = node,
			.cpus = ht_alloc(node->cpus, sizeof(attempt_t *)),
			.gpus = ht_alloc(node->gpu_count, sizeof(attempt_t *)),
			.free_cpus = node->cpus,
			.hardware = { .cpus = node->cpus,
				      .threads = 1,
				      .sockets = 1 },
		};
		for (size_t g = 0; g < node->gpu_count; g++)
			ht_node_add_gpus(&nodes->hosts[i].hardware,
					 node->gpus[g].type, 1);
	}
}

void run_nodes_free(run_nodes_t *nodes)
{
	for (size_t i = 0; i < nodes->host_count; i++) {
		free(nodes->hosts[i].cpus);
		free(nodes->hosts[i].gpus);
		free(nodes->hosts[i].queue);
		free(nodes->hosts[i].hardware.gpus);
	}
	free(nodes->hosts);
	free(nodes->booked_hosts);
}

static uint32_t _suitable_gpus(const run_node_t *host, const shape_t *shape,
			       bool only_free)
{
	uint32_t count = 0;

	for (size_t i = 0; i < host->node->gpu_count; i++)
		count += (!only_free || !host->gpus[i]) &&
			 ht_gpu_matches(host->node->gpus[i].type,
					shape->request.gpu);
	return count;
}

uint32_t host_task_slots(const run_node_t *host, const shape_t *shape)
{
	uint32_t slots = host->node->cpus / shape_node_cpus(shape), gpus;

	if (!shape->request.gpus)
		return slots;
	gpus = _suitable_gpus(host, shape, false);
	/* A step cannot name a type that its job did not, so any must do. */
	if (shape->step && (gpus < host->node->gpu_count))
		return 0;
	return HT_MIN(slots, gpus / shape->request.gpus);
}

bool run_nodes_can_run(const run_nodes_t *nodes, const shape_t *shape)
{
	uint32_t found = 0;

	for (size_t i = 0;
	     (i < nodes->host_count) && (found < shape->request.nodes); i++) {
		const run_node_t *host = &nodes->hosts[i];

		if (i && (host->node->component != host[-1].node->component))
			found = 0;
		found += (host->state != HOST_LOST) &&
			 host_task_slots(host, shape);
	}
	return found == shape->request.nodes;
}

double host_factor(const run_node_t *host, const shape_t *shape)
{
	double factor =
		shape->request.gpus ? HT_MAX_FACTOR : host->node->factor;

	for (size_t i = 0; shape->request.gpus && (i < host->node->gpu_count);
	     i++)
		if (ht_gpu_matches(host->node->gpus[i].type,
				   shape->request.gpu))
			factor = fmin(factor, host->node->gpus[i].factor);
	return factor;
}

double run_nodes_scale(const run_nodes_t *nodes, resource_t resource)
{
	const pace_t *pace = &nodes->overall[resource];

	if (!pace->tasks)
		pace = &nodes->overall[(resource == ON_CPUS) ? ON_GPUS
							     : ON_CPUS];
	return pace->tasks ? (pace->actual / pace->expected) : 0;
}

static double _correction(const pace_t *pace, double scale)
{
	double expected = pace->expected * scale, prior;

	if (!pace->tasks)
		return 1;
	prior = PRIOR_TASKS * fmin(expected, pace->actual) / pace->tasks;
	return (expected + prior) / (pace->actual + prior);
}

double run_nodes_correction(const run_nodes_t *nodes, const run_node_t *host,
			    resource_t resource)
{
	return _correction(&host->recent[resource],
			   run_nodes_scale(nodes, resource));
}

double run_nodes_overall_correction(const run_nodes_t *nodes,
				    const run_node_t *host, resource_t resource)
{
	const pace_t *pace = &host->overall[resource];

	return pace->tasks ? (pace->expected *
			      run_nodes_scale(nodes, resource) / pace->actual)
			   : 1;
}

/* Slurm picks a step's CPUs and GPUs, so steps and small tasks take turns. */
static bool _fits(const run_node_t *host, const shape_t *shape)
{
	return (host->state == HOST_READY) &&
	       (host->free_cpus >= shape_node_cpus(shape)) &&
	       ((host->free_cpus == host->node->cpus) ||
		(host->runs_steps == shape->step)) &&
	       (!shape->request.gpus ||
		(_suitable_gpus(host, shape, true) >= shape->request.gpus));
}

static void _occupy(run_node_t *host, attempt_t *attempt)
{
	uint32_t cpus = shape_node_cpus(attempt->shape);
	uint32_t gpus = attempt->shape->request.gpus;

	host->queue_head++;
	host->runs_steps = attempt->shape->step;
	host->free_cpus -= cpus;
	for (size_t i = 0; cpus; i++) {
		if (!host->cpus[i]) {
			host->cpus[i] = attempt;
			cpus--;
		}
	}
	for (size_t i = 0; gpus; i++) {
		if (!host->gpus[i] &&
		    ht_gpu_matches(host->node->gpus[i].type,
				   attempt->shape->request.gpu)) {
			host->gpus[i] = attempt;
			gpus--;
		}
	}
}

static const run_booking_t *_next_booking(const run_node_t *host)
{
	return (host->queue_head < host->queue_length)
		       ? &host->queue[host->queue_head]
		       : NULL;
}

attempt_t *run_nodes_start_next(run_nodes_t *nodes, run_node_t *host,
				double now)
{
	const run_booking_t *booking = _next_booking(host);
	const uint32_t *hosts;
	const shape_t *shape;
	attempt_t *attempt;
	task_t *task;

	if (!booking)
		return NULL;
	task = &nodes->list->tasks[booking->task];
	shape = &nodes->list->shapes[task->shape];
	hosts = &nodes->booked_hosts[booking->first_host];
	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		const run_booking_t *next =
			_next_booking(&nodes->hosts[hosts[i]]);

		if (!next || (next->task != booking->task) ||
		    !_fits(&nodes->hosts[hosts[i]], shape))
			return NULL;
	}
	attempt = ht_alloc(1, sizeof(*attempt) +
				      (shape->request.nodes * sizeof(*hosts)));
	*attempt = (attempt_t){ .task = task, .shape = shape, .started = now };
	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		attempt->hosts[i] = hosts[i];
		_occupy(&nodes->hosts[hosts[i]], attempt);
	}
	task->state = TASK_RUNNING;
	return attempt;
}

double run_nodes_attempt_factor(const run_nodes_t *nodes,
				const attempt_t *attempt)
{
	double factor = INFINITY;

	for (uint32_t i = 0; i < attempt->shape->request.nodes; i++)
		factor = fmin(factor,
			      host_factor(&nodes->hosts[attempt->hosts[i]],
					  attempt->shape));
	return factor;
}

static void _add_pace(pace_t *pace, double kept, double expected, double actual)
{
	pace->expected = (pace->expected * kept) + expected;
	pace->actual = (pace->actual * kept) + fmax(actual, LEAST_SECONDS);
	pace->tasks = (pace->tasks * kept) + 1;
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
		_add_pace(&nodes->overall[resource], 1, expected, seconds);
	for (uint32_t i = 0; i < shape->request.nodes; i++) {
		run_node_t *host = &nodes->hosts[attempt->hosts[i]];
		double memory = MEMORY_TASKS * host_task_slots(host, shape);

		host->busy[ON_CPUS] += seconds * shape_node_cpus(shape);
		host->busy[ON_GPUS] += seconds * shape->request.gpus;
		host->finished++;
		/* A step's faster nodes only waited for the slowest. */
		if (host_factor(host, shape) > factor)
			continue;
		attempt->task->host = attempt->hosts[i];
		if (!succeeded)
			continue;
		_add_pace(&host->overall[resource], 1, expected, seconds);
		_add_pace(&host->recent[resource], 1 - (1 / memory), expected,
			  seconds);
	}
}

void run_nodes_release(run_nodes_t *nodes, attempt_t *attempt)
{
	for (uint32_t i = 0; i < attempt->shape->request.nodes; i++) {
		run_node_t *host = &nodes->hosts[attempt->hosts[i]];

		host->free_cpus += shape_node_cpus(attempt->shape);
		for (size_t slot = 0; slot < host->node->cpus; slot++)
			if (host->cpus[slot] == attempt)
				host->cpus[slot] = NULL;
		for (size_t slot = 0; slot < host->node->gpu_count; slot++)
			if (host->gpus[slot] == attempt)
				host->gpus[slot] = NULL;
	}
	free(attempt);
}
