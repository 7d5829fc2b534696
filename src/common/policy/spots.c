/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Searches a room for a job's best node, among the free ones or the busy. */
#include <math.h>

#include "src/common/policy/shelves.h"

/* How many of a class's nodes, the soonest to free first, a waiter looks at. */
#define BUSY_CANDIDATES 64
/* How many parents' nodes a job looks at. */
#define NEAR_CANDIDATES 8

static spot_t _spot(const room_t *room, const job_t *job, int node, double wait)
{
	int class = room->nodes[node].class_index;

	return (spot_t){ node, class, wait,
			 cost_of(room->engine, job, class,
				 wait + cost_transfer(room->engine, job,
						      node)) };
}

/* The lightest node that fits; of those, one that nobody waits for. */
static int _find_free(room_t *room, const job_t *job, int class,
		      int partition_rank)
{
	int found = HT_NO_NODE;

	for (size_t i = room_first_free(room, class);
	     i < room->shelves[class].end; i++) {
		int node = (int) room->engine->lightest_first[i];

		if ((found != HT_NO_NODE) &&
		    (room->nodes[node].weight > room->nodes[found].weight))
			break;
		if (!room_fits_now(room, job, node) ||
		    ((partition_rank >= 0) &&
		     (room_partition_rank(room, job, node) != partition_rank)))
			continue;
		if (!room_is_booked(room, node) &&
		    !room_is_settling(room, node))
			return node;
		if ((found == HT_NO_NODE) || room_is_booked(room, found))
			found = node;
	}
	return found;
}

spot_t room_free_in_class(room_t *room, const job_t *job, int class)
{
	int node = _find_free(room, job, class, -1);

	return (node == HT_NO_NODE) ? NO_SPOT : _spot(room, job, node, 0);
}

static double _rate(const room_t *room, const job_t *job, int node)
{
	const ht_site_t *site = &room->engine->site;

	if (!site->billing || site->settings->dearer || job->dearer)
		return 0;
	return ht_billing_rate(
		&site->billing[job->facts.partitions[room_partition_rank(
			room, job, node)]],
		&room->nodes[node], &job->facts.demand);
}

static bool _is_below(const room_t *room, const job_t *job, int node,
		      const ceiling_t *ceiling)
{
	return (room->nodes[node].weight <= ceiling->weight) &&
	       (_rate(room, job, node) <= ceiling->rate);
}

static void _consider_free(const room_t *room, const job_t *job, int node,
			   const ceiling_t *ceiling, spot_t *best)
{
	spot_t spot = _spot(room, job, node, 0);
	bool overruns = job->overruns & HT_CLASS_BIT(spot.class),
	     best_overruns = job->overruns & HT_CLASS_BIT(best->class);

	if (_is_below(room, job, node, ceiling) &&
	    ((overruns != best_overruns) ? best_overruns
					 : (spot.cost < best->cost)))
		*best = spot;
}

/* The parents' nodes, and a free neighbour of each on its switch. */
static void _consider_near(room_t *room, const job_t *job,
			   const ceiling_t *ceiling, spot_t *best)
{
	for (uint32_t i = 0; i < HT_MIN(job->input_count, NEAR_CANDIDATES);
	     i++) {
		int parent = job->inputs[i].node, class;

		if ((parent == HT_NO_NODE) || (job->inputs[i].bytes <= 0))
			continue;
		if (room_fits_now(room, job, parent))
			_consider_free(room, job, parent, ceiling, best);
		class = best->class;
		for (size_t at = room_first_free(room, class);
		     (room->nodes[parent].leaf_switch >= 0) &&
		     (at < room->shelves[class].end);
		     at++) {
			int node = (int) room->engine->lightest_first[at];

			if ((room->nodes[node].leaf_switch ==
			     room->nodes[parent].leaf_switch) &&
			    room_fits_now(room, job, node)) {
				_consider_free(room, job, node, ceiling, best);
				break;
			}
		}
	}
}

static bool _stock_prefers(const room_t *room, int a, int b)
{
	return (room->nodes[a].weight != room->nodes[b].weight)
		       ? (room->nodes[a].weight < room->nodes[b].weight)
		       : (a < b);
}

spot_t room_best_free(room_t *room, const job_t *job, ceiling_t *ceiling)
{
	ht_class_set_t usable = cost_usable_classes(room->engine, job);
	int candidates[HT_MAX_CLASSES * HT_MAX_JOB_PARTITIONS],
		count = 0, stock = HT_NO_NODE;
	spot_t best;

	for (int rank = 0; rank < job->facts.partition_count; rank++) {
		bool decides = (stock == HT_NO_NODE);

		HT_EACH_CLASS(usable, c) {
			int node = _find_free(room, job, c, rank);

			if (node == HT_NO_NODE)
				continue;
			candidates[count++] = node;
			if (decides && ((stock == HT_NO_NODE) ||
					_stock_prefers(room, node, stock)))
				stock = node;
		}
	}
	if (stock == HT_NO_NODE)
		return NO_SPOT;
	*ceiling = (ceiling_t){ room->nodes[stock].weight,
				_rate(room, job, stock) };
	best = _spot(room, job, stock, 0);
	if (!job_is_steered(room->engine, job))
		return best;
	for (int i = 0; i < count; i++)
		_consider_free(room, job, candidates[i], ceiling, &best);
	_consider_near(room, job, ceiling, &best);
	return best;
}

spot_t room_best_busy(room_t *room, const job_t *job, int class,
		      const ceiling_t *ceiling)
{
	const shelf_t *shelf = room_soonest(room, class);
	spot_t best = NO_SPOT;
	int looks = BUSY_CANDIDATES;

	for (size_t i = 0; looks && (i < shelf->soonest_count); i++) {
		int node = (int) shelf->soonest[i].id;
		double wait;
		spot_t spot;

		if (cost_of(room->engine, job, class, shelf->soonest[i].key) >=
		    best.cost)
			break;
		if ((room->unbookable && room->unbookable[node]) ||
		    (room_partition_rank(room, job, node) < 0) ||
		    !_is_below(room, job, node, ceiling))
			continue;
		looks--;
		wait = room_wait_on(room, &job->facts.demand, node);
		spot = _spot(room, job, node, wait);
		if (isfinite(wait) && (spot.cost < best.cost))
			best = spot;
	}
	return best;
}
