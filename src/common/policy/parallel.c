/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A parallel job runs at the pace of its slowest node, which wastes part of the
 * faster ones. Until it can start, it reserves nodes of one speed. Once it
 * could start on mixed nodes, it takes the range of speeds with the least
 *
 *     wait + run time x (1 + WASTE_PRICE x (mean speed held / pace - 1))
 */
#include "src/common/policy/parallel.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/policy/waiting.h"

#define WASTE_PRICE 30
/* The bound on its wait, in run times. */
#define PATIENCE 10
/* Each choice reads every node's timeline, so a walk makes only so many. */
#define MAX_CHOICES 16
/* Backfill tests each speed for such a job, so a walk has only so many. */
#define MAX_UNMIXED 50

typedef struct {
	ht_class_set_t classes;
	ht_allocation_t allocation;
	candidate_t place;
} speed_range_t;

/* For the speed that the job wastes on nodes faster than its slowest. */
static double _charge(const pass_t *pass, const job_t *job,
		      const ht_allocation_t *allocation)
{
	const ht_node_t *nodes = pass->engine->site.cluster->nodes;
	int slowest = cost_slowest_class(pass->engine, job, allocation->grants,
					 allocation->count);
	double cpus = 0, spare = 0;

	for (uint32_t i = 0; i < allocation->count; i++) {
		const ht_grant_t *grant = &allocation->grants[i];

		cpus += grant->holds.of[HT_CPUS];
		spare += (double) grant->holds.of[HT_CPUS] *
			 (job->speed[nodes[grant->node].class_index] -
			  job->speed[slowest]);
	}
	return WASTE_PRICE * cost_run_time(job, slowest) * spare / cpus /
	       job->speed[slowest];
}

static const ht_partition_t *_partition(const pass_t *pass, const job_t *job)
{
	return &pass->engine->site.cluster
			->partitions[job->facts.partitions[0]];
}

/* A time limit alone says too little of the run time. */
static double _bound(const pass_t *pass, const job_t *job, int class)
{
	return waiting_bound(pass, job,
			     (job->source < HT_SOURCE_HABIT)
				     ? 0
				     : (PATIENCE * cost_run_time(job, class)));
}

/* Nothing here foresees switches, and hetero may use no more than stock. */
static bool _may_wait(const pass_t *pass, const job_t *job, int node,
		      double bound)
{
	return !job->is_guess && (job->facts.tasks == 1) &&
	       (job->facts.partition_count == 1) &&
	       (pass->engine->site.cluster->nodes[node].leaf_switch < 0) &&
	       waiting_is_allowed(pass, job, bound);
}

/*
 * The classes at those places of its order, without any that it would overrun.
 */
static ht_class_set_t _classes(const pass_t *pass, const job_t *job, int best,
			       int worst)
{
	return ht_preferred_classes(&job->advice.preference,
				    cost_usable_classes(pass->engine, job) &
					    ~job->overruns,
				    best, worst);
}

static int _last_place(const pass_t *pass, const job_t *job)
{
	return ht_worst_place(&job->advice.preference,
			      cost_usable_classes(pass->engine, job));
}

/*
 * Appends the nodes of those classes that the job may use, up to that Weight.
 */
static size_t _add_nodes(const pass_t *pass, const job_t *job,
			 ht_class_set_t classes, uint32_t heaviest,
			 uint32_t *nodes, size_t count)
{
	const ht_cluster_t *cluster = pass->engine->site.cluster;

	HT_EACH_CLASS(classes, c) {
		for (size_t i = 0; i < cluster->classes[c].node_count; i++) {
			uint32_t node = cluster->classes[c].nodes[i];

			if ((cluster->nodes[node].weight <= heaviest) &&
			    (pass->engine->loads[node].state !=
			     HT_NODE_UNAVAILABLE) &&
			    (ht_facts_partition_of(&job->facts, cluster,
						   node) >= 0))
				nodes[count++] = node;
		}
	}
	return count;
}

/*
 * Fills the range from its slowest class, as soon as it has room on nodes that
 * are no heavier than stock's.
 */
static void _find_place(pass_t *pass, const job_t *job, int best, int worst,
			speed_range_t *range)
{
	uint32_t *nodes = ht_alloc(pass->engine->site.cluster->node_count,
				   sizeof(*nodes));
	ht_allocation_t *allocation = &range->allocation;
	candidate_t *place = &range->place;
	double seconds = 0;
	size_t count = 0;

	range->classes = _classes(pass, job, best, worst);
	HT_EACH_CLASS(range->classes, c)
		seconds = fmax(seconds, cost_run_time(job, c));
	for (int at = worst; at >= best; at--)
		count = _add_nodes(
			pass, job, _classes(pass, job, at, at),
			pass->availability->stock.stock_footprint.weights[0],
			nodes, count);
	ht_allocation_begin(allocation, &_partition(pass, job)->rules,
			    job->request);
	*place = NO_CANDIDATE;
	place->wait = ht_timelines_earliest(&pass->availability->timelines,
					    nodes, count, seconds, allocation);
	if (isfinite(place->wait)) {
		place->node = (int) allocation->grants->node;
		place->class = cost_slowest_class(pass->engine, job,
						  allocation->grants,
						  allocation->count);
		place->cost =
			_charge(pass, job, allocation) +
			cost_of(pass->engine, job, place->class, place->wait);
	}
	free(nodes);
}

/* Leaves "best" without a node unless a range costs less than "least". */
static void _find_range(pass_t *pass, const job_t *job, double least,
			double longest, speed_range_t *best)
{
	speed_range_t range = { 0 };

	for (int worst = 0; worst <= _last_place(pass, job); worst++) {
		for (int first = worst;
		     (first >= 0) && _classes(pass, job, worst, worst);
		     first--) {
			if (!_classes(pass, job, first, first))
				continue;
			_find_place(pass, job, first, worst, &range);
			if ((range.place.cost < least) &&
			    (range.place.wait <= longest)) {
				speed_range_t beaten = *best;

				least = range.place.cost;
				*best = range;
				range = beaten;
			}
		}
	}
	ht_allocation_free(&range.allocation);
}

static void _reserve(placement_plan_t *plan, const candidate_t *place,
		     ht_class_set_t accept, double bound)
{
	plan->decision =
		(plan->gain > 0) ? HT_DECISION_WAIT : HT_DECISION_YIELD;
	plan->awaited = *place;
	plan->accept = accept;
	plan->waiting_tasks = 1;
	plan->max_wait = bound;
	plan->reserves = true;
	plan->cannot_start_yet = false;
}

bool parallel_books(pass_t *pass, job_t *job, candidate_t *free,
		    placement_plan_t *plan)
{
	ht_allocation_t *allocation = &pass->availability->allocation;
	double bound = waiting_bound(
		       pass, job, PATIENCE * cost_run_time(job, free->class)),
	       charge = _charge(pass, job, allocation);
	speed_range_t best = { .place = NO_CANDIDATE };
	bool waits = false;

	if ((charge <= 0) || !_may_wait(pass, job, free->node, bound) ||
	    (pass->parallel_choices++ >= MAX_CHOICES))
		return false;
	_find_range(pass, job,
		    free->cost + charge - pass->engine->latency.least_gain,
		    fmin(job->waiting_since, pass->now) + bound - pass->now,
		    &best);
	if ((best.place.node != HT_NO_NODE) &&
	    (cost_usable_classes(pass->engine, job) & ~best.classes)) {
		double end =
			best.place.wait + cost_run_time(job, best.place.class);

		plan->gain = cost_run_time(job, free->class) - end;
		_reserve(plan, &best.place, best.classes, bound);
		waits = (best.place.wait > 0);
		if (waits) {
			for (uint32_t i = 0; i < best.allocation.count; i++)
				ht_timeline_take(
					ht_timelines_of(
						&pass->availability->timelines,
						best.allocation.grants[i].node),
					&best.allocation.grants[i].holds,
					best.place.wait, end);
			demand_book(&pass->demand, job, best.place.class);
		} else {
			ht_allocation_copy(allocation, &best.allocation);
			*free = best.place;
		}
	}
	ht_allocation_free(&best.allocation);
	return waits;
}

static bool _needs_several_nodes(const pass_t *pass, const job_t *job)
{
	if (!ht_request_may_span(job->request))
		return false;
	return (ht_request_nodes(job->request) > 1) ||
	       (ht_request_cpus(job->request) >
		_partition(pass, job)->most_cpus);
}

/*
 * A node of the best speed that could hold the whole job, if it has a choice.
 */
static int _find_unmixed(const pass_t *pass, const job_t *job)
{
	const ht_cluster_t *cluster = pass->engine->site.cluster;
	uint32_t *nodes = ht_realloc(NULL, cluster->node_count, sizeof(*nodes));
	ht_allocation_t allocation = { 0 };
	int found = HT_NO_NODE, speeds = 0;

	for (int at = 0; at <= _last_place(pass, job); at++) {
		size_t count =
			_add_nodes(pass, job, _classes(pass, job, at, at),
				   UINT32_MAX, nodes, 0);

		speeds += (count > 0);
		ht_allocation_begin(&allocation, &_partition(pass, job)->rules,
				    job->request);
		if ((found == HT_NO_NODE) &&
		    ht_allocation_on_idle(&allocation, cluster, nodes, count))
			found = (int) allocation.grants->node;
	}
	ht_allocation_free(&allocation);
	free(nodes);
	return (speeds > 1) ? found : HT_NO_NODE;
}

/*
 * Among several Weights, the nodes that it had reserved could prove heavier
 * than stock's.
 */
void parallel_keep_unmixed(pass_t *pass, const job_t *job,
			   placement_plan_t *plan)
{
	candidate_t place = { .wait = INFINITY };
	double bound;

	if (plan->reserves || (pass->unmixed == MAX_UNMIXED) ||
	    (job->facts.partition_count != 1) ||
	    !_partition(pass, job)->one_weight ||
	    !job_is_steered(pass->engine, job) ||
	    !_needs_several_nodes(pass, job))
		return;
	pass->unmixed++;
	if ((place.node = _find_unmixed(pass, job)) == HT_NO_NODE)
		return;
	place.class = pass->engine->site.cluster->nodes[place.node].class_index;
	bound = _bound(pass, job, place.class);
	if (!_may_wait(pass, job, place.node, bound))
		return;
	_reserve(plan, &place, 0, bound);
	plan->refuses_nothing_yet =
		!pass->engine->site.settings->max_wait_is_set;
}
