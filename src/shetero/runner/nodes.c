/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/nodes.h"

#include <math.h>
#include <stdlib.h>

/* A configured factor counts for as much as this many observed tasks. */
#define PRIOR_TASKS 2
/* Recent speed is that of about the last twenty tasks of each lane. */
#define MEMORY_TASKS 20
#define LEAST_SECONDS 1e-6

void fleet_init(fleet_t *fleet, const allocation_t *allocation,
		task_list_t *list)
{
	*fleet = (fleet_t){
		.allocation = allocation,
		.list = list,
		.hosts = ht_alloc(allocation->node_count, sizeof(host_t)),
		.host_count = allocation->node_count,
	};
	for (size_t i = 0; i < fleet->host_count; i++) {
		const allocated_node_t *node = &allocation->nodes[i];

		fleet->hosts[i] = (host_t){
			.node = node,
			.cpus = ht_alloc(node->cpus, sizeof(attempt_t *)),
			.gpus = ht_alloc(node->gpu_count, sizeof(attempt_t *)),
			.free_cpus = node->cpus,
		};
	}
}

void fleet_free(fleet_t *fleet)
{
	for (size_t i = 0; i < fleet->host_count; i++) {
		free(fleet->hosts[i].cpus);
		free(fleet->hosts[i].gpus);
		free(fleet->hosts[i].queue);
	}
	free(fleet->hosts);
	free(fleet->booked_hosts);
}

static uint32_t _suitable_gpus(const host_t *host, const shape_t *shape,
			       bool only_free)
{
	uint32_t count = 0;

	for (size_t i = 0; i < host->node->gpu_count; i++)
		count += (!only_free || !host->gpus[i]) &&
			 ht_gpu_matches(host->node->gpus[i].type,
					shape->gpu_type);
	return count;
}

uint32_t host_lanes(const host_t *host, const shape_t *shape)
{
	uint32_t lanes = host->node->cpus / shape_node_cpus(shape), gpus;

	if (!shape->gpus)
		return lanes;
	gpus = _suitable_gpus(host, shape, false);
	/* A step cannot name a type that its job did not, so any must do. */
	if (shape->step && (gpus < host->node->gpu_count))
		return 0;
	return HT_MIN(lanes, gpus / shape->gpus);
}

bool fleet_can_run(const fleet_t *fleet, const shape_t *shape)
{
	uint32_t found = 0;

	for (size_t i = 0; (i < fleet->host_count) && (found < shape->nodes);
	     i++) {
		const host_t *host = &fleet->hosts[i];

		if (i && (host->node->component != host[-1].node->component))
			found = 0;
		found += (host->state != HOST_LOST) && host_lanes(host, shape);
	}
	return found == shape->nodes;
}

double host_factor(const host_t *host, const shape_t *shape)
{
	double factor = shape->gpus ? HT_MAX_FACTOR : host->node->factor;

	for (size_t i = 0; shape->gpus && (i < host->node->gpu_count); i++)
		if (ht_gpu_matches(host->node->gpus[i].type, shape->gpu_type))
			factor = fmin(factor, host->node->gpus[i].factor);
	return factor;
}

double fleet_scale(const fleet_t *fleet, resource_t resource)
{
	const pace_t *pace = &fleet->overall[resource];

	if (!pace->tasks)
		pace = &fleet->overall[(resource == ON_CPUS) ? ON_GPUS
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

double fleet_correction(const fleet_t *fleet, const host_t *host,
			resource_t resource)
{
	return _correction(&host->recent[resource],
			   fleet_scale(fleet, resource));
}

double fleet_overall_correction(const fleet_t *fleet, const host_t *host,
				resource_t resource)
{
	const pace_t *pace = &host->overall[resource];

	return pace->tasks ? (pace->expected * fleet_scale(fleet, resource) /
			      pace->actual)
			   : 1;
}

/* Slurm picks a step's CPUs and GPUs, so steps and small tasks take turns. */
static bool _fits(const host_t *host, const shape_t *shape)
{
	return (host->state == HOST_READY) &&
	       (host->free_cpus >= shape_node_cpus(shape)) &&
	       ((host->free_cpus == host->node->cpus) ||
		(host->runs_steps == shape->step)) &&
	       (!shape->gpus ||
		(_suitable_gpus(host, shape, true) >= shape->gpus));
}

static void _occupy(host_t *host, attempt_t *attempt)
{
	uint32_t cpus = shape_node_cpus(attempt->shape);
	uint32_t gpus = attempt->shape->gpus;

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
				   attempt->shape->gpu_type)) {
			host->gpus[i] = attempt;
			gpus--;
		}
	}
}

static const booking_t *_next_booking(const host_t *host)
{
	return (host->queue_head < host->queue_length)
		       ? &host->queue[host->queue_head]
		       : NULL;
}

attempt_t *fleet_start_next(fleet_t *fleet, host_t *host, double now)
{
	const booking_t *booking = _next_booking(host);
	const uint32_t *hosts;
	const shape_t *shape;
	attempt_t *attempt;
	task_t *task;

	if (!booking)
		return NULL;
	task = &fleet->list->tasks[booking->task];
	shape = &fleet->list->shapes[task->shape];
	hosts = &fleet->booked_hosts[booking->first_host];
	for (uint32_t i = 0; i < shape->nodes; i++) {
		const booking_t *next = _next_booking(&fleet->hosts[hosts[i]]);

		if (!next || (next->task != booking->task) ||
		    !_fits(&fleet->hosts[hosts[i]], shape))
			return NULL;
	}
	attempt =
		ht_alloc(1, sizeof(*attempt) + (shape->nodes * sizeof(*hosts)));
	*attempt = (attempt_t){ .task = task, .shape = shape, .started = now };
	for (uint32_t i = 0; i < shape->nodes; i++) {
		attempt->hosts[i] = hosts[i];
		_occupy(&fleet->hosts[hosts[i]], attempt);
	}
	task->state = TASK_RUNNING;
	return attempt;
}

double fleet_attempt_factor(const fleet_t *fleet, const attempt_t *attempt)
{
	double factor = INFINITY;

	for (uint32_t i = 0; i < attempt->shape->nodes; i++)
		factor = fmin(factor,
			      host_factor(&fleet->hosts[attempt->hosts[i]],
					  attempt->shape));
	return factor;
}

static void _add_pace(pace_t *pace, double kept, double expected, double actual)
{
	pace->expected = (pace->expected * kept) + expected;
	pace->actual = (pace->actual * kept) + fmax(actual, LEAST_SECONDS);
	pace->tasks = (pace->tasks * kept) + 1;
}

void fleet_record(fleet_t *fleet, const attempt_t *attempt, double seconds,
		  bool succeeded)
{
	const shape_t *shape = attempt->shape;
	resource_t resource = shape_resource(shape);
	double factor = fleet_attempt_factor(fleet, attempt);
	double expected = attempt->task->size / factor;

	attempt->task->seconds = seconds;
	if (succeeded)
		_add_pace(&fleet->overall[resource], 1, expected, seconds);
	for (uint32_t i = 0; i < shape->nodes; i++) {
		host_t *host = &fleet->hosts[attempt->hosts[i]];
		double memory = MEMORY_TASKS * host_lanes(host, shape);

		host->busy[ON_CPUS] += seconds * shape_node_cpus(shape);
		host->busy[ON_GPUS] += seconds * shape->gpus;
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

void fleet_release(fleet_t *fleet, attempt_t *attempt)
{
	for (uint32_t i = 0; i < attempt->shape->nodes; i++) {
		host_t *host = &fleet->hosts[attempt->hosts[i]];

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
