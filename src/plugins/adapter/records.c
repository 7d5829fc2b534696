/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/records.h"

#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/site.h"

shared_t shared;

static ht_id_map_t *_map_of(uint32_t id)
{
	return &shared.records[id % RECORD_MAPS];
}

record_t *record_find(uint32_t id)
{
	return ht_id_map_get(_map_of(id), id);
}

#define FROM(state) (1 << RECORD_##state)

void record_enter(record_t *record, record_state_t state)
{
	static const uint8_t allowed[] = {
		[RECORD_NEW] =
			FROM(NEW) | FROM(ADVISED) | FROM(RUNNING) | FROM(ENDED),
		[RECORD_ADVISED] = FROM(NEW) | FROM(ADVISED) | FROM(WAITING),
		[RECORD_WAITING] = FROM(ADVISED) | FROM(PINNED),
		[RECORD_PINNED] = FROM(WAITING),
		[RECORD_RUNNING] =
			FROM(NEW) | FROM(ADVISED) | FROM(RUNNING) | FROM(ENDED),
		[RECORD_ENDED] = FROM(RUNNING),
	};

	ASSERT(locks_held);
	ASSERT(allowed[state] & (1 << record->state));
	ASSERT(!record->wait ==
	       ((state != RECORD_WAITING) && (state != RECORD_PINNED)));
	record->state = state;
}

wait_t *wait_in_force(const job_record_t *job, const record_t *record)
{
	wait_t *wait = record ? record->wait : NULL;

	if (!wait || wait->obstacle || (clock_now() > shared.advice_expires) ||
	    (job->array_recs && (job->array_recs->task_cnt > wait->tasks)))
		return NULL;
	return wait;
}

record_t *record_add(uint32_t id)
{
	record_t *record = ht_alloc(1, sizeof(*record));

	record->id = id;
	record->slot = shared.record_ids.count;
	ids_add(&shared.record_ids, id);
	ht_id_map_add(_map_of(id), id, record);
	return record;
}

static void _destroy(void *record)
{
	free(((record_t *) record)->speed);
	free(record);
}

void record_remove(record_t *record)
{
	ids_t *all = &shared.record_ids;
	uint32_t moved = all->ids[--all->count];

	ASSERT(!record->wait);
	all->ids[record->slot] = moved;
	record_find(moved)->slot = record->slot;
	_destroy(ht_id_map_remove(_map_of(record->id), record->id));
}

void records_free(void)
{
	ids_t *lists[] = { &shared.record_ids, &shared.ended,
			   &shared.unread,     &shared.probes,
			   &shared.unwritten,  &shared.waiters,
			   &shared.completing, &shared.failed };

	ASSERT(!shared.first_event);
	ASSERT(!shared.waiters.count);
	for (size_t i = 0; i < HT_COUNT(lists); i++)
		free(lists[i]->ids);
	for (size_t i = 0; i < RECORD_MAPS; i++)
		ht_id_map_clear(&shared.records[i], _destroy);
	FREE_NULL_BITMAP(shared.full_nodes);
	site_destroy(shared.site);
	memset(&shared, 0, sizeof(shared));
}
