/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each node has a step function of its free resources. A tournament tree over
 * the nodes bounds the earliest start below it, so a search visits few of them.
 */
#include "src/shetero/planner/calendar.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this many steps, measuring the gaps costs more than it saves. */
#define MAX_MEASURED_STEPS 256
#define MAX_TREE_DEPTH 33

typedef struct {
	double time;
	ht_resources_t free; /* until the next step */
} step_t;

/* The first step is at 0, and the last has everything free. */
typedef struct {
	step_t *steps;
	uint32_t count;
	uint32_t capacity;
	bool stale; /* in the tree */
} profile_t;

/* A gap is a time with a free CPU that ends with none. */
typedef struct {
	double open; /* from here on, a CPU is always free */
	double longest_gap;
	double last_gap_end;
} outlook_t;

struct ht_calendar {
	const ht_machine_t *machine;
	double now;
	bool tracks_gaps; /* from the first wish that may use one */
	profile_t *profiles;
	outlook_t *tree; /* the root is 1, and host h is leaves + h */
	uint32_t leaves;
	uint32_t *stale_hosts;
	uint32_t stale_count;
};

static void _mark_stale(ht_calendar_t *calendar, uint32_t host)
{
	if (!calendar->profiles[host].stale)
		calendar->stale_hosts[calendar->stale_count++] = host;
	calendar->profiles[host].stale = true;
}

void ht_calendar_wipe(ht_calendar_t *calendar, uint32_t host)
{
	profile_t *profile = &calendar->profiles[host];

	profile->steps[0].free =
		ht_host_group(calendar->machine, host)->capacity;
	profile->count = 1;
	_mark_stale(calendar, host);
}

ht_calendar_t *ht_calendar_create(const ht_machine_t *machine)
{
	ht_calendar_t *calendar = ht_alloc(1, sizeof(*calendar));

	calendar->machine = machine;
	calendar->leaves = 1;
	while (calendar->leaves < machine->host_count)
		calendar->leaves *= 2;
	calendar->tree = ht_alloc(calendar->leaves, 2 * sizeof(outlook_t));
	calendar->profiles = ht_alloc(machine->host_count, sizeof(profile_t));
	calendar->stale_hosts = ht_alloc(machine->host_count, sizeof(uint32_t));
	for (uint32_t host = 0; host < machine->host_count; host++) {
		calendar->profiles[host].steps = ht_alloc(1, sizeof(step_t));
		calendar->profiles[host].capacity = 1;
		ht_calendar_wipe(calendar, host);
	}
	return calendar;
}

void ht_calendar_destroy(ht_calendar_t *calendar)
{
	for (uint32_t host = 0; host < calendar->machine->host_count; host++)
		free(calendar->profiles[host].steps);
	free(calendar->profiles);
	free(calendar->tree);
	free(calendar->stale_hosts);
	free(calendar);
}

void ht_calendar_advance(ht_calendar_t *calendar, double time)
{
	calendar->now = time;
}

/* The step in force at a time. Most questions are about the last one. */
static uint32_t _step_at(const profile_t *profile, double time)
{
	uint32_t low = 0, high = profile->count - 1;

	if (profile->steps[high].time <= time)
		return high;
	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (profile->steps[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Gives the step that begins exactly at this time. */
static uint32_t _split(profile_t *profile, double time)
{
	uint32_t at = _step_at(profile, time);

	if (profile->steps[at].time == time)
		return at;
	if (profile->count == profile->capacity) {
		profile->capacity *= 2;
		profile->steps = ht_realloc(profile->steps, profile->capacity,
					    sizeof(step_t));
	}
	memmove(&profile->steps[at + 1], &profile->steps[at],
		(profile->count++ - at) * sizeof(step_t));
	profile->steps[at + 1].time = time;
	return at + 1;
}

static void _merge(profile_t *profile, uint32_t at)
{
	step_t *step = &profile->steps[at];

	if (at && !memcmp(&step->free, &step[-1].free, sizeof(step->free)))
		memmove(step, step + 1,
			(--profile->count - at) * sizeof(*step));
}

static void _change(ht_calendar_t *calendar, const ht_slot_t *slot,
		    const ht_resources_t *needs, bool take)
{
	profile_t *profile = &calendar->profiles[slot->host];
	uint32_t first, end;

	if (slot->end <= slot->start)
		return;
	first = _split(profile, slot->start);
	end = _split(profile, slot->end);
	for (uint32_t at = first; at < end; at++)
		for (int i = 0; i < HT_RESOURCES; i++)
			profile->steps[at].free.of[i] +=
				take ? -needs->of[i] : needs->of[i];
	_merge(profile, end);
	_merge(profile, first);
	_mark_stale(calendar, slot->host);
}

void ht_calendar_book(ht_calendar_t *calendar, const ht_slot_t *slot,
		      const ht_resources_t *needs)
{
	_change(calendar, slot, needs, true);
}

void ht_calendar_cancel(ht_calendar_t *calendar, const ht_slot_t *slot,
			const ht_resources_t *needs)
{
	_change(calendar, slot, needs, false);
}

static bool _fits(const step_t *step, const ht_resources_t *needs)
{
	for (int i = 0; i < HT_RESOURCES; i++)
		if (needs->of[i] > step->free.of[i])
			return false;
	return true;
}

/* Once the start is known to be "limit" or later, it may give any such time. */
static double _earliest(const profile_t *profile, const ht_wish_t *wish,
			double limit)
{
	const step_t *steps = profile->steps;
	uint32_t last = profile->count - 1;
	double start = wish->ready;

	if (!wish->insertion) {
		while (last && (steps[last].time > start) &&
		       _fits(&steps[last - 1], wish->needs))
			last--;
		return HT_MAX(start, steps[last].time);
	}
	for (uint32_t at = _step_at(profile, start);
	     (at < last) && (start < limit) &&
	     (steps[at].time < start + wish->seconds);
	     at++)
		if (!_fits(&steps[at], wish->needs))
			start = steps[at + 1].time;
	return start;
}

double ht_calendar_start(const ht_calendar_t *calendar, uint32_t host,
			 const ht_wish_t *wish)
{
	return _earliest(&calendar->profiles[host], wish, INFINITY);
}

/* Gaps that end before "now" do not count. */
static outlook_t _outlook(const profile_t *profile, double now)
{
	const step_t *steps = profile->steps;
	uint32_t at = profile->count - 1, measured = 0;
	outlook_t outlook = { 0 };
	double gap_end = 0;

	while (at && steps[at - 1].free.of[HT_CPUS])
		at--;
	outlook.open = steps[at].time;
	for (; at && (steps[at].time > now); at--) {
		const step_t *step = &steps[at - 1];

		if (!step->free.of[HT_CPUS]) {
			gap_end = step->time;
			continue;
		}
		outlook.last_gap_end = HT_MAX(outlook.last_gap_end, gap_end);
		if (++measured > MAX_MEASURED_STEPS / 2) {
			outlook.longest_gap = INFINITY;
			break;
		}
		outlook.longest_gap =
			HT_MAX(outlook.longest_gap, gap_end - step->time);
	}
	return outlook;
}

static void _refresh(ht_calendar_t *calendar, bool needs_gaps)
{
	outlook_t *tree = calendar->tree;

	if (needs_gaps && !calendar->tracks_gaps) {
		calendar->tracks_gaps = true;
		for (uint32_t host = 0; host < calendar->machine->host_count;
		     host++)
			_mark_stale(calendar, host);
	}

	while (calendar->stale_count) {
		uint32_t host = calendar->stale_hosts[--calendar->stale_count];
		size_t at = calendar->leaves + host;

		calendar->profiles[host].stale = false;
		tree[at] = _outlook(&calendar->profiles[host],
				    calendar->tracks_gaps ? calendar->now
							  : INFINITY);
		while ((at /= 2)) {
			const outlook_t *a = &tree[2 * at], *b = a + 1;

			tree[at] = (outlook_t){
				HT_MIN(a->open, b->open),
				HT_MAX(a->longest_gap, b->longest_gap),
				HT_MAX(a->last_gap_end, b->last_gap_end)
			};
		}
	}
}

/* No node below this branch can start the wish sooner. */
static double _bound(const outlook_t *outlook, const ht_wish_t *wish)
{
	if (wish->insertion && (outlook->longest_gap >= wish->seconds) &&
	    (outlook->last_gap_end >= wish->ready + wish->seconds))
		return wish->ready;
	return HT_MAX(wish->ready, outlook->open);
}

/* The fewest branches that hold exactly these hosts, the first hosts last. */
static size_t _cover(const ht_calendar_t *calendar, ht_span_t hosts,
		     size_t *branches)
{
	size_t low = calendar->leaves + hosts.first;
	size_t high = calendar->leaves + hosts.end;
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

uint32_t ht_calendar_search(ht_calendar_t *calendar, ht_span_t hosts,
			    const ht_wish_t *wish, double *start)
{
	const outlook_t *tree = calendar->tree;
	size_t stack[3 * MAX_TREE_DEPTH];
	size_t depth = _cover(calendar, hosts, stack);
	uint32_t found = HT_NOTHING;

	_refresh(calendar, wish->insertion);
	while (depth && (*start > wish->ready)) {
		size_t at = stack[--depth];

		if (_bound(&tree[at], wish) >= *start)
			continue;
		if (at < calendar->leaves) {
			bool right_first = _bound(&tree[(2 * at) + 1], wish) <
					   _bound(&tree[2 * at], wish);

			stack[depth++] = (2 * at) + !right_first;
			stack[depth++] = (2 * at) + right_first;
		} else {
			uint32_t host = at - calendar->leaves;
			double time = _earliest(&calendar->profiles[host], wish,
						*start);

			if (time < *start) {
				*start = time;
				found = host;
			}
		}
	}
	return found;
}
