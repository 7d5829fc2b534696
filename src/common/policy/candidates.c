/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/candidates.h"

#include "src/common/policy/availability.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/placement.h"
#include "src/common/policy/stock_model.h"

/* How many of a class's nodes, the soonest to free first, a waiter looks at. */
#define BUSY_CANDIDATES 64
/* How many parents' nodes a job looks at. */
#define NEAR_CANDIDATES 8

typedef struct {
	availability_t *availability;
	const job_t *job;
	ht_placement_t placement;
	candidate_t best;
} start_choice_t;

static candidate_t _candidate(const ht_engine_t *engine, const job_t *job,
			      const ht_grant_t *grants, size_t count,
			      double wait)
{
	candidate_t candidate = { .grant = grants[0],
				  .node = (int) grants[0].node,
				  .class = cost_slowest_class(engine, job,
							      grants, count),
				  .wait = wait };

	candidate.cost =
		cost_of(engine, job, candidate.class,
			wait + cost_transfer(engine, job, candidate.node));
	return candidate;
}

/* What the selector has last chosen. */
static candidate_t _chosen(const start_choice_t *choice)
{
	const ht_allocation_t *chosen = &choice->availability->stock.chosen;

	return _candidate(choice->availability->engine, choice->job,
			  chosen->grants, chosen->count, 0);
}

static void _take_chosen(start_choice_t *choice)
{
	choice->best = _chosen(choice);
	ht_allocation_copy(&choice->availability->allocation,
			   &choice->availability->stock.chosen);
}

static bool _overruns(const job_t *job, int class)
{
	return job->overruns & HT_CLASS_BIT(class);
}

static bool _try_classes(start_choice_t *choice, ht_class_set_t classes)
{
	return choice->placement.selector->try_classes(
		       choice->placement.context, classes) == HT_TRIAL_FITS;
}

static bool _try_node(start_choice_t *choice, int node)
{
	return choice->placement.selector->try_node(choice->placement.context,
						    node) == HT_TRIAL_FITS;
}

static void _take_if_better(start_choice_t *choice)
{
	candidate_t other = _chosen(choice);
	bool best_overruns = _overruns(choice->job, choice->best.class);

	if ((_overruns(choice->job, other.class) != best_overruns)
		    ? best_overruns
		    : (other.cost < choice->best.cost))
		_take_chosen(choice);
}

bool candidates_differ_by_data(const ht_engine_t *engine, const job_t *job)
{
	for (uint32_t i = 0;
	     job_is_steered(engine, job) && (i < job->input_count); i++)
		if ((job->inputs[i].bytes > 0) &&
		    (job->inputs[i].node != HT_NO_NODE) &&
		    (engine->site.cluster->nodes[job->inputs[i].node]
			     .traits.bandwidth > 0))
			return true;
	return false;
}

/* A free node of the best class so far, on the switch of a parent's node. */
static void _consider_neighbour(start_choice_t *choice, int parent)
{
	const ht_cluster_t *cluster =
		choice->availability->engine->site.cluster;
	const ht_class_t *class = &cluster->classes[choice->best.class];
	int leaf = cluster->nodes[parent].leaf_switch;

	for (size_t i = 0; (leaf >= 0) && (i < class->node_count); i++) {
		if ((cluster->nodes[class->nodes[i]].leaf_switch == leaf) &&
		    _try_node(choice, (int) class->nodes[i])) {
			_take_if_better(choice);
			return;
		}
	}
}

/* With the time to fetch its inputs, a job may end sooner on a slower node. */
static void _consider_data(start_choice_t *choice)
{
	const job_t *job = choice->job;

	HT_EACH_CLASS(choice->placement.usable, c)
		if (_try_classes(choice, HT_CLASS_BIT(c)))
			_take_if_better(choice);
	for (uint32_t i = 0; i < HT_MIN(job->input_count, NEAR_CANDIDATES);
	     i++) {
		int parent = job->inputs[i].node;

		if ((parent == HT_NO_NODE) || (job->inputs[i].bytes <= 0))
			continue;
		if (_try_node(choice, parent))
			_take_if_better(choice);
		_consider_neighbour(choice, parent);
	}
}

static bool _delays_a_waiter(const start_choice_t *choice)
{
	availability_t *availability = choice->availability;
	const ht_allocation_t *allocation = &availability->allocation;
	double end = cost_run_time(choice->job, choice->best.class);

	if (!ht_timelines_book(&availability->timelines, allocation->grants,
			       allocation->count, 0, end))
		return true;
	ht_timelines_cancel(&availability->timelines, allocation->grants,
			    allocation->count, 0, end);
	return false;
}

/*
 * A pinned waiter closes its node for the rest of Slurm's pass. So a job may
 * use a booked node only if it has another place, no heavier and no dearer than
 * stock's.
 */
static bookings_met_t _go_round(start_choice_t *choice, ht_class_set_t classes)
{
	ht_placement_t *placement = &choice->placement;

	if (_try_classes(choice, classes)) {
		_take_chosen(choice);
		return BOOKINGS_AVOIDED;
	}
	placement->stock_classes = 0;
	if ((!ht_place_within(placement, HT_NO_NODE, HT_ALL_CLASSES) &&
	     !_try_classes(choice, placement->usable)) ||
	    (_overruns(choice->job, _chosen(choice).class) &&
	     !_overruns(choice->job, choice->best.class)))
		return BOOKINGS_CONTESTED;
	if (!_delays_a_waiter(choice))
		return BOOKINGS_UNTOUCHED;
	_take_chosen(choice);
	return BOOKINGS_GONE_ROUND;
}

/*
 * Moves the job off nodes that are booked or settling, where that is possible.
 */
static bookings_met_t _meet_bookings(start_choice_t *choice, bool is_near_data)
{
	availability_t *availability = choice->availability;
	const ht_allocation_t *allocation = &availability->allocation;
	const ht_node_t *nodes = availability->engine->site.cluster->nodes;
	bookings_met_t met = BOOKINGS_UNTOUCHED;
	bool booked = false, settling = false;
	ht_class_set_t classes = 0;

	for (uint32_t i = 0; i < allocation->count; i++) {
		int node = (int) allocation->grants[i].node;

		classes |= HT_CLASS_BIT(nodes[node].class_index);
		booked |= availability_is_booked(availability, node);
		settling |= availability_is_settling(availability, node);
	}
	if (!booked && (!settling || is_near_data))
		return met;
	availability->avoids_booked = availability->avoids_settling = true;
	if (_try_classes(choice, classes)) {
		_take_chosen(choice);
		met = booked ? BOOKINGS_AVOIDED : met;
	} else if (booked) {
		availability->avoids_settling = false;
		met = _go_round(choice, classes);
	}
	availability->avoids_booked = availability->avoids_settling = false;
	return met;
}

candidate_t candidate_to_start_on(availability_t *availability,
				  const job_t *job, bookings_met_t *met)
{
	const ht_engine_t *engine = availability->engine;
	ht_preference_t preference = job->advice.preference;
	start_choice_t choice = {
		.availability = availability,
		.job = job,
		.placement = ht_stock_model_begin(
			&availability->stock, &job->facts, job->request,
			&preference, cost_usable_classes(engine, job),
			job_bill_limit(engine, job)),
	};
	bool is_near_data;

	preference.first_node = HT_NO_NODE;
	choice.placement.balanced = job->balanced;
	if (!ht_place_as_stock(&choice.placement))
		return NO_CANDIDATE;
	ht_place(&choice.placement);
	_take_chosen(&choice);
	is_near_data = (availability->allocation.count == 1) &&
		       candidates_differ_by_data(engine, job);
	if (is_near_data)
		_consider_data(&choice);
	*met = _meet_bookings(&choice, is_near_data);
	return choice.best;
}

/* NULL if the job may not use the node. */
static const ht_select_rules_t *_rules_on(const ht_cluster_t *cluster,
					  const job_t *job, uint32_t node)
{
	int partition = ht_facts_partition_of(&job->facts, cluster, node);

	return (partition < 0) ? NULL : &cluster->partitions[partition].rules;
}

bool candidate_fits_now(const availability_t *availability, const job_t *job,
			int node)
{
	const ht_cluster_t *cluster = availability->engine->site.cluster;
	const ht_select_rules_t *rules = _rules_on(cluster, job, node);
	ht_resources_t holds;

	return rules &&
	       (ht_grant(rules, job->request, ht_whole_job(job->request),
			 &cluster->nodes[node], &availability->free[node],
			 &holds) == HT_LACKS_NOTHING);
}

candidate_t candidate_to_wait_for(availability_t *availability,
				  const job_t *job, int class,
				  bool within_stock)
{
	const ht_engine_t *engine = availability->engine;
	const ht_cluster_t *cluster = engine->site.cluster;
	const soonest_t *soonest = availability_soonest(availability, class);
	candidate_t best = NO_CANDIDATE;
	int looks = BUSY_CANDIDATES;

	for (size_t i = 0; looks && (i < soonest->count); i++) {
		ht_grant_t grant = { .node = soonest->nodes[i].id };
		const ht_node_t *node = &cluster->nodes[grant.node];
		const ht_select_rules_t *rules =
			_rules_on(cluster, job, grant.node);
		ht_resources_t idle = ht_node_capacity(node);
		candidate_t candidate;
		double wait;

		if (cost_of(engine, job, class, soonest->nodes[i].key) >=
		    best.cost)
			break;
		if (!rules ||
		    (availability->unbookable &&
		     availability->unbookable[grant.node]) ||
		    (ht_grant(rules, job->request, ht_whole_job(job->request),
			      node, &idle, &grant.holds) != HT_LACKS_NOTHING) ||
		    (within_stock &&
		     !ht_stock_model_affords(&availability->stock, &grant, 1)))
			continue;
		looks--;
		wait = ht_timeline_earliest_job(
			ht_timelines_of(&availability->timelines, grant.node),
			rules, job->request, node, 0, cost_run_time(job, class),
			&grant.holds);
		candidate = _candidate(engine, job, &grant, 1, wait);
		if (isfinite(wait) && (candidate.cost < best.cost))
			best = candidate;
	}
	return best;
}
