/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/trial.h"

#define EACH_BIT(bitmap, index) \
	for (int(index) = bit_ffs(bitmap), last_ = bit_fls(bitmap); \
	     ((index) >= 0) && ((index) <= last_); (index)++) \
		if (bit_test(bitmap, index))

void trials_begin(trials_t *trials, const job_test_t *test)
{
	job_record_t *job = test->job;

	*trials = (trials_t){ .test = test,
			      .rc = SLURM_ERROR,
			      .memory = job->details->pn_min_memory,
			      .total_cpus = job->total_cpus,
			      .start_time = job->start_time };
	trials->demand = snapshot_demand(job, trials->gpu);
}

static void _undo(trials_t *trials)
{
	job_record_t *job = trials->test->job;

	job->details->pn_min_memory = trials->memory;
	job->total_cpus = trials->total_cpus;
	job->start_time = trials->start_time;
	FREE_NULL_BITMAP(trials->chosen);
}

bool trials_try(trials_t *trials, bitstr_t *nodes)
{
	job_test_t narrow = *trials->test;
	slurm_list_t *preempted = NULL;

	if (bit_set_count(nodes) < (int) HT_MAX(narrow.min_nodes, 1))
		return false;
	narrow.nodes = bit_copy(nodes);
	narrow.preemptable = NULL;
	narrow.preempted = narrow.preempted ? &preempted : NULL;
	_undo(trials);
	trials->rc = narrow.stock(&narrow);
	FREE_NULL_LIST(preempted);
	if (trials->rc == SLURM_SUCCESS)
		trials->chosen = narrow.nodes;
	else
		FREE_NULL_BITMAP(narrow.nodes);
	return trials->rc == SLURM_SUCCESS;
}

int trials_accept(trials_t *trials)
{
	bit_copybits(trials->test->nodes, trials->chosen);
	FREE_NULL_BITMAP(trials->chosen);
	return SLURM_SUCCESS;
}

int trials_leave_to_stock(trials_t *trials)
{
	_undo(trials);
	return trials->test->stock(trials->test);
}

int trials_fail(trials_t *trials)
{
	_undo(trials);
	return SLURM_ERROR;
}

/* On a narrow set, stock would share a busy node where a wider set has room. */
static bool _may_share_cpus(const job_record_t *job)
{
	uint16_t max_share = job->part_ptr->max_share;

	return ((slurm_conf.preempt_mode |
		 ((job->part_ptr->preempt_mode == NO_VAL16)
			  ? 0
			  : job->part_ptr->preempt_mode)) &
		(PREEMPT_MODE_GANG | PREEMPT_MODE_SUSPEND)) ||
	       (((max_share & ~SHARED_FORCE) > 1) &&
		((max_share & SHARED_FORCE) || (job->details->share_res == 1)));
}

bitstr_t *trials_candidates(const trials_t *trials, bitstr_t *nodes)
{
	bitstr_t *candidates = bit_copy(nodes);

	bit_and_not(candidates, compat_powered_down_nodes());
	bit_and_not(candidates, booting_node_bitmap);
	if (_may_share_cpus(trials->test->job)) {
		bit_and(candidates, idle_node_bitmap);
	} else if (shared.full_nodes &&
		   (bit_size(shared.full_nodes) == bit_size(nodes))) {
		bit_and_not(shared.full_nodes, idle_node_bitmap);
		bit_and_not(candidates, shared.full_nodes);
	}
	return candidates;
}

bitstr_t *trials_tiers(const ht_advice_t *advice, bitstr_t *within, int low,
		       int high)
{
	bitstr_t *nodes = bit_alloc(bit_size(within));

	for (int c = 0; c < shared.site->cluster.class_count; c++)
		if ((advice->tier[c] >= low) && (advice->tier[c] <= high))
			bit_or(nodes, shared.site->class_nodes[c]);
	bit_and(nodes, within);
	return nodes;
}

static const ht_billing_t *_billing(const part_record_t *partition)
{
	const site_t *site = shared.site;
	int index = site->view.billing
			    ? ht_cluster_find_partition(&site->cluster,
							partition->name)
			    : -1;

	return (index < 0) ? NULL : &site->billing[index];
}

static double _rate(const trials_t *trials, const ht_billing_t *billing,
		    int node)
{
	return billing ? ht_billing_rate(billing,
					 &shared.site->cluster.nodes[node],
					 &trials->demand)
		       : 0;
}

bool trials_rate_varies(const trials_t *trials)
{
	const ht_billing_t *billing = _billing(trials->test->job->part_ptr);

	return billing && ht_billing_varies(billing, &trials->demand);
}

price_t trials_price(const trials_t *trials, const part_record_t *partition,
		     const ht_advice_t *advice, bitstr_t *nodes)
{
	const ht_billing_t *billing = _billing(partition);
	ht_map_t switches = { 0 };
	price_t price = { 0 };

	EACH_BIT(nodes, index) {
		int ours = site_node(shared.site, index);
		ht_node_t *node;

		if (ours == HT_NO_NODE)
			continue;
		node = &shared.site->cluster.nodes[ours];
		price.nodes++;
		price.heaviest = HT_MAX(price.heaviest, node->weight);
		price.total_weight += node->weight;
		price.rate += _rate(trials, billing, ours);
		price.worst_tier = HT_MAX(price.worst_tier,
					  advice->tier[node->class_index]);
		if (shared.site->has_switches)
			ht_map_put(&switches, HT_KEY(node->leaf_switch), node);
	}
	price.switches = ht_map_count(&switches);
	ht_map_clear(&switches, NULL);
	return price;
}

void trials_cap(const trials_t *trials, const part_record_t *partition,
		bitstr_t *nodes, const price_t *price, bool dearer)
{
	const ht_billing_t *billing = dearer ? NULL : _billing(partition);

	EACH_BIT(nodes, index) {
		int node = site_node(shared.site, index);

		if ((node == HT_NO_NODE) ||
		    (shared.site->cluster.nodes[node].weight >
		     price->heaviest) ||
		    (_rate(trials, billing, node) > price->rate))
			bit_clear(nodes, index);
	}
}
