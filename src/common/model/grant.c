/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/grant.h"

#include <stdlib.h>
#include <string.h>

static uint64_t _divide_up(uint64_t amount, uint64_t unit)
{
	return (unit == 1) ? amount : ((amount + unit - 1) / unit);
}

static uint32_t _job_gpus(const ht_request_t *request)
{
	return (request->gpus_per == HT_PER_JOB) ? request->gpus : 0;
}

ht_job_part_t ht_whole_job(const ht_request_t *request)
{
	return (ht_job_part_t){ ht_request_tasks(request), _job_gpus(request) };
}

ht_job_part_t ht_least_part(const ht_request_t *request)
{
	if (!ht_request_may_span(request))
		return ht_whole_job(request);
	return (ht_job_part_t){ request->tasks
					? 1
					: HT_MAX(request->tasks_per_node, 1),
				HT_MIN(_job_gpus(request), 1) };
}

static uint64_t _gpus_wanted(const ht_request_t *request, ht_job_part_t part)
{
	if (request->gpus_per == HT_PER_JOB)
		return part.gpus;
	return (uint64_t) request->gpus *
	       ((request->gpus_per == HT_PER_TASK) ? part.tasks : 1);
}

/* Gives how many it could not find. */
static uint64_t _take_gpus(const ht_request_t *request, uint64_t wanted,
			   const ht_node_t *node, const ht_resources_t *free,
			   ht_resources_t *holds)
{
	for (unsigned tried = 0; wanted;) {
		int type = -1;
		uint64_t taken;
		int32_t unit;

		for (int g = 0; g < (int) node->gpu_types; g++)
			if (!(tried & (1U << g)) &&
			    (!request->shards || node->gpus[g].shards) &&
			    ht_gpu_matches(node->gpus[g].type, request->gpu) &&
			    ((type < 0) ||
			     (node->gpus[g].factor < node->gpus[type].factor)))
				type = g;
		if (type < 0)
			break;
		tried |= 1U << type;
		unit = request->shards ? 1 : ht_gpu_units(&node->gpus[type]);
		taken = HT_MAX(free->of[HT_FIRST_GPU + type], 0) / unit;
		taken = HT_MIN(taken, wanted);
		holds->of[HT_FIRST_GPU + type] = (int32_t) taken * unit;
		wanted -= taken;
	}
	return wanted;
}

typedef struct {
	uint64_t megabytes;
	ht_per_t per;
} memory_request_t;

static memory_request_t _memory_or_default(const ht_select_rules_t *rules,
					   const ht_request_t *request)
{
	if (request->memory_per)
		return (memory_request_t){ request->memory_mb,
					   request->memory_per };
	if (request->gpus && !request->shards && rules->default_gpu_memory_mb)
		return (memory_request_t){ rules->default_gpu_memory_mb,
					   HT_PER_GPU };
	return (memory_request_t){ rules->default_memory_mb,
				   rules->default_memory_per
					   ? rules->default_memory_per
					   : HT_PER_NODE };
}

/* Slurm meets MaxMemPerCPU by adding CPUs, which may lower "memory". */
static uint64_t _cpus(const ht_select_rules_t *rules,
		      const ht_request_t *request, uint32_t tasks,
		      uint64_t gpus, uint32_t threads, memory_request_t *memory)
{
	uint64_t per_task = HT_MAX(request->cpus_per_task, 1),
		 most = rules->max_cpu_memory_mb, cpus = request->min_cpus,
		 per_gpu = request->cpus_per_gpu;
	uint32_t tasks_per_core = request->tasks_per_core
					  ? request->tasks_per_core
					  : rules->one_task_per_core;

	if (most && (memory->per == HT_PER_CPU) && (memory->megabytes > most)) {
		uint64_t times = _divide_up(memory->megabytes, most);

		per_task *= times;
		memory->megabytes = _divide_up(memory->megabytes, times);
	} else if (most && (memory->per == HT_PER_NODE)) {
		cpus = HT_MAX(cpus, _divide_up(memory->megabytes, most));
	}
	if (!per_gpu && !request->cpus_per_task && !request->shards)
		per_gpu = rules->default_gpu_cpus;
	cpus = HT_MAX(cpus, per_gpu * gpus);
	cpus = HT_MAX(cpus, per_task * tasks);
	if (tasks_per_core == 1)
		cpus = HT_MAX(cpus,
			      _divide_up(per_task, threads) * threads * tasks);
	return cpus;
}

/* The job gets whole sockets. */
static uint64_t _socket_cores(const ht_node_t *node, uint64_t cores)
{
	uint64_t all_cores = node->cpus / node->threads,
		 per_socket = _divide_up(all_cores, node->sockets);

	return HT_MIN(_divide_up(cores, per_socket) * per_socket, all_cores);
}

static uint64_t _megabytes(memory_request_t memory, const ht_node_t *node,
			   uint64_t cpus, uint64_t gpus)
{
	if (memory.per == HT_PER_NODE)
		return memory.megabytes ? memory.megabytes : node->memory_mb;
	return memory.megabytes * ((memory.per == HT_PER_GPU) ? gpus : cpus);
}

ht_shortage_t ht_grant(const ht_select_rules_t *rules,
		       const ht_request_t *request, ht_job_part_t part,
		       const ht_node_t *node, const ht_resources_t *free,
		       ht_resources_t *holds)
{
	memory_request_t memory = _memory_or_default(rules, request);
	uint32_t threads =
		request->threads_per_core
			? HT_MIN(request->threads_per_core, node->threads)
			: node->threads;
	uint64_t all_cores = node->cpus / node->threads,
		 gpus = _gpus_wanted(request, part), cpus, cores, megabytes;
	bool whole_node = request->exclusive || rules->whole_nodes;

	*holds = (ht_resources_t){ 0 };
	if (_take_gpus(request, gpus, node, free, holds))
		return HT_LACKS_GPUS;
	if (whole_node && gpus)
		gpus = ht_node_gpu_count(node, request->gpu);
	if ((request->memory_per == HT_PER_NODE) && !memory.megabytes)
		memory.megabytes = node->memory_mb;
	cpus = _cpus(rules, request, part.tasks, gpus, threads, &memory);
	cores = _divide_up(cpus, threads);
	if (cores > all_cores)
		return HT_LACKS_CPUS;
	if (whole_node) {
		*holds = ht_node_capacity(node);
		cores = all_cores;
	} else if (rules->whole_sockets) {
		cores = _socket_cores(node, cores);
	}
	holds->of[HT_CPUS] = (int32_t) (cores * node->threads);
	holds->of[HT_MEMORY] = 0;
	if (!ht_resources_fit(holds, free))
		return HT_LACKS_CPUS;

	if (whole_node || !rules->counts_threads)
		cpus = cores * threads;
	megabytes = _megabytes(memory, node, cpus, gpus);
	/* Even where memory is not counted, the node must have enough. */
	if ((megabytes > node->memory_mb) &&
	    (rules->counts_memory || (request->memory_per == HT_PER_NODE)))
		return HT_LACKS_MEMORY;
	if (rules->counts_memory)
		holds->of[HT_MEMORY] = ht_node_megabytes(megabytes);
	return ht_resources_fit(holds, free) ? HT_LACKS_NOTHING
					     : HT_LACKS_MEMORY;
}

void ht_allocation_begin(ht_allocation_t *allocation,
			 const ht_select_rules_t *rules,
			 const ht_request_t *request)
{
	allocation->rules = rules;
	allocation->request = request;
	allocation->count = 0;
	allocation->left = ht_whole_job(request);
	allocation->evenly = false;
}

bool ht_allocation_is_complete(const ht_allocation_t *allocation)
{
	return !allocation->left.tasks && !allocation->left.gpus;
}

static uint32_t _max_nodes(const ht_request_t *request)
{
	if (!ht_request_may_span(request))
		return 1;
	return request->max_nodes
		       ? HT_MAX(request->max_nodes, ht_request_nodes(request))
		       : UINT32_MAX;
}

static bool _fits(const ht_allocation_t *allocation, ht_job_part_t part,
		  const ht_node_t *node, const ht_resources_t *free,
		  ht_resources_t *holds)
{
	return ht_grant(allocation->rules, allocation->request, part, node,
			free, holds) == HT_LACKS_NOTHING;
}

/* Raises "*count", a field of "*part", as far towards "most" as fits. */
static void _raise(const ht_allocation_t *allocation, ht_job_part_t *part,
		   uint32_t *count, uint32_t most, const ht_node_t *node,
		   const ht_resources_t *free)
{
	uint32_t known = *count;
	ht_resources_t holds;

	for (*count = most; known < most;
	     *count = known + ((most - known + 1) / 2))
		if (_fits(allocation, *part, node, free, &holds))
			known = *count;
		else
			most = *count - 1;
	*count = known;
}

/* The bounds of the next node's part. Each node still to come needs some. */
static void _bound_part(const ht_allocation_t *allocation, ht_job_part_t *least,
			ht_job_part_t *most)
{
	const ht_request_t *request = allocation->request;
	uint32_t nodes = ht_request_nodes(request), count = allocation->count,
		 later = (nodes > count) ? (nodes - count - 1) : 0,
		 allowed = _max_nodes(request) - count;
	ht_job_part_t left = allocation->left;

	*least = *most = ht_least_part(request);
	if (request->tasks)
		most->tasks = left.tasks - later;
	if (request->tasks_per_node)
		most->tasks = HT_MIN(most->tasks, request->tasks_per_node);
	most->gpus = (left.gpus > later) ? (left.gpus - later) : least->gpus;
	if ((allowed == 1) || allocation->evenly) {
		least->tasks =
			HT_MAX(_divide_up(left.tasks, allowed), least->tasks);
		least->gpus = _divide_up(left.gpus, allowed);
	}
}

static void _append(ht_allocation_t *allocation, ht_grant_t grant)
{
	if (allocation->count == allocation->capacity) {
		allocation->capacity = (2 * allocation->capacity) + 1;
		allocation->grants =
			ht_realloc(allocation->grants, allocation->capacity,
				   sizeof(grant));
	}
	allocation->grants[allocation->count++] = grant;
}

bool ht_allocation_add(ht_allocation_t *allocation, const ht_cluster_t *cluster,
		       uint32_t node, const ht_resources_t *free)
{
	const ht_node_t *hardware = &cluster->nodes[node];
	ht_job_part_t *left = &allocation->left, part, most;
	ht_grant_t grant = { .node = node };

	if (free->of[HT_CPUS] <= 0)
		return false;
	_bound_part(allocation, &part, &most);
	if ((allocation->request->tasks && (part.tasks > most.tasks)) ||
	    !_fits(allocation, part, hardware, free, &grant.holds))
		return false;
	if ((most.tasks > part.tasks) || (most.gpus > part.gpus)) {
		_raise(allocation, &part, &part.gpus, most.gpus, hardware,
		       free);
		_raise(allocation, &part, &part.tasks,
		       HT_MIN(most.tasks, (uint32_t) free->of[HT_CPUS]),
		       hardware, free);
		/* Every node has a task, and one of the job's GPUs. */
		part.gpus -= (part.gpus > 1) && (part.gpus == left->gpus) &&
			     (part.tasks < left->tasks);
		part.tasks -= allocation->request->tasks && (part.tasks > 1) &&
			      (part.tasks == left->tasks) &&
			      (part.gpus < left->gpus);
		_fits(allocation, part, hardware, free, &grant.holds);
	}
	if (allocation->request->tasks && (part.tasks == left->tasks) &&
	    (part.gpus < left->gpus))
		return false;
	left->tasks -= HT_MIN(part.tasks, left->tasks);
	left->gpus -= HT_MIN(part.gpus, left->gpus);
	_append(allocation, grant);
	return true;
}

bool ht_allocation_retry(ht_allocation_t *allocation)
{
	if (ht_allocation_is_complete(allocation) || allocation->evenly ||
	    !allocation->request->max_nodes ||
	    (allocation->count + 1 < _max_nodes(allocation->request)) ||
	    !allocation->count)
		return false;
	ht_allocation_begin(allocation, allocation->rules, allocation->request);
	return allocation->evenly = true;
}

bool ht_allocation_on_idle(ht_allocation_t *allocation,
			   const ht_cluster_t *cluster, const uint32_t *nodes,
			   size_t count)
{
	do {
		for (size_t i = 0;
		     (i < count) && !ht_allocation_is_complete(allocation);
		     i++) {
			ht_resources_t idle =
				ht_node_capacity(&cluster->nodes[nodes[i]]);

			ht_allocation_add(allocation, cluster, nodes[i], &idle);
		}
	} while (ht_allocation_retry(allocation));
	return ht_allocation_is_complete(allocation);
}

void ht_allocation_copy(ht_allocation_t *to, const ht_allocation_t *from)
{
	ht_allocation_begin(to, from->rules, from->request);
	for (uint32_t i = 0; i < from->count; i++)
		_append(to, from->grants[i]);
	to->left = from->left;
}

void ht_allocation_free(ht_allocation_t *allocation)
{
	free(allocation->grants);
	*allocation = (ht_allocation_t){ 0 };
}
