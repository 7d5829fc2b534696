/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/footprint.h"

#include <math.h>

#include "src/plugins/adapter/trial.h"

static bool _limits_are_enforced(void)
{
	return accounting_enforce & ACCOUNTING_ENFORCE_LIMITS;
}

static bool _takes_all_memory(const ht_request_t *request)
{
	return (slurm_conf.select_type_param & SELECT_MEMORY) &&
	       !request->memory_mb;
}

bool footprint_may_vary(const job_record_t *job, const ht_request_t *request)
{
	return (shared.site->view.billing || _limits_are_enforced()) &&
	       (request->exclusive || request->gpus ||
		ht_request_may_span(request) || _takes_all_memory(request) ||
		!shared.site->one_layout ||
		((slurm_conf.select_type_param |
		  (job->part_ptr ? job->part_ptr->cr_type : 0)) &
		 SELECT_SOCKET));
}

static void _count_switches(ht_footprint_t *footprint, bitstr_t *nodes)
{
	const site_copy_t *site = shared.site;
	uint8_t *seen_at = ht_alloc(site->switch_count, sizeof(*seen_at));

	EACH_BIT(nodes, index) {
		int node = site_node(site, index);
		int above = (node == HT_NO_NODE)
				    ? -1
				    : site->cluster.nodes[node].leaf_switch;

		for (int level = 0;
		     (above >= 0) && (level < HT_MAX_SWITCH_LEVELS); level++) {
			footprint->switches[level] +=
				!(seen_at[above] & (1 << level));
			seen_at[above] |= 1 << level;
			above = site->parent_switch[above];
		}
	}
	free(seen_at);
}

/* Whether a request for "gpu" can be met by the TRES "gres/gpu:a100". */
static bool _is_type_of(const char *tres, const char *gpu)
{
	size_t length = gpu ? strlen(gpu) : 0;

	return length && tres && !strncmp(tres, "gres/", strlen("gres/")) &&
	       !strncmp(tres + strlen("gres/"), gpu, length) &&
	       (tres[strlen("gres/") + length] == ':');
}

/* An exclusive job gets all of a node's GRES, and any job the node's type. */
static uint64_t _gres_taken(const ht_request_t *request, int tres,
			    bitstr_t *nodes)
{
	uint64_t most = request->exclusive
				? UINT64_MAX
				: (uint64_t) ceil(ht_request_gpus(request) /
						  ht_request_nodes(request)),
		 taken = 0;

	if (!request->exclusive &&
	    (request->shards || !_is_type_of(assoc_mgr_tres_name_array[tres],
					     ht_request_gpu(request))))
		return 0;
	EACH_BIT(nodes, index) {
		const node_record_t *node = node_record_table_ptr[index];

		if (node && node->tres_cnt)
			taken += HT_MIN(node->tres_cnt[tres], most);
	}
	return taken;
}

/* What accounting would record of the job. The caller frees it. */
static uint64_t *_count_tres(const trials_t *trials, bitstr_t *nodes)
{
	const job_record_t *job = trials->test->job;
	const ht_request_t *request = &trials->request;
	assoc_mgr_lock_t tres_lock = { .tres = READ_LOCK };
	uint64_t *tres = ht_alloc(slurmctld_tres_cnt, sizeof(*tres));
	uint64_t cpus = 0, memory = 0;

	memcpy(tres, job->tres_req_cnt, slurmctld_tres_cnt * sizeof(*tres));
	EACH_BIT(nodes, index) {
		const node_record_t *node = node_record_table_ptr[index];

		cpus += node ? node->cpus_efctv : 0;
		memory += node ? node->real_memory : 0;
	}
	if ((trials->test->mode == SELECT_MODE_RUN_NOW) && trials->chosen &&
	    bit_equal(trials->chosen, nodes))
		tres[TRES_ARRAY_CPU] = job->total_cpus;
	else if (request->exclusive)
		tres[TRES_ARRAY_CPU] = cpus;
	tres[TRES_ARRAY_NODE] = bit_set_count(nodes);
	if (_takes_all_memory(request))
		tres[TRES_ARRAY_MEM] = memory;
	else if (request->memory_per == HT_PER_GPU)
		tres[TRES_ARRAY_MEM] = request->memory_mb *
				       (uint64_t) ht_request_gpus(request);
	else if (trials->memory & MEM_PER_CPU)
		tres[TRES_ARRAY_MEM] =
			(trials->memory & ~MEM_PER_CPU) * tres[TRES_ARRAY_CPU];
	else
		tres[TRES_ARRAY_MEM] = trials->memory * tres[TRES_ARRAY_NODE];

	assoc_mgr_lock(&tres_lock);
	for (int i = TRES_ARRAY_TOTAL_CNT; i < slurmctld_tres_cnt; i++) {
		uint64_t taken = _gres_taken(request, i, nodes);

		tres[i] = HT_MAX(tres[i], taken);
	}
	assoc_mgr_unlock(&tres_lock);
	return tres;
}

/*
 * Slurm's check notes its verdict in the job, which is put back. A copy of the
 * job would not do, since newer releases free one of its bitmaps there.
 */
static bool _is_within_limits(job_record_t *job, uint64_t *tres)
{
	slurmdb_qos_rec_t *blocking = job->qos_blocking_ptr;
	uint32_t reason = job->state_reason;
	char *description = job->state_desc;
	bool within;

	job->state_desc = NULL;
	within = acct_policy_job_runnable_post_select(job, tres, false);
	xfree(job->state_desc);
	job->state_desc = description;
	job->state_reason = reason;
	job->qos_blocking_ptr = blocking;
	return within;
}

/* Sets the bill, and gives whether the job's limits allow the nodes. */
static bool _account(const trials_t *trials, ht_footprint_t *footprint,
		     bitstr_t *nodes)
{
	job_record_t *job = trials->test->job;
	uint64_t *tres = _count_tres(trials, nodes);
	double bill =
		assoc_mgr_tres_weighted(tres, job->part_ptr->billing_weights,
					slurm_conf.priority_flags, false);
	bool within;

	tres[TRES_ARRAY_BILLING] = (uint64_t) bill;
	footprint->bill = shared.site->view.billing ? bill : 0;
	within = !_limits_are_enforced() || _is_within_limits(job, tres);
	free(tres);
	return within;
}

quote_t footprint_quote(const trials_t *trials, bitstr_t *nodes)
{
	const site_copy_t *site = shared.site;
	quote_t quote = { .classes = trials_classes(trials, nodes),
			  .footprint.any_node_count =
				  ht_request_takes_any_node_count(
					  &trials->request) };

	EACH_BIT(nodes, index) {
		const node_record_t *node = node_record_table_ptr[index];

		ht_footprint_add_node(
			&quote.footprint, node ? node->weight : 0,
			ht_bill_limit_speed(&trials->bill_limit, &site->cluster,
					    &trials->request,
					    site_node(site, index)));
	}
	ht_footprint_sort(&quote.footprint);
	if ((quote.footprint.nodes > 1) && site->switch_count)
		_count_switches(&quote.footprint, nodes);
	quote.within_limits =
		!trials->test->job->tres_req_cnt ||
		(!site->view.billing && !_limits_are_enforced()) ||
		_account(trials, &quote.footprint, nodes);
	return quote;
}

bool footprint_is_within(const trials_t *trials, const quote_t *quote,
			 const quote_t *stock)
{
	/* A count of tasks may need fewer nodes, but -N 2-4 keeps its size. */
	if (quote->footprint.nodes <
	    HT_MIN(stock->footprint.nodes, trials->test->req_nodes))
		return false;
	return quote->within_limits &&
	       ht_footprint_is_within(&quote->footprint, &stock->footprint,
				      trials->bill_limit.dearer);
}

void footprint_free(quote_t *quote)
{
	free(quote->footprint.weights);
	*quote = (quote_t){ 0 };
}
