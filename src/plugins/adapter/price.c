/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a set of nodes costs in Weight, switches, billing and limits. */
#include "src/plugins/adapter/trial.h"

/* Bills are sums of doubles. */
#define SAME_BILL (1 + 1e-9)

static bool _limits_are_enforced(void)
{
	return accounting_enforce & ACCOUNTING_ENFORCE_LIMITS;
}

bool price_may_vary(const ht_demand_t *demand)
{
	return (shared.site->view.billing || _limits_are_enforced()) &&
	       (demand->exclusive || demand->gpus || demand->may_span ||
		(demand->memory_mb == HT_ALL_MEMORY) ||
		!shared.site->one_thread_count);
}

static int _heaviest_first(const void *a, const void *b)
{
	return HT_COMPARE(*(const uint32_t *) b, *(const uint32_t *) a);
}

static void _count_switches(price_t *price, bitstr_t *nodes)
{
	const site_copy_t *site = shared.site;
	uint8_t *seen_at = ht_alloc(site->switch_count, sizeof(*seen_at));

	EACH_BIT(nodes, index) {
		int node = site_node(site, index);
		int above = (node == HT_NO_NODE)
				    ? -1
				    : site->cluster.nodes[node].leaf_switch;

		for (int level = 0; (above >= 0) && (level < MAX_SWITCH_LEVELS);
		     level++) {
			price->switches[level] +=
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
static uint64_t _gres_taken(const ht_demand_t *demand, int tres,
			    bitstr_t *nodes)
{
	uint64_t most = demand->exclusive ? UINT64_MAX : demand->gpus,
		 taken = 0;

	if (!demand->exclusive &&
	    !_is_type_of(assoc_mgr_tres_name_array[tres], demand->gpu))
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
	const ht_demand_t *demand = &trials->demand;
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
	else if (demand->exclusive)
		tres[TRES_ARRAY_CPU] = cpus;
	tres[TRES_ARRAY_NODE] = bit_set_count(nodes);
	if (demand->memory_mb == HT_ALL_MEMORY)
		tres[TRES_ARRAY_MEM] = memory;
	else if (trials->memory & MEM_PER_CPU)
		tres[TRES_ARRAY_MEM] =
			(trials->memory & ~MEM_PER_CPU) * tres[TRES_ARRAY_CPU];
	else
		tres[TRES_ARRAY_MEM] = trials->memory * tres[TRES_ARRAY_NODE];

	assoc_mgr_lock(&tres_lock);
	for (int i = TRES_ARRAY_TOTAL_CNT; i < slurmctld_tres_cnt; i++) {
		uint64_t taken = _gres_taken(demand, i, nodes);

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

static void _account(const trials_t *trials, price_t *price, bitstr_t *nodes)
{
	job_record_t *job = trials->test->job;
	uint64_t *tres = _count_tres(trials, nodes);
	double bill =
		assoc_mgr_tres_weighted(tres, job->part_ptr->billing_weights,
					slurm_conf.priority_flags, false);

	tres[TRES_ARRAY_BILLING] = (uint64_t) bill;
	price->bill = shared.site->view.billing ? bill : 0;
	price->within_limits =
		!_limits_are_enforced() || _is_within_limits(job, tres);
	free(tres);
}

price_t price_of(const trials_t *trials, bitstr_t *nodes)
{
	const site_copy_t *site = shared.site;
	price_t price = { .weights = ht_alloc(bit_set_count(nodes) + 1,
					      sizeof(uint32_t)),
			  .within_limits = true };

	EACH_BIT(nodes, index) {
		int ours = site_node(site, index);
		const node_record_t *node = node_record_table_ptr[index];

		price.weights[price.nodes++] = node ? node->weight : 0;
		if (ours != HT_NO_NODE)
			price.worst_tier =
				HT_MAX(price.worst_tier,
				       trials->preference
					       ->tier[site->cluster.nodes[ours]
							      .class_index]);
	}
	qsort(price.weights, price.nodes, sizeof(uint32_t), _heaviest_first);
	if ((price.nodes > 1) && site->switch_count)
		_count_switches(&price, nodes);
	if (trials->test->job->tres_req_cnt &&
	    (site->view.billing || _limits_are_enforced()))
		_account(trials, &price, nodes);
	return price;
}

bool price_is_within(const trials_t *trials, const price_t *price,
		     const price_t *stock)
{
	/* A range of nodes (-N 2-4) keeps its size; a count of tasks may need
	 * fewer. */
	if ((price->nodes > stock->nodes) ||
	    ((price->nodes < stock->nodes) &&
	     (price->nodes < trials->test->req_nodes)))
		return false;
	for (uint32_t i = 0; i < price->nodes; i++)
		if (price->weights[i] > stock->weights[i])
			return false;
	for (int level = 0; level < MAX_SWITCH_LEVELS; level++)
		if (price->switches[level] > stock->switches[level])
			return false;
	return price->within_limits &&
	       (trials->dearer || (price->bill <= stock->bill * SAME_BILL));
}

void price_free(price_t *price)
{
	free(price->weights);
	*price = (price_t){ 0 };
}
