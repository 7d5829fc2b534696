/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tournament tree over the hosts' timelines bounds the earliest start below
 * each branch, so a search visits few hosts.
 */
#include "src/shetero/planner/host_index.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/model/timeline.h"

/* Beyond this many periods, measuring the gaps costs more than it saves. */
#define MAX_MEASURED_PERIODS 256
#define MAX_TREE_DEPTH 33

/* A gap is a time with a free CPU that ends with none. */
typedef struct {
	double open; /* from here on, a CPU is always free */
	double longest_gap;
	double last_gap_end;
} gap_summary_t;

struct ht_host_index {
	const ht_machine_t *machine;
	double now;
	bool tracks_gaps; /* from the first query that may use one */
	ht_timeline_t *timelines;
	bool *stale; /* by host: whether the tree is behind */
	gap_summary_t *tree; /* the root is 1, and host h is leaves + h */
	uint32_t leaves;
	uint32_t *stale_hosts;
	uint32_t stale_count;
};

static void _mark_stale(ht_host_index_t *index, uint32_t host)
{
	if (!index->stale[host])
		index->stale_hosts[index->stale_count++] = host;
	index->stale[host] = true;
}

void ht_host_index_wipe(ht_host_index_t *index, uint32_t host)
{
	ht_timeline_reset(&index->timelines[host],
			  &ht_host_group(index->machine, host)->capacity);
	_mark_stale(index, host);
}

ht_host_index_t *ht_host_index_create(const ht_machine_t *machine)
{
	ht_host_index_t *index = ht_alloc(1, sizeof(*index));

	index->machine = machine;
	index->leaves = 1;
	while (index->leaves < machine->host_count)
		index->leaves *= 2;
	index->tree = ht_alloc(index->leaves, 2 * sizeof(gap_summary_t));
	index->timelines = ht_alloc(machine->host_count, sizeof(ht_timeline_t));
	index->stale = ht_alloc(machine->host_count, sizeof(bool));
	index->stale_hosts = ht_alloc(machine->host_count, sizeof(uint32_t));
	for (uint32_t host = 0; host < machine->host_count; host++)
		ht_host_index_wipe(index, host);
	return index;
}

void ht_host_index_destroy(ht_host_index_t *index)
{
	for (uint32_t host = 0; host < index->machine->host_count; host++)
		ht_timeline_free(&index->timelines[host]);
	free(index->timelines);
	free(index->stale);
	free(index->tree);
	free(index->stale_hosts);
	free(index);
}

void ht_host_index_advance(ht_host_index_t *index, double time)
{
	index->now = time;
}

void ht_host_index_book(ht_host_index_t *index, const ht_slot_t *slot,
			const ht_resources_t *needs)
{
	ht_timeline_take(&index->timelines[slot->host], needs, slot->start,
			 slot->end);
	_mark_stale(index, slot->host);
}

void ht_host_index_cancel(ht_host_index_t *index, const ht_slot_t *slot,
			  const ht_resources_t *needs)
{
	ht_timeline_give_back(&index->timelines[slot->host], needs, slot->start,
			      slot->end);
	_mark_stale(index, slot->host);
}

static double _earliest(const ht_host_index_t *index, uint32_t host,
			const ht_slot_query_t *query, double give_up)
{
	return ht_timeline_earliest(
		&index->timelines[host], query->needs, query->ready,
		query->insertion ? query->seconds : INFINITY, give_up);
}

double ht_host_index_start(const ht_host_index_t *index, uint32_t host,
			   const ht_slot_query_t *query)
{
	return _earliest(index, host, query, INFINITY);
}

/* Gaps that end before "now" do not count. */
static gap_summary_t _summarise(const ht_timeline_t *timeline, double now)
{
	const ht_period_t *periods = timeline->periods;
	uint32_t at = timeline->count - 1, measured = 0;
	gap_summary_t summary = { 0 };
	double gap_end = 0;

	while (at && periods[at - 1].free.of[HT_CPUS])
		at--;
	summary.open = periods[at].start;
	for (; at && (periods[at].start > now); at--) {
		const ht_period_t *period = &periods[at - 1];

		if (!period->free.of[HT_CPUS]) {
			gap_end = period->start;
			continue;
		}
		summary.last_gap_end = HT_MAX(summary.last_gap_end, gap_end);
		if (++measured > MAX_MEASURED_PERIODS / 2) {
			summary.longest_gap = INFINITY;
			break;
		}
		summary.longest_gap =
			HT_MAX(summary.longest_gap, gap_end - period->start);
	}
	return summary;
}

static void _refresh(ht_host_index_t *index, bool needs_gaps)
{
	gap_summary_t *tree = index->tree;

	if (needs_gaps && !index->tracks_gaps) {
		index->tracks_gaps = true;
		for (uint32_t host = 0; host < index->machine->host_count;
		     host++)
			_mark_stale(index, host);
	}

	while (index->stale_count) {
		uint32_t host = index->stale_hosts[--index->stale_count];
		size_t at = index->leaves + host;

		index->stale[host] = false;
		tree[at] =
			_summarise(&index->timelines[host],
				   index->tracks_gaps ? index->now : INFINITY);
		while ((at /= 2)) {
			const gap_summary_t *a = &tree[2 * at], *b = a + 1;

			tree[at] = (gap_summary_t){
				HT_MIN(a->open, b->open),
				HT_MAX(a->longest_gap, b->longest_gap),
				HT_MAX(a->last_gap_end, b->last_gap_end)
			};
		}
	}
}

/* No node below this branch can start the query sooner. */
static double _bound(const gap_summary_t *summary, const ht_slot_query_t *query)
{
	if (query->insertion && (summary->longest_gap >= query->seconds) &&
	    (summary->last_gap_end >= query->ready + query->seconds))
		return query->ready;
	return HT_MAX(query->ready, summary->open);
}

/* The fewest branches that hold exactly these hosts, the first hosts last. */
static size_t _cover(const ht_host_index_t *index, ht_span_t hosts,
		     size_t *branches)
{
	size_t low = index->leaves + hosts.first;
	size_t high = index->leaves + hosts.end;
	size_t left[MAX_TREE_DEPTH], left_count = 0, count = 0;

	for (; low < high; low /= 2, high /= 2) {
		if (low & 1)
			left[left_count++] = low++;
		if (high & 1)
			branches[count++] = --high;
	}
	while (left_count)
		branches[count++] = left[--left_count];
	return count;
}

uint32_t ht_host_index_search(ht_host_index_t *index, ht_span_t hosts,
			      const ht_slot_query_t *query, double *start)
{
	const gap_summary_t *tree = index->tree;
	size_t stack[3 * MAX_TREE_DEPTH];
	size_t depth = _cover(index, hosts, stack);
	uint32_t found = HT_NOTHING;

	_refresh(index, query->insertion);
	while (depth && (*start > query->ready)) {
		size_t at = stack[--depth];

		if (_bound(&tree[at], query) >= *start)
			continue;
		if (at < index->leaves) {
			bool right_first = _bound(&tree[(2 * at) + 1], query) <
					   _bound(&tree[2 * at], query);

			stack[depth++] = (2 * at) + !right_first;
			stack[depth++] = (2 * at) + right_first;
		} else {
			uint32_t host = at - index->leaves;
			double time = _earliest(index, host, query, *start);

			if (time < *start) {
				*start = time;
				found = host;
			}
		}
	}
	return found;
}
