/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A parallel job runs at the pace of its slowest node, which wastes part of the
 * faster ones. It takes the range of speeds with the least
 *
 *     wait + run time x (1 + WASTE_PRICE x (mean speed held / pace - 1))
 */
#include "src/common/policy/parallel.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/policy/waiting.h"

#define WASTE_PRICE 10
#define ROUNDING 1e-9
/* Each choice reads every node's timeline, so a walk makes only so many. */
#define MAX_CHOICES 16

typedef struct {
	ht_class_set_t classes;
	ht_allocation_t allocation;
	candidate_t place;
} speed_range_t;

/* Gives the charge for waste, and the slowest class. */
static double _charge(const pass_t *pass, const job_t *job,
		      const ht_allocation_t *allocation, int *slowest)
{
	const ht_node_t *nodes = pass->engine->site.cluster->nodes;
	double cpus = 0, speed = 0;

	*slowest = nodes[allocation->grants->node].class_index;
	for (uint32_t i = 0; i < allocation->count; i++) {
		const ht_grant_t *grant = &allocation->grants[i];
		int class = nodes[grant->node].class_index;

		cpus += grant->holds.of[HT_CPUS];
		speed += (double) grant->holds.of[HT_CPUS] * job->speed[class];
		if (job->speed[class] < job->speed[*slowest])
			*slowest = class;
	}
	return WASTE_PRICE * cost_run_time(job, *slowest) *
	       ((speed / cpus / job->speed[*slowest]) - 1);
}

/* Nothing here foresees switches, and hetero may use no more than stock. */
static bool _may_wait(const pass_t *pass, const job_t *job,
		      const candidate_t *free, double bound)
{
	return !job->is_guess && (job->facts.tasks == 1) &&
	       (job->facts.partition_count == 1) &&
	       (pass->engine->site.cluster->nodes[free->node].leaf_switch <
		0) &&
	       waiting_is_allowed(pass, job, bound);
}

/*
 * Fills the range from its slowest class, as soon as it has room on nodes that
 * are no heavier than stock's.
 */
static void _find_place(pass_t *pass, const job_t *job, int best, int worst,
			speed_range_t *range)
{
	const ht_cluster_t *cluster = pass->engine->site.cluster;
	ht_class_set_t usable =
		cost_usable_classes(pass->engine, job) & ~job->overruns;
	uint32_t *nodes = ht_alloc(cluster->node_count, sizeof(*nodes));
	uint32_t heaviest = pass->availability->stock.stock_price.weights[0];
	double seconds = 0;
	size_t count = 0;

	range->classes = 0;
	for (int place = worst; place >= best; place--) {
		HT_EACH_CLASS(ht_preferred_classes(&job->advice.preference,
						   usable, place, place),
			      c) {
			const ht_class_t *class = &cluster->classes[c];

			range->classes |= HT_CLASS_BIT(c);
			seconds = fmax(seconds, cost_run_time(job, c));
			for (size_t i = 0; i < class->node_count; i++)
				if ((cluster->nodes[class->nodes[i]].weight <=
				     heaviest) &&
				    (ht_facts_partition_of(&job->facts, cluster,
							   class->nodes[i]) >=
				     0))
					nodes[count++] = class->nodes[i];
		}
	}
	ht_allocation_begin(
		&range->allocation,
		&cluster->partitions[job->facts.partitions[0]].rules,
		job->request);
	range->place = NO_CANDIDATE;
	range->place.wait =
		count ? ht_timelines_earliest(&pass->availability->timelines,
					      nodes, count, seconds,
					      &range->allocation)
		      : INFINITY;
	if (isfinite(range->place.wait)) {
		range->place.node = (int) range->allocation.grants->node;
		range->place.cost = _charge(pass, job, &range->allocation,
					    &range->place.class);
		range->place.cost +=
			cost_of(pass->engine, job, range->place.class,
				range->place.wait);
	}
	free(nodes);
}

/* Leaves "best" without a node unless a range costs less than "least". */
static void _find_range(pass_t *pass, const job_t *job, double least,
			double longest, speed_range_t *best)
{
	int last = ht_worst_place(&job->advice.preference,
				  cost_usable_classes(pass->engine, job));
	speed_range_t range = { 0 };

	for (int worst = 0; worst <= last; worst++) {
		for (int first = worst; first >= 0; first--) {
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

bool parallel_books(pass_t *pass, const job_t *job, const candidate_t *free,
		    placement_plan_t *plan)
{
	double bound = waiting_bound(pass, job, free->class), charge;
	speed_range_t best = { .place = NO_CANDIDATE };
	int slowest;
	bool waits;

	charge = _charge(pass, job, &pass->availability->allocation, &slowest);
	if ((charge <= ROUNDING * free->cost) ||
	    !_may_wait(pass, job, free, bound) ||
	    (pass->parallel_choices++ >= MAX_CHOICES))
		return false;
	_find_range(pass, job,
		    free->cost + charge - pass->engine->latency.least_gain,
		    fmin(job->waiting_since, pass->now) + bound - pass->now,
		    &best);
	if ((waits = (best.place.wait > 0))) {
		double end =
			best.place.wait + cost_run_time(job, best.place.class);

		ht_timelines_book(&pass->availability->timelines,
				  best.allocation.grants, best.allocation.count,
				  best.place.wait, end);
		plan->gain = cost_run_time(job, slowest) - end;
		plan->decision =
			(plan->gain > 0) ? HT_DECISION_WAIT : HT_DECISION_YIELD;
		plan->awaited = best.place;
		plan->accept = best.classes;
		plan->waiting_tasks = 1;
		plan->max_wait = bound;
		plan->reserves = true;
	}
	ht_allocation_free(&best.allocation);
	return waits;
}
