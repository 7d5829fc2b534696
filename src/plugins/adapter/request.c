/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/request.h"

#include <inttypes.h>

static uint16_t _short_or_0(uint16_t value)
{
	return (value >= NO_VAL16) ? 0 : value;
}

static uint32_t _count_or_0(uint32_t value)
{
	return (value >= NO_VAL) ? 0 : value;
}

static int _read_gres(void *item, void *context)
{
	const gres_state_t *gres = item;
	const gres_job_state_t *wanted = gres->gres_data;
	ht_request_t *request = context;
	const struct {
		uint64_t count;
		ht_per_t per;
	} amounts[] = { { wanted->gres_per_node, HT_PER_NODE },
			{ wanted->gres_per_task, HT_PER_TASK },
			{ wanted->gres_per_socket, HT_PER_SOCKET },
			{ wanted->gres_per_job, HT_PER_JOB } };
	ht_tres_t tres = { 0 };
	size_t at = 0;

	while ((at < HT_COUNT(amounts)) && !amounts[at].count)
		at++;
	if (!gres->gres_name || (at == HT_COUNT(amounts)))
		return 0;
	snprintf(tres.name, sizeof(tres.name), "%s", gres->gres_name);
	snprintf(tres.typed_name, sizeof(tres.typed_name), "%s%s%s",
		 gres->gres_name, wanted->type_name ? ":" : "",
		 wanted->type_name ? wanted->type_name : "");
	snprintf(tres.count, sizeof(tres.count), "%" PRIu64, amounts[at].count);
	if (!ht_request_set_gres(request, &tres, amounts[at].per,
				 &shared.site->settings))
		return 0;
	request->cpus_per_gpu = _short_or_0(wanted->cpus_per_gres);
	if (wanted->mem_per_gres && (wanted->mem_per_gres != NO_VAL64)) {
		request->memory_mb = wanted->mem_per_gres;
		request->memory_per = HT_PER_GPU;
	}
	return 1;
}

ht_request_t request_read(job_record_t *job)
{
	const details_t *details = job->details;
	const multi_core_data_t *cores = details->mc_ptr;
	uint64_t memory = details->pn_min_memory;
	ht_request_t request = {
		.nodes = _count_or_0(details->min_nodes),
		.max_nodes = _count_or_0(details->max_nodes),
		.tasks = _count_or_0(details->num_tasks),
		.tasks_per_node = _short_or_0(details->ntasks_per_node),
		.tasks_per_core =
			cores ? _short_or_0(cores->ntasks_per_core) : 0,
		.threads_per_core =
			cores ? _short_or_0(cores->threads_per_core) : 0,
		.cpus_per_task = _short_or_0(details->cpus_per_task),
		.min_cpus = HT_MIN(_count_or_0(details->pn_min_cpus),
				   HT_MAX_TASK_CPUS),
		.exclusive = compat_wants_whole_node(details) ||
			     (job->part_ptr && !job->part_ptr->max_share),
	};

	/* Slurm writes 1 for "not stated", and then applies DefCpuPerGPU. */
	if (request.cpus_per_task == 1)
		request.cpus_per_task = 0;
	if (details->overcommit)
		request.tasks = request.tasks_per_node = 0;
	/*
	 * Its 0 is the whole node if the user asked so, and else the default.
	 */
	if ((memory != NO_VAL64) &&
	    (memory || (job->bit_flags & JOB_MEM_SET))) {
		request.memory_mb = memory & ~MEM_PER_CPU;
		request.memory_per =
			((memory & MEM_PER_CPU) && request.memory_mb)
				? HT_PER_CPU
				: HT_PER_NODE;
	}
	if (job->gres_list_req)
		list_find_first(job->gres_list_req, _read_gres, &request);
	return request;
}

typedef struct {
	const ht_node_t *node;
	uint32_t position; /* among the job's nodes */
	ht_resources_t *holds;
} gres_reading_t;

/* An untyped entry does not say which of a node's types it took. */
static void _hold_gpus(const gres_reading_t *reading, const char *type,
		       uint64_t count, bool shards)
{
	const ht_node_t *node = reading->node;

	for (size_t g = 0; g < node->gpu_types; g++) {
		const ht_gpus_t *gpus = &node->gpus[g];
		int32_t *held = &reading->holds->of[HT_FIRST_GPU + g];
		int32_t unit = shards ? 1 : ht_gpu_units(gpus);
		uint64_t room =
			(((int32_t) gpus->count * ht_gpu_units(gpus)) - *held) /
			unit;

		if (!ht_gpu_matches(gpus->type, type))
			continue;
		*held += (int32_t) HT_MIN(count, room) * unit;
		count -= HT_MIN(count, room);
	}
}

static int _read_held_gres(void *item, void *context)
{
	const gres_state_t *gres = item;
	const gres_job_state_t *held = gres->gres_data;
	const gres_reading_t *reading = context;
	ht_request_t kind = { 0 };
	ht_tres_t tres = { 0 };

	if (!gres->gres_name || !held || !held->gres_cnt_node_alloc ||
	    (reading->position >= held->node_cnt))
		return 0;
	snprintf(tres.name, sizeof(tres.name), "%s", gres->gres_name);
	snprintf(tres.typed_name, sizeof(tres.typed_name), "%s%s%s",
		 gres->gres_name, held->type_name ? ":" : "",
		 held->type_name ? held->type_name : "");
	if (ht_request_set_gres(&kind, &tres, HT_PER_NODE,
				&shared.site->settings))
		_hold_gpus(reading, kind.gpu,
			   held->gres_cnt_node_alloc[reading->position],
			   kind.shards);
	return 0;
}

static ht_grant_t _read_grant(job_record_t *job, int node, uint32_t position)
{
	const job_resources_t *held = job->job_resrcs;
	const ht_node_t *hardware = &shared.site->cluster.nodes[node];
	uint32_t cores = (held->cpus[position] + hardware->threads - 1) /
			 hardware->threads;
	ht_grant_t grant = { .node = node };
	gres_reading_t reading = { hardware, position, &grant.holds };

	grant.holds.of[HT_CPUS] = (int32_t) cores * hardware->threads;
	if (held->memory_allocated &&
	    (slurm_conf.select_type_param & SELECT_MEMORY))
		grant.holds.of[HT_MEMORY] =
			ht_node_megabytes(held->memory_allocated[position]);
	if (hardware->gpu_types && job->gres_list_alloc)
		list_for_each(job->gres_list_alloc, _read_held_gres, &reading);
	return grant;
}

ht_grant_t *request_read_grants(job_record_t *job, size_t *count)
{
	const job_resources_t *held = job->job_resrcs;
	ht_grant_t *grants = NULL;
	uint32_t position = 0;

	if (!held || !held->node_bitmap || !held->cpus)
		return NULL;
	for (int i = bit_ffs(held->node_bitmap);
	     (i >= 0) && (i < bit_size(held->node_bitmap)) &&
	     (position < held->nhosts);
	     i++) {
		int node = site_node(shared.site, i);

		if (!bit_test(held->node_bitmap, i))
			continue;
		if ((node != HT_NO_NODE) && held->cpus[position])
			HT_PUSH(grants, *count,
				_read_grant(job, node, position));
		position++;
	}
	return grants;
}

static int _read_default(void *item, void *context)
{
	const job_defaults_t *entry = item;
	ht_select_rules_t *rules = context;

	if (entry->type == JOB_DEF_CPU_PER_GPU)
		rules->default_gpu_cpus = HT_MIN(entry->value, UINT16_MAX);
	else if (entry->type == JOB_DEF_MEM_PER_GPU)
		rules->default_gpu_memory_mb = entry->value;
	return 0;
}

/* Slurm applies MaxMemPerCPU to the job's record, so it is left out here. */
ht_select_rules_t request_read_rules(const part_record_t *partition)
{
	uint64_t memory = partition->def_mem_per_cpu
				  ? partition->def_mem_per_cpu
				  : slurm_conf.def_mem_per_cpu;
	uint16_t unit = partition->cr_type ? partition->cr_type
					   : slurm_conf.select_type_param;
	ht_select_rules_t rules = {
		.whole_sockets = unit & SELECT_SOCKET,
		.one_task_per_core =
			slurm_conf.select_type_param & SELECT_ONE_TASK_PER_CORE,
		.counts_threads = unit & SELECT_CPU,
		.counts_memory = unit & SELECT_MEMORY,
	};

	rules.whole_nodes = !partition->max_share;
	rules.default_memory_mb = memory & ~MEM_PER_CPU;
	if (rules.default_memory_mb)
		rules.default_memory_per =
			(memory & MEM_PER_CPU) ? HT_PER_CPU : HT_PER_NODE;
	if (slurm_conf.job_defaults_list)
		list_for_each(slurm_conf.job_defaults_list, _read_default,
			      &rules);
	if (partition->job_defaults_list)
		list_for_each(partition->job_defaults_list, _read_default,
			      &rules);
	return rules;
}
