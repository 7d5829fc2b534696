/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/availability.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/policy/cost.h"
#include "src/common/policy/stock_model.h"

/* A node that has been completing for longer has a slow epilog, or is stuck. */
#define SETTLING_SECONDS 1.0

/* Seconds until Slurm will start anything on the node. */
static double _closed_for(const availability_t *availability, uint32_t node)
{
	const node_load_t *load = &availability->engine->loads[node];
	double completing = availability->now - load->freed_at;

	if (load->state == HT_NODE_UNAVAILABLE)
		return INFINITY;
	return ((load->state == HT_NODE_COMPLETING) &&
		(completing > SETTLING_SECONDS))
		       ? (completing / 2)
		       : 0;
}

static void _fill_timeline(void *context, uint32_t node,
			   ht_timeline_t *timeline)
{
	const availability_t *availability = context;
	const node_load_t *load = &availability->engine->loads[node];
	ht_resources_t all = timeline->periods[0].free;

	ht_timeline_take(timeline, &all, 0, _closed_for(availability, node));
	for (uint32_t i = 0; i < load->held_count; i++)
		ht_timeline_take(timeline, &load->held_grants[i].grant->holds,
				 0,
				 cost_time_left(availability->engine,
						load->held_grants[i].job,
						availability->now));
}

static bool _is_avoided(void *context, uint32_t node)
{
	const availability_t *availability = context;

	return (availability->avoids_booked &&
		availability_is_booked(availability, (int) node)) ||
	       (availability->avoids_settling &&
		availability_is_settling(availability, (int) node));
}

availability_t *availability_create(ht_engine_t *engine, const bool *unbookable,
				    double now)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	availability_t *availability = ht_alloc(1, sizeof(*availability));
	ht_resources_t *free =
		ht_realloc(NULL, cluster->node_count, sizeof(*free));

	*availability = (availability_t){
		.engine = engine,
		.now = now,
		.unbookable = unbookable,
		.free = free,
		.bookings = ht_alloc(cluster->node_count, sizeof(uint32_t)),
		.timelines = { cluster, _fill_timeline, availability, NULL },
		.stock = { .order = &engine->node_order,
			   .free = free,
			   .billing = engine->site.billing,
			   .is_closed = _is_avoided,
			   .context = availability },
	};
	for (uint32_t i = 0; i < cluster->node_count; i++) {
		free[i] = engine->loads[i].free;
		if (_closed_for(availability, i) > 0)
			free[i].of[HT_CPUS] = 0;
	}
	return availability;
}

void availability_destroy(availability_t *availability)
{
	for (int c = 0; c < HT_MAX_CLASSES; c++)
		free(availability->soonest[c].nodes);
	ht_timelines_free(&availability->timelines);
	ht_stock_model_free(&availability->stock);
	ht_allocation_free(&availability->allocation);
	free(availability->free);
	free(availability->bookings);
	free(availability);
}

bool availability_any_free(availability_t *availability)
{
	for (int c = 0; c < availability->engine->site.cluster->class_count;
	     c++)
		if (ht_stock_model_has_free_cpu(&availability->stock, c))
			return true;
	return false;
}

bool availability_is_booked(const availability_t *availability, int node)
{
	return availability->bookings[node] > 0;
}

bool availability_is_settling(const availability_t *availability, int node)
{
	return availability->engine->loads[node].state == HT_NODE_COMPLETING;
}

/* This is asked of every node of a class, so it makes no timeline. */
static double _first_free_cpu(availability_t *availability, uint32_t node)
{
	static const ht_resources_t one_cpu = { { [HT_CPUS] = 1 } };
	const node_load_t *load = &availability->engine->loads[node];
	const ht_timeline_t *timelines = availability->timelines.nodes;
	double first_end = (load->free.of[HT_CPUS] > 0) ? 0 : INFINITY;

	if (timelines && timelines[node].count)
		return ht_timeline_earliest(&timelines[node], &one_cpu, 0,
					    SETTLING_SECONDS / 1000, INFINITY);
	for (uint32_t i = 0; (first_end > 0) && (i < load->held_count); i++)
		first_end =
			fmin(first_end, cost_time_left(availability->engine,
						       load->held_grants[i].job,
						       availability->now));
	return fmax(first_end, _closed_for(availability, node));
}

const soonest_t *availability_soonest(availability_t *availability, int class)
{
	const ht_class_t *members =
		&availability->engine->site.cluster->classes[class];
	soonest_t *soonest = &availability->soonest[class];
	ht_heap_t heap = { 0 };

	if (soonest->nodes)
		return soonest;
	for (size_t i = 0; i < members->node_count; i++) {
		double wait = _first_free_cpu(availability, members->nodes[i]);

		if (isfinite(wait))
			ht_heap_push(&heap, wait, members->nodes[i]);
	}
	soonest->nodes = ht_alloc(heap.count, sizeof(*soonest->nodes));
	while (heap.count)
		soonest->nodes[soonest->count++] = ht_heap_pop(&heap);
	ht_heap_free(&heap);
	return soonest;
}

double availability_class_wait(availability_t *availability, int class)
{
	const soonest_t *soonest;

	if (ht_stock_model_has_free_cpu(&availability->stock, class))
		return 0;
	soonest = availability_soonest(availability, class);
	return soonest->count ? soonest->nodes[0].key : INFINITY;
}

/* Slurm starts the job whatever is booked, so this does not ask. */
void availability_start(availability_t *availability,
			const ht_allocation_t *allocation, double seconds)
{
	for (uint32_t i = 0; i < allocation->count; i++) {
		const ht_grant_t *grant = &allocation->grants[i];

		ht_resources_subtract(&availability->free[grant->node],
				      &grant->holds);
		ht_timeline_take(
			ht_timelines_of(&availability->timelines, grant->node),
			&grant->holds, 0, seconds);
	}
}

static double _end(const job_t *job, const candidate_t *candidate)
{
	return candidate->wait + cost_run_time(job, candidate->class);
}

void availability_book(availability_t *availability, const job_t *job,
		       const candidate_t *candidate)
{
	ht_timeline_take(
		ht_timelines_of(&availability->timelines, candidate->node),
		&candidate->grant.holds, candidate->wait, _end(job, candidate));
	availability->bookings[candidate->node]++;
}

void availability_cancel(availability_t *availability, const job_t *job,
			 const candidate_t *candidate)
{
	ht_timelines_cancel(&availability->timelines, &candidate->grant, 1,
			    candidate->wait, _end(job, candidate));
	availability->bookings[candidate->node]--;
}
