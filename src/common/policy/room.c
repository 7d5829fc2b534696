/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps account of what fits on each node, now and after a wait. */
#include "src/common/policy/shelves.h"

#include <math.h>
#include <stdlib.h>

/* A node that has been completing for longer has a slow epilog, or is stuck. */
#define SETTLING_SECONDS 1.0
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
	const node_load_t *load = &room->engine->loads[node];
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

int room_partition_rank(const room_t *room, const job_t *job, int node)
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

bool room_fits_ever(const room_t *room, const job_t *job, int node)
{
	return _fits_beside(&room->nodes[node], &job->facts.demand,
			    &(ht_share_t){ 0 }) &&
	       isfinite(_closed_for(room, node)) &&
	       (room_partition_rank(room, job, node) >= 0);
}

bool room_fits_now(const room_t *room, const job_t *job, int node)
{
	ht_share_t used = room->engine->loads[node].used;

	_add(&used, &room->slots[node].started);
	return _fits_beside(&room->nodes[node], &job->facts.demand, &used) &&
	       (_closed_for(room, node) <= 0) &&
	       (room_partition_rank(room, job, node) >= 0);
}

static bool _has_free_cpu(const room_t *room, int node)
{
	return (room->engine->loads[node].used.cpus +
			room->slots[node].started.cpus <
		room->nodes[node].cpus) &&
	       (_closed_for(room, node) <= 0);
}

size_t room_first_free(room_t *room, int class)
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
		if (room_first_free(room, c) < room->shelves[c].end)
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

double room_wait_on(room_t *room, const ht_demand_t *demand, int node)
{
	const node_load_t *load = &room->engine->loads[node];
	const slot_t *slot = &room->slots[node];
	ht_heap_t *releases = &room->releases;
	ht_share_t used = load->used;
	double wait = _closed_for(room, node);

	releases->count = 0;
	for (uint32_t i = 0; i < load->held_count; i++)
		ht_heap_push(releases,
			     cost_time_left(room->engine,
					    load->held_grants[i].job,
					    room->now),
			     i);
	for (uint32_t i = 0; i < slot->claim_count; i++) {
		_add(&used, &slot->claims[i].share);
		wait = fmax(wait, slot->claims[i].from);
		ht_heap_push(releases, slot->claims[i].until,
			     load->held_count + i);
	}
	while (!_fits_beside(&room->nodes[node], demand, &used)) {
		ht_heap_item_t next;

		if (!releases->count)
			return INFINITY;
		next = ht_heap_pop(releases);
		wait = fmax(wait, next.key);
		_subtract(&used,
			  (next.id < load->held_count)
				  ? load->held_grants[next.id].share
				  : &slot->claims[next.id - load->held_count]
					     .share);
	}
	return wait;
}

const shelf_t *room_soonest(room_t *room, int class)
{
	shelf_t *shelf = &room->shelves[class];
	ht_heap_t heap = { 0 };

	if (shelf->soonest)
		return shelf;
	for (size_t i = shelf->begin; i < shelf->end; i++) {
		int node = (int) room->engine->lightest_first[i];
		double wait =
			room_wait_on(room, &(ht_demand_t){ .cpus = 1 }, node);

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

	if (room_first_free(room, class) < room->shelves[class].end)
		return 0;
	shelf = room_soonest(room, class);
	return shelf->soonest_count ? shelf->soonest[0].key : INFINITY;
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
