/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "src/common/policy/overtaking.h"
#include "src/common/policy/ready.h"

typedef struct {
	uint32_t level;
	queue_position_t position;
	const job_t *job;
	size_t slot; /* in the window */
} queue_entry_t;

static int _in_queue_order(const void *left, const void *right)
{
	const queue_entry_t *a = left, *b = right;

	return (a->level != b->level)
		       ? HT_COMPARE(b->level, a->level)
		       : ready_compare_positions(&a->position, &b->position);
}

/* Slurm's whole queue, in stock order if "priorities" is NULL. */
static queue_entry_t *_list_entries(job_t *const *jobs,
				    const uint32_t *priorities, size_t count,
				    size_t *entry_count)
{
	queue_entry_t *entries = NULL;

	*entry_count = 0;
	for (size_t i = 0; i < count; i++) {
		const job_t *job = jobs[i];
		queue_entry_t entry = { job->facts.level, job->position, job,
					i };
		int64_t shift;

		if (priorities) {
			entry.position = ready_own_position(job);
			entry.position.priority = priorities[i];
		}
		shift = (int64_t) entry.position.priority - job->facts.priority;
		if (!job->places)
			HT_PUSH(entries, *entry_count, entry);
		for (const ht_queue_place_t *place = job->places;
		     place && place->priority; place++) {
			entry.level = place->level;
			entry.position.priority =
				HT_MAX(place->priority + shift, 1);
			HT_PUSH(entries, *entry_count, entry);
		}
	}
	if (entries)
		qsort(entries, *entry_count, sizeof(*entries), _in_queue_order);
	return entries;
}

static bool _are_interchangeable(const job_t *a, const job_t *b)
{
	return (a == b) || (a->workflow && (a->workflow == b->workflow) &&
			    (a->facts.peers == b->facts.peers));
}

size_t overtaking_find(job_t *const *stock, job_t *const *queue,
		       const uint32_t *priorities, size_t count)
{
	size_t entry_count, found = count;
	queue_entry_t *before, *after;
	bool several = false;

	for (size_t i = 0; i < count; i++)
		several |= (stock[i]->places != NULL);
	if (!several)
		return count;
	before = _list_entries(stock, NULL, count, &entry_count);
	after = _list_entries(queue, priorities, count, &entry_count);
	for (size_t i = 0; (i < entry_count) && (found == count); i++)
		if (!_are_interchangeable(before[i].job, after[i].job))
			found = after[i].slot;
	free(before);
	free(after);
	return found;
}
