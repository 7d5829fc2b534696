/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/pins.h"

#include "src/plugins/adapter/nodes.h"
#include "src/plugins/adapter/partitions.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/trace.h"

/*
 * The pinned node is closed to later jobs, so it should have nothing for them.
 */
static int _choose_node(job_record_t *job, const wait_t *wait)
{
	const site_copy_t *site = shared.site;
	int awaited = site->slurm_index[wait->node], other;
	const part_record_t *partition;
	bitstr_t *full;

	if (!shared.full_nodes || bit_test(shared.full_nodes, awaited) ||
	    bit_test(cg_node_bitmap, awaited) ||
	    bit_test(idle_node_bitmap, awaited))
		return awaited;
	full = bit_copy(shared.full_nodes);
	bit_and(full,
		site->class_nodes[site->cluster.nodes[wait->node].class_index]);
	EACH_PARTITION(job, partition)
		if (partition->node_bitmap &&
		    bit_test(partition->node_bitmap, awaited))
			bit_and(full, partition->node_bitmap);
	nodes_filter_now(job, full, avail_node_bitmap);
	other = bit_ffs(full);
	FREE_NULL_BITMAP(full);
	return (other < 0) ? awaited : other;
}

bool pins_set(void)
{
	bool any = false;

	if (shared.site->slurm_count != node_record_count)
		return false;
	for (size_t i = 0; i < shared.waiters.count; i++) {
		record_t *record = record_find(shared.waiters.ids[i]);
		job_record_t *job = find_job_record(record->id);
		int node;

		if (!job || !job->details || !IS_JOB_PENDING(job) ||
		    !job->priority || job->details->req_node_bitmap ||
		    record->wait->reserves || !wait_in_force(job, record))
			continue;
		node = _choose_node(job, record->wait);
		job->details->req_node_bitmap = bit_alloc(node_record_count);
		bit_set(job->details->req_node_bitmap, node);
		record_enter(record, RECORD_PINNED);
		trace(job, "waits for %s, and is pinned for a pass",
		      shared.site->cluster.nodes[record->wait->node].name);
		any = true;
	}
	return any;
}

/* If the job really cannot run, Slurm finds that again in its next pass. */
static void _undo_verdict(job_record_t *job, record_t *record)
{
	if (!job->priority && (job->state_reason == FAIL_BAD_CONSTRAINTS)) {
		job->priority = record->priority;
		job->start_time = job->end_time = 0;
		record->wait->obstacle = HT_REASON_NODE;
	} else if (job->state_reason != WAIT_NODE_NOT_AVAIL) {
		return;
	}
	job->state_reason = WAIT_RESOURCES;
	xfree(job->state_desc);
	last_job_update = time(NULL);
}

void pin_remove(job_record_t *job, record_t *record)
{
	if (record->state != RECORD_PINNED)
		return;
	record_enter(record, RECORD_WAITING);
	/*
	 * If req_nodes is set, the bitmap comes from the user's --nodelist:
	 * keep it.
	 */
	if (!job || !job->details || job->details->req_nodes)
		return;
	FREE_NULL_BITMAP(job->details->req_node_bitmap);
	if (IS_JOB_PENDING(job))
		_undo_verdict(job, record);
}

/* A task that is split from its array gets a copy of the array's pin. */
void pin_remove_copy(job_record_t *job)
{
	if (job->array_job_id && !job->details->req_nodes)
		FREE_NULL_BITMAP(job->details->req_node_bitmap);
}

void pins_remove(void)
{
	for (size_t i = 0; i < shared.waiters.count; i++)
		pin_remove(find_job_record(shared.waiters.ids[i]),
			   record_find(shared.waiters.ids[i]));
}
