/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/room.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/heap.h"

/* A node that has been completing for longer has a slow epilog, or is stuck. */
#define SETTLING_SECONDS 1.0
/* How many of a class's nodes, the soonest to free first, a waiter looks at. */
#define BUSY_CANDIDATES 64
/* How many parents' nodes a job looks at. */
#define NEAR_CANDIDATES 8

typedef struct {
	double from;
	double until;
	ht_share_t share;
} claim_t;

typedef struct {
	ht_share_t started; /* by this pass */
	uint32_t bookings;
	uint32_t claim_count;
	claim_t *claims;
} slot_t;

typedef struct {
	/* A range of lightest_first; the nodes before "first_free" are full. */
	size_t begin, first_free, end;
	ht_heap_item_t *soonest; /* made when first needed */
	size_t soonest_count;
} shelf_t;

struct room {
	ht_engine_t *engine;
	const ht_node_t *nodes;
	const bool *unbookable;
	double now;
	slot_t *slots;
	shelf_t shelves[HT_MAX_CLASSES];
	ht_heap_t releases; /* scratch */
};

room_t *room_create(ht_engine_t *engine, const bool *unbookable, double now)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	room_t *room = ht_alloc(1, sizeof(*room));
	size_t begin = 0;

	*room = (room_t){ .engine = engine,
			  .nodes = cluster->nodes,
			  .unbookable = unbookable,
			  .now = now };
	room->slots = ht_alloc(cluster->node_count, sizeof(*room->slots));
	for (int c = 0; c < cluster->class_count; c++) {
		room->shelves[c].begin = room->shelves[c].first_free = begin;
		room->shelves[c].end =
			(begin += cluster->classes[c].node_count);
	}
	return room;
}

void room_destroy(room_t *room)
{
	for (size_t i = 0; i < room->engine->site.cluster->node_count; i++)
		free(room->slots[i].claims);
	for (int c = 0; c < HT_MAX_CLASSES; c++)
		free(room->shelves[c].soonest);
	ht_heap_free(&room->releases);
	free(room->slots);
	free(room);
}

/* Seconds until Slurm will start anything on the node. */
static double _closed_for(const room_t *room, int node)
{
	const load_t *load = &room->engine->loads[node];
	double completing = room->now - load->freed_at;

	if (load->state == HT_NODE_UNAVAILABLE)
		return INFINITY;
	return ((load->state == HT_NODE_COMPLETING) &&
		(completing > SETTLING_SECONDS))
		       ? (completing / 2)
		       : 0;
}

static void _add(ht_share_t *sum, const ht_share_t *share)
{
	sum->cpus += share->cpus;
	sum->gpus += share->gpus;
	sum->memory_mb += share->memory_mb;
}

static void _subtract(ht_share_t *sum, const ht_share_t *share)
{
	sum->cpus -= share->cpus;
	sum->gpus -= share->gpus;
	sum->memory_mb -= share->memory_mb;
}

static ht_share_t _share_of(const ht_node_t *node, const ht_demand_t *demand)
{
	return (ht_share_t){ .cpus = demand->exclusive
					     ? HT_MAX(node->cpus, demand->cpus)
					     : demand->cpus,
			     .gpus = demand->gpus,
			     .memory_mb = (demand->memory_mb == HT_ALL_MEMORY)
						  ? node->memory_mb
						  : demand->memory_mb };
}

static bool _fits_beside(const ht_node_t *node, const ht_demand_t *demand,
			 const ht_share_t *used)
{
	ht_share_t share = _share_of(node, demand);

	if ((used->cpus + share.cpus > node->cpus) ||
	    (share.memory_mb &&
	     (used->memory_mb + share.memory_mb > node->memory_mb)))
		return false;
	return !demand->gpus ||
	       ((demand->gpus <= ht_node_gpu_count(node, demand->gpu)) &&
		(used->gpus + demand->gpus <= ht_node_gpu_count(node, NULL)));
}

/* The first of the job's partitions that offers the node, or -1. */
static int _partition_rank(const room_t *room, const job_t *job, int node)
{
	const ht_facts_t *facts = &job->facts;

	for (int i = 0; (!facts->reach || facts->reach[node]) &&
			(i < facts->partition_count);
	     i++)
		if (room->engine->site.cluster->partitions[facts->partitions[i]]
			    .has_node[node])
			return i;
	return -1;
}

bool room_fits_now(const room_t *room, const job_t *job, int node)
{
	ht_share_t used = room->engine->loads[node].used;

	_add(&used, &room->slots[node].started);
	return _fits_beside(&room->nodes[node], &job->facts.demand, &used) &&
	       (_closed_for(room, node) <= 0) &&
	       (_partition_rank(room, job, node) >= 0);
}

static bool _has_free_cpu(const room_t *room, int node)
{
	return (room->engine->loads[node].used.cpus +
			room->slots[node].started.cpus <
		room->nodes[node].cpus) &&
	       (_closed_for(room, node) <= 0);
}

static size_t _first_free(room_t *room, int class)
{
	shelf_t *shelf = &room->shelves[class];

	while ((shelf->first_free < shelf->end) &&
	       !_has_free_cpu(
		       room,
		       (int) room->engine->lightest_first[shelf->first_free]))
		shelf->first_free++;
	return shelf->first_free;
}

bool room_any_free(room_t *room)
{
	for (int c = 0; c < room->engine->site.cluster->class_count; c++)
		if (_first_free(room, c) < room->shelves[c].end)
			return true;
	return false;
}

bool room_is_booked(const room_t *room, int node)
{
	return room->slots[node].bookings > 0;
}

bool room_is_settling(const room_t *room, int node)
{
	return room->engine->loads[node].state == HT_NODE_COMPLETING;
}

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

	for (size_t i = _first_free(room, class); i < room->shelves[class].end;
	     i++) {
		int node = (int) room->engine->lightest_first[i];

		if ((found != HT_NO_NODE) &&
		    (room->nodes[node].weight > room->nodes[found].weight))
			break;
		if (!room_fits_now(room, job, node) ||
		    ((partition_rank >= 0) &&
		     (_partition_rank(room, job, node) != partition_rank)))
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
		&site->billing[job->facts.partitions[_partition_rank(room, job,
								     node)]],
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
		for (size_t at = _first_free(room, class);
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

/* Seconds until the node can take the demand, after those already booked. */
static double _wait_on(room_t *room, const ht_demand_t *demand, int node)
{
	const load_t *load = &room->engine->loads[node];
	const slot_t *slot = &room->slots[node];
	ht_heap_t *releases = &room->releases;
	ht_share_t used = load->used;
	double wait = _closed_for(room, node);

	releases->count = 0;
	for (uint32_t i = 0; i < load->tenant_count; i++)
		ht_heap_push(releases,
			     cost_time_left(room->engine, load->tenants[i].job,
					    room->now),
			     i);
	for (uint32_t i = 0; i < slot->claim_count; i++) {
		_add(&used, &slot->claims[i].share);
		wait = fmax(wait, slot->claims[i].from);
		ht_heap_push(releases, slot->claims[i].until,
			     load->tenant_count + i);
	}
	while (!_fits_beside(&room->nodes[node], demand, &used)) {
		ht_heap_item_t next;

		if (!releases->count)
			return INFINITY;
		next = ht_heap_pop(releases);
		wait = fmax(wait, next.key);
		_subtract(&used,
			  (next.id < load->tenant_count)
				  ? load->tenants[next.id].share
				  : &slot->claims[next.id - load->tenant_count]
					     .share);
	}
	return wait;
}

/* The class's nodes that are up, by a time before which none has a free CPU. */
static const shelf_t *_soonest(room_t *room, int class)
{
	shelf_t *shelf = &room->shelves[class];
	ht_heap_t heap = { 0 };

	if (shelf->soonest)
		return shelf;
	for (size_t i = shelf->begin; i < shelf->end; i++) {
		int node = (int) room->engine->lightest_first[i];
		double wait = _wait_on(room, &(ht_demand_t){ .cpus = 1 }, node);

		if (isfinite(wait))
			ht_heap_push(&heap, wait, node);
	}
	shelf->soonest = ht_alloc(heap.count, sizeof(*shelf->soonest));
	while (heap.count)
		shelf->soonest[shelf->soonest_count++] = ht_heap_pop(&heap);
	ht_heap_free(&heap);
	return shelf;
}

double room_class_wait(room_t *room, int class)
{
	const shelf_t *shelf;

	if (_first_free(room, class) < room->shelves[class].end)
		return 0;
	shelf = _soonest(room, class);
	return shelf->soonest_count ? shelf->soonest[0].key : INFINITY;
}

spot_t room_best_busy(room_t *room, const job_t *job, int class,
		      const ceiling_t *ceiling)
{
	const shelf_t *shelf = _soonest(room, class);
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
		    (_partition_rank(room, job, node) < 0) ||
		    !_is_below(room, job, node, ceiling))
			continue;
		looks--;
		wait = _wait_on(room, &job->facts.demand, node);
		spot = _spot(room, job, node, wait);
		if (isfinite(wait) && (spot.cost < best.cost))
			best = spot;
	}
	return best;
}

static const ht_share_t *_claim(room_t *room, const job_t *job,
				const spot_t *spot)
{
	slot_t *slot = &room->slots[spot->node];

	HT_PUSH(slot->claims, slot->claim_count,
		(claim_t){ spot->wait,
			   spot->wait + cost_run_time(job, spot->class),
			   _share_of(&room->nodes[spot->node],
				     &job->facts.demand) });
	return &slot->claims[slot->claim_count - 1].share;
}

void room_start(room_t *room, const job_t *job, const spot_t *spot)
{
	_add(&room->slots[spot->node].started, _claim(room, job, spot));
}

void room_book(room_t *room, const job_t *job, const spot_t *spot)
{
	_claim(room, job, spot);
	room->slots[spot->node].bookings++;
}

void room_unbook(room_t *room, int node)
{
	room->slots[node].claim_count--;
	room->slots[node].bookings--;
}
