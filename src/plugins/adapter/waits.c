/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/waits.h"

#include "src/plugins/adapter/allow_list.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/nodes.h"
#include "src/plugins/adapter/partitions.h"
#include "src/plugins/adapter/pins.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/trace.h"
#include "src/plugins/adapter/wakeup.h"

typedef struct {
	uint32_t id;
	ht_reason_t obstacle;
} voided_t;

void wait_end(record_t *record)
{
	ids_t *waiters = &shared.waiters;
	uint32_t moved;

	if (!record->wait)
		return;
	pin_remove(find_job_record(record->id), record);
	moved = waiters->ids[--waiters->count];
	waiters->ids[record->wait->slot] = moved;
	record_find(moved)->wait->slot = record->wait->slot;
	free(record->wait);
	record->wait = NULL;
	record_enter(record, RECORD_ADVISED);
}

/* A job that fits before a reservation now may not fit once it has waited. */
static bool _would_lose_nodes(job_record_t *job, const wait_t *wait,
			      bitstr_t *usable)
{
	bitstr_t *later;
	bool loses;

	if (!resv_list || list_is_empty(resv_list))
		return false;
	later = compat_unreserved_nodes(
		job,
		time(NULL) + (time_t) HT_MAX(wait->longest,
					     shared.site->settings.max_wait));
	loses = !later || !bit_super_set(usable, later);
	FREE_NULL_BITMAP(later);
	return loses;
}

static ht_reason_t _find_obstacle(job_record_t *job, const wait_t *wait)
{
	const site_copy_t *site = shared.site;
	int index = site->slurm_index[wait->node];
	const part_record_t *partition;
	ht_reason_t obstacle;
	bitstr_t *usable;

	if ((obstacle = allow_steering(job)) || (obstacle = allow_waiting(job)))
		return obstacle;
	if ((site->slurm_count != node_record_count) ||
	    !node_record_table_ptr[index] ||
	    xstrcmp(node_record_table_ptr[index]->name,
		    site->cluster.nodes[wait->node].name))
		return HT_REASON_NODE;
	usable = bit_alloc(node_record_count);
	EACH_PARTITION(job, partition)
		if (partition->node_bitmap)
			bit_or(usable, partition->node_bitmap);
	nodes_filter_now(job, usable, avail_node_bitmap);
	if (!bit_test(usable, index))
		obstacle = HT_REASON_NODE;
	else if (_would_lose_nodes(job, wait, usable))
		obstacle = HT_REASON_RESERVATION;
	FREE_NULL_BITMAP(usable);
	return obstacle;
}

bool wait_advise(job_record_t *job, record_t *record, const ht_advice_t *advice)
{
	wait_t *wait = record->wait;

	if (advice->await_node == HT_NO_NODE) {
		bool waited = wait;

		wait_end(record);
		return waited;
	}
	if (!wait) {
		wait = record->wait = ht_alloc(1, sizeof(*wait));
		wait->slot = shared.waiters.count;
		ids_add(&shared.waiters, record->id);
		record_enter(record, RECORD_WAITING);
	}
	wait->node = advice->await_node;
	wait->accept = advice->accept;
	wait->tasks = advice->waiting_tasks;
	wait->longest = advice->max_wait;
	wait->reserves = advice->reserves;
	if (!wait->obstacle)
		wait->obstacle = _find_obstacle(job, wait);
	return false;
}

void wait_void(const job_record_t *job, wait_t *wait, ht_reason_t obstacle)
{
	wait->obstacle = obstacle;
	trace(job, "may not wait: %s", ht_reason_name(obstacle));
	wakeup_send(WAKE_NOW);
}

bool waits_review(ht_engine_t *engine)
{
	static size_t next;
	voided_t *voided = NULL;
	size_t count = 0;

	lock_hold_begin();
	/*
	 * With more waiters than one hold of the locks can check, each call
	 * goes on from the last.
	 */
	for (size_t left = shared.waiters.count; left && !lock_hold_is_over();
	     left--) {
		record_t *record = record_find(
			shared.waiters.ids[next++ % shared.waiters.count]);
		job_record_t *job = find_job_record(record->id);

		if (job && job->details && IS_JOB_PENDING(job) &&
		    !record->wait->obstacle)
			record->wait->obstacle =
				_find_obstacle(job, record->wait);
	}
	for (size_t i = shared.waiters.count; i--;) {
		record_t *record = record_find(shared.waiters.ids[i]);

		if (!record->wait->obstacle)
			continue;
		HT_PUSH(voided, count,
			(voided_t){ record->id, record->wait->obstacle });
		wait_end(record);
	}
	lock_hold_end();

	for (size_t i = 0; i < count; i++)
		ht_engine_forbid_wait(engine, voided[i].id, voided[i].obstacle);
	free(voided);
	return count;
}
