/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/heap.h"

void ht_timeline_reset(ht_timeline_t *timeline, const ht_resources_t *capacity)
{
	if (!timeline->capacity) {
		timeline->capacity = 4;
		timeline->periods =
			ht_alloc(timeline->capacity, sizeof(ht_period_t));
	}
	timeline->periods[0] = (ht_period_t){ 0, *capacity };
	timeline->count = 1;
}

void ht_timeline_free(ht_timeline_t *timeline)
{
	free(timeline->periods);
	*timeline = (ht_timeline_t){ 0 };
}

/* The period in force at a time. Most questions are about the last one. */
static uint32_t _period_at(const ht_timeline_t *timeline, double time)
{
	uint32_t low = 0, high = timeline->count - 1;

	if (timeline->periods[high].start <= time)
		return high;
	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (timeline->periods[middle].start <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Gives the period that begins exactly at this time. */
static uint32_t _split(ht_timeline_t *timeline, double time)
{
	uint32_t at = _period_at(timeline, time);

	if (timeline->periods[at].start == time)
		return at;
	if (timeline->count == timeline->capacity) {
		timeline->capacity *= 2;
		timeline->periods =
			ht_realloc(timeline->periods, timeline->capacity,
				   sizeof(ht_period_t));
	}
	memmove(&timeline->periods[at + 1], &timeline->periods[at],
		(timeline->count++ - at) * sizeof(ht_period_t));
	timeline->periods[at + 1].start = time;
	return at + 1;
}

static void _merge(ht_timeline_t *timeline, uint32_t at)
{
	ht_period_t *period = &timeline->periods[at];

	if (at &&
	    !memcmp(&period->free, &period[-1].free, sizeof(period->free)))
		memmove(period, period + 1,
			(--timeline->count - at) * sizeof(*period));
}

void ht_timeline_give_back(ht_timeline_t *timeline, const ht_resources_t *holds,
			   double start, double end)
{
	uint32_t first, last;

	if (!(end > start))
		return;
	first = _split(timeline, start);
	last = _split(timeline, end);
	for (uint32_t at = first; at < last; at++)
		ht_resources_add(&timeline->periods[at].free, holds);
	_merge(timeline, last);
	_merge(timeline, first);
}

void ht_timeline_take(ht_timeline_t *timeline, const ht_resources_t *holds,
		      double start, double end)
{
	ht_resources_t negative = { 0 };

	ht_resources_subtract(&negative, holds);
	ht_timeline_give_back(timeline, &negative, start, end);
}

ht_resources_t ht_timeline_free_during(const ht_timeline_t *timeline,
				       double start, double end)
{
	const ht_period_t *periods = timeline->periods;
	uint32_t at = _period_at(timeline, start);
	ht_resources_t least = periods[at].free;

	while ((++at < timeline->count) && (periods[at].start < end))
		for (int i = 0; i < HT_RESOURCES; i++)
			least.of[i] =
				HT_MIN(least.of[i], periods[at].free.of[i]);
	return least;
}

double ht_timeline_earliest(const ht_timeline_t *timeline,
			    const ht_resources_t *needs, double ready,
			    double seconds, double give_up)
{
	const ht_period_t *periods = timeline->periods;
	uint32_t last = timeline->count - 1;
	double start = ready;

	if (isinf(seconds)) {
		while (last && (periods[last].start > start) &&
		       ht_resources_fit(needs, &periods[last - 1].free))
			last--;
		return HT_MAX(start, periods[last].start);
	}
	for (uint32_t at = _period_at(timeline, start);
	     (at < last) && (start < give_up) &&
	     (periods[at].start < start + seconds);
	     at++)
		if (!ht_resources_fit(needs, &periods[at].free))
			start = periods[at + 1].start;
	return start;
}

/* When the next period begins; INFINITY if none does. */
static double _next_change(const ht_timeline_t *timeline, double time)
{
	uint32_t next = _period_at(timeline, time) + 1;

	return (next < timeline->count) ? timeline->periods[next].start
					: INFINITY;
}

double ht_timeline_earliest_job(const ht_timeline_t *timeline,
				const ht_select_rules_t *rules,
				const ht_request_t *request,
				const ht_node_t *node, double ready,
				double seconds, ht_resources_t *holds)
{
	ht_job_part_t whole = ht_whole_job(request);
	ht_resources_t free = ht_node_capacity(node);

	if (ht_grant(rules, request, whole, node, &free, holds) !=
	    HT_LACKS_NOTHING)
		return INFINITY;
	if (!request->gpus || (node->gpu_types < 2))
		return ht_timeline_earliest(timeline, holds, ready, seconds,
					    INFINITY);
	for (; isfinite(ready); ready = _next_change(timeline, ready)) {
		free = ht_timeline_free_during(timeline, ready,
					       ready + seconds);
		if (ht_grant(rules, request, whole, node, &free, holds) ==
		    HT_LACKS_NOTHING)
			break;
	}
	return ready;
}

ht_timeline_t *ht_timelines_of(ht_timelines_t *timelines, uint32_t node)
{
	const ht_cluster_t *cluster = timelines->cluster;
	ht_timeline_t *timeline;

	if (!timelines->nodes)
		timelines->nodes =
			ht_alloc(cluster->node_count, sizeof(*timeline));
	timeline = &timelines->nodes[node];
	if (!timeline->count) {
		ht_resources_t idle = ht_node_capacity(&cluster->nodes[node]);

		ht_timeline_reset(timeline, &idle);
		timelines->fill(timelines->context, node, timeline);
	}
	return timeline;
}

void ht_timelines_free(ht_timelines_t *timelines)
{
	for (size_t i = 0;
	     timelines->nodes && (i < timelines->cluster->node_count); i++)
		if (timelines->nodes[i].count)
			ht_timeline_free(&timelines->nodes[i]);
	free(timelines->nodes);
	timelines->nodes = NULL;
}

bool ht_timelines_book(ht_timelines_t *timelines, const ht_grant_t *grants,
		       size_t count, double start, double end)
{
	for (size_t i = 0; i < count; i++) {
		ht_resources_t free = ht_timeline_free_during(
			ht_timelines_of(timelines, grants[i].node), start, end);

		if (!ht_resources_fit(&grants[i].holds, &free))
			return false;
	}
	for (size_t i = 0; i < count; i++)
		ht_timeline_take(&timelines->nodes[grants[i].node],
				 &grants[i].holds, start, end);
	return true;
}

void ht_timelines_cancel(ht_timelines_t *timelines, const ht_grant_t *grants,
			 size_t count, double start, double end)
{
	for (size_t i = 0; i < count; i++)
		ht_timeline_give_back(&timelines->nodes[grants[i].node],
				      &grants[i].holds, start, end);
}

/* A search forward in time, over the moments at which some node changes. */
typedef struct {
	ht_timelines_t *timelines;
	const uint32_t *nodes;
	size_t count;
	double seconds;
	ht_allocation_t *allocation;
	/* By position: its free CPUs when last seen; 0 if no part fitted. */
	int32_t *cpus;
	double all_cpus;
	uint32_t usable;
	ht_heap_t changes; /* positions, by when they next change */
} start_search_t;

static void _look_at(start_search_t *search, size_t position, double time)
{
	const ht_allocation_t *allocation = search->allocation;
	uint32_t node = search->nodes[position];
	ht_resources_t holds, free = ht_timeline_free_during(
				      ht_timelines_of(search->timelines, node),
				      time, time + search->seconds);
	int32_t *cpus = &search->cpus[position];

	search->all_cpus -= *cpus;
	search->usable -= (*cpus > 0);
	*cpus = ((free.of[HT_CPUS] > 0) &&
		 (ht_grant(allocation->rules, allocation->request,
			   ht_least_part(allocation->request),
			   &search->timelines->cluster->nodes[node], &free,
			   &holds) == HT_LACKS_NOTHING))
			? free.of[HT_CPUS]
			: 0;
	search->all_cpus += *cpus;
	search->usable += (*cpus > 0);
	time = _next_change(&search->timelines->nodes[node], time);
	if (isfinite(time))
		ht_heap_push(&search->changes, time, position);
}

static bool _allocate_at(const start_search_t *search, double time)
{
	ht_allocation_t *allocation = search->allocation;

	ht_allocation_begin(allocation, allocation->rules, allocation->request);
	do {
		for (size_t i = 0; (i < search->count) &&
				   !ht_allocation_is_complete(allocation);
		     i++) {
			uint32_t node = search->nodes[i];
			ht_resources_t free;

			if (!search->cpus[i])
				continue;
			free = ht_timeline_free_during(
				&search->timelines->nodes[node], time,
				time + search->seconds);
			ht_allocation_add(allocation,
					  search->timelines->cluster, node,
					  &free);
		}
	} while (ht_allocation_retry(allocation));
	return ht_allocation_is_complete(allocation);
}

double ht_timelines_earliest(ht_timelines_t *timelines, const uint32_t *nodes,
			     size_t count, double seconds,
			     ht_allocation_t *allocation)
{
	start_search_t search = { .timelines = timelines,
				  .nodes = nodes,
				  .count = count,
				  .seconds = seconds,
				  .allocation = allocation,
				  .cpus = ht_alloc(count, sizeof(int32_t)) };
	double cpus = ht_request_cpus(allocation->request), start = 0;
	uint32_t least_nodes = ht_request_nodes(allocation->request);
	ht_heap_t *changes = &search.changes;

	for (size_t i = 0; i < count; i++)
		_look_at(&search, i, 0);
	while (isfinite(start) &&
	       ((search.usable < least_nodes) || (search.all_cpus < cpus) ||
		!_allocate_at(&search, start))) {
		start = changes->count ? changes->items->key : INFINITY;
		while (changes->count && (changes->items->key == start))
			_look_at(&search, ht_heap_pop(changes).id, start);
	}
	ht_heap_free(changes);
	free(search.cpus);
	return start;
}
