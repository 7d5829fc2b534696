/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/nodes.h"

/* The worker's copies of Slurm's node states. */
static bitstr_t *available, *completing;

static int _clear_reserved(void *item, void *nodes)
{
	const slurmctld_resv_t *reservation = item;
	time_t now = time(NULL);

	if (reservation->node_bitmap && (reservation->start_time <= now) &&
	    (now < reservation->end_time))
		bit_and_not(nodes, reservation->node_bitmap);
	return 0;
}

static bool _replace(bitstr_t **kept, bitstr_t *fresh)
{
	bool changed = !*kept || !bit_equal(*kept, fresh);

	FREE_NULL_BITMAP(*kept);
	*kept = fresh;
	return changed;
}

/* Gives whether any has changed. */
bool nodes_copy_states(void)
{
	bitstr_t *usable = bit_copy(avail_node_bitmap);
	bool changed = _replace(&completing, bit_copy(cg_node_bitmap));

	bit_and_not(usable, compat_powered_down_nodes());
	if (resv_list)
		list_for_each(resv_list, _clear_reserved, usable);
	return _replace(&available, usable) || changed;
}

void nodes_tell_engine(ht_engine_t *engine, const site_copy_t *site)
{
	for (size_t i = 0; i < site->cluster.node_count; i++) {
		int index = site->slurm_index[i];
		ht_node_state_t state = HT_NODE_UNAVAILABLE;

		if ((index < bit_size(available)) && bit_test(available, index))
			state = bit_test(completing, index) ? HT_NODE_COMPLETING
							    : HT_NODE_UP;
		ht_engine_set_node(engine, i, state);
	}
}

bitstr_t *nodes_find_full(const ht_engine_t *engine, const site_copy_t *site)
{
	bitstr_t *full = bit_alloc(site->slurm_count);

	for (size_t i = 0; i < site->cluster.node_count; i++)
		if (ht_engine_node_is_full(engine, i))
			bit_set(full, site->slurm_index[i]);
	return full;
}

void nodes_forget(void)
{
	FREE_NULL_BITMAP(available);
	FREE_NULL_BITMAP(completing);
}

void nodes_filter(job_record_t *job, bitstr_t *nodes)
{
	details_t *details = job->details;
	slurm_list_t *list_in_use = details->feature_list_use;
	char *features_in_use = details->features_use;

	/* Without the text, the bitmap is backfill's for its current start. */
	if (details->exc_nodes && details->exc_node_bitmap)
		bit_and_not(nodes, details->exc_node_bitmap);
	/* Slurm sets these only while it schedules the job. */
	details->feature_list_use = details->feature_list;
	details->features_use = details->features;
	if (job_req_node_filter(job, nodes, false) != SLURM_SUCCESS)
		bit_clear_all(nodes);
	details->feature_list_use = list_in_use;
	details->features_use = features_in_use;
}

void nodes_filter_now(job_record_t *job, bitstr_t *nodes,
		      bitstr_t *available_now)
{
	bitstr_t *unreserved = compat_unreserved_nodes(job, time(NULL));

	bit_and(nodes, available_now);
	bit_and_not(nodes, compat_powered_down_nodes());
	if (unreserved)
		bit_and(nodes, unreserved);
	else
		bit_clear_all(nodes);
	FREE_NULL_BITMAP(unreserved);
	filter_by_node_owner(job, nodes);
	filter_by_node_mcs(job, slurm_mcs_get_select(job), nodes);
	nodes_filter(job, nodes);
}
