/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/top.h"

#include "src/plugins/adapter/priority.h"
#include "src/plugins/adapter/records.h"

typedef struct {
	job_record_t *job;
	record_t *record;
	int64_t nicer; /* the change in its nice value */
} peer_t;

static int _by_id(const void *a, const void *b)
{
	return HT_COMPARE(((const peer_t *) a)->record->id,
			  ((const peer_t *) b)->record->id);
}

/* Its priority after "top", should it have been held since. */
static int64_t _moved_priority(const peer_t *peer)
{
	return peer->record->priority - peer->nicer;
}

/* A job whose nice value has changed counts even if it has left the queue. */
static bool _may_have_moved(const peer_t *peer)
{
	if (peer->nicer && !peer->job->priority)
		return true;
	return (peer->nicer || IS_JOB_PENDING(peer->job)) &&
	       (peer->job->priority == _moved_priority(peer));
}

/* Those that "top" may have moved, and whose priority nothing else has set. */
static peer_t *_find_peers(const job_record_t *job, size_t *count)
{
	peer_t *peers = NULL;

	for (size_t i = 0; i < shared.record_ids.count; i++) {
		peer_t peer = { find_job_record(shared.record_ids.ids[i]),
				record_find(shared.record_ids.ids[i]), 0 };

		if (!peer.job || !peer.job->details ||
		    (peer.record->state >= RECORD_RUNNING) ||
		    !peer.record->priority ||
		    (peer.job->user_id != job->user_id) ||
		    (peer.job->assoc_ptr != job->assoc_ptr) ||
		    (peer.job->qos_ptr != job->qos_ptr) ||
		    (peer.job->part_ptr != job->part_ptr) ||
		    peer.job->part_ptr_list)
			continue;
		peer.nicer =
			(int64_t) peer.job->details->nice - peer.record->nice;
		if (_may_have_moved(&peer))
			HT_PUSH(peers, *count, peer);
	}
	if (*count)
		qsort(peers, *count, sizeof(*peers), _by_id);
	return peers;
}

static void _move(const peer_t *peer, int64_t priority)
{
	record_t *record = peer->record;

	peer->job->details->nice =
		record->nice + record->stock_priority - priority;
	priority_reset(peer->job, record, peer->job->priority ? priority : 0);
	ids_add(&shared.unwritten, record->id);
}

/* Slurm spares a job of priority 1, which it would hold by lowering it. */
static bool _gives_way(const peer_t *peer, const peer_t *first)
{
	return (peer != first) && (peer->record->stock_priority > 1);
}

/*
 * What the first job gains, the others lose in equal parts. If some lose more,
 * to get behind it, the later ones gain that.
 */
static void _put_first(const peer_t *first, const peer_t *peers, size_t count)
{
	int64_t highest = 0, owed, left = 0;

	for (const peer_t *peer = peers; peer < peers + count; peer++) {
		highest = HT_MAX(highest, peer->record->stock_priority);
		left += _gives_way(peer, first);
	}
	owed = highest - first->record->stock_priority;
	for (const peer_t *peer = peers; peer < peers + count; peer++) {
		int64_t before = peer->record->stock_priority, after = before;

		if (left && _gives_way(peer, first)) {
			after -= owed / left--;
			after = HT_MAX(HT_MIN(after, highest - 1), 1);
			owed -= before - after;
		}
		_move(peer, (peer == first) ? highest : after);
	}
}

bool top_redo(const job_record_t *job)
{
	size_t count = 0;
	peer_t *peers = _find_peers(job, &count);
	const peer_t *first = peers;
	int64_t balance = 0;
	bool swapped = false, included = false, redo;

	for (const peer_t *peer = peers; count && (peer < peers + count);
	     peer++) {
		if (_moved_priority(peer) > _moved_priority(first))
			first = peer;
		balance += peer->nicer;
		included |= (peer->job == job);
		swapped |= (peer->record->priority !=
			    peer->record->stock_priority);
	}
	/*
	 * Unlike an update of its nice value, "top" also lowers the user's
	 * other jobs.
	 */
	redo = included && swapped && (first->nicer < 0) && (balance >= 0);
	if (redo) {
		_put_first(first, peers, count);
		shared.priorities_in_doubt = true;
	}
	free(peers);
	return redo;
}
