/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job that a hook refuses blocks its partition for the rest of Slurm's pass,
 * unless it requires a node. So a waiter is pinned to the node that it awaits.
 * Slurm holds a job whose required node it cannot use, and checks updates
 * against it, so pins are set only for as long as a pass needs them.
 */
#include "src/plugins/adapter/adapter.h"

static bitstr_t *_pin_for(job_record_t *job, int node)
{
	const site_t *site = shared.site;
	int index = site->slurm_index[node];
	const part_record_t *partition;
	bool offered = false;
	bitstr_t *pin;

	if ((site->slurm_count != node_record_count) ||
	    !node_record_table_ptr[index] || !IS_JOB_PENDING(job) ||
	    !job->priority || !job->details || job->details->req_nodes ||
	    (xstrcmp(node_record_table_ptr[index]->name,
		     site->cluster.nodes[node].name) != 0))
		return NULL;
	for (int i = 0; (partition = snapshot_partition(job, i)); i++)
		offered |= partition->node_bitmap &&
			   bit_test(partition->node_bitmap, index);
	if (!offered)
		return NULL;
	pin = bit_alloc(node_record_count);
	bit_set(pin, index);
	nodes_filter_now(job, pin);
	if (!bit_test(pin, index))
		FREE_NULL_BITMAP(pin);
	return pin;
}

void pin_remove(job_record_t *job, record_t *record)
{
	/* With the text there too, the user has since asked for nodes. */
	if (record->pinned && job->details && !job->details->req_nodes)
		FREE_NULL_BITMAP(job->details->req_node_bitmap);
	record->pinned = false;
}

/* If the job really cannot run, Slurm holds it again at its next pass. */
void pin_heal(job_record_t *job, record_t *record)
{
	if (!record->pinned || !IS_JOB_PENDING(job) || job->priority ||
	    (job->state_reason != FAIL_BAD_CONSTRAINTS))
		return;
	pin_remove(job, record);
	job->priority = record->priority;
	job->state_reason = WAIT_NO_REASON;
	job->start_time = job->end_time = 0;
	last_job_update = time(NULL);
	ids_add(&shared.vetoes, record->id);
}

/* Gives whether the job still waits. */
static bool _check_waiter(job_record_t *job, record_t *record, bool wanted)
{
	bitstr_t *pin;

	pin_heal(job, record);
	pin_remove(job, record);
	if (record->advice.await_node == HT_NO_NODE)
		return false;
	if (!(pin = _pin_for(job, record->advice.await_node))) {
		record->advice.await_node = HT_NO_NODE;
		record->advice.accept = HT_ALL_CLASSES;
		ids_add(&shared.vetoes, record->id);
		return false;
	}
	if (wanted && !job->details->req_node_bitmap) {
		job->details->req_node_bitmap = pin;
		record->pinned = true;
	} else {
		FREE_NULL_BITMAP(pin);
	}
	return true;
}

/* Either way, it vetoes each wait for a node that the job can no longer have.
 */
void pins_set(bool wanted)
{
	size_t kept = 0;

	for (size_t i = 0; i < shared.waiters.count; i++) {
		uint32_t id = shared.waiters.ids[i];
		job_record_t *job = find_job_record(id);
		record_t *record = record_find(id);

		if (!job || !record)
			continue;
		record->listed = _check_waiter(job, record, wanted);
		if (record->listed)
			shared.waiters.ids[kept++] = id;
	}
	shared.waiters.count = kept;
}
