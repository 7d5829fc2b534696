/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/nodes.h"

#include <math.h>
#include <stdlib.h>

/* A job that is due to end still holds its nodes. */
#define LEAST_TIME_LEFT 1e-3

static bool _is_closed(void *context, uint32_t node)
{
	const controller_t *controller = context;

	return controller->limit_end > controller->open_until[node];
}

void nodes_create(controller_t *controller)
{
	const ht_cluster_t *cluster = controller->cluster;
	size_t count = cluster->node_count;

	controller->free = ht_alloc(count, sizeof(*controller->free));
	controller->running = ht_alloc(count, sizeof(*controller->running));
	controller->open_until = ht_alloc(count, sizeof(double));
	for (size_t i = 0; i < count; i++) {
		controller->free[i] = ht_node_capacity(&cluster->nodes[i]);
		if (cluster->nodes[i].unavailable)
			controller->free[i].of[HT_CPUS] = 0;
		controller->free_cpus += controller->free[i].of[HT_CPUS];
	}
	ht_node_order_init(
		&controller->order, cluster,
		(controller->replay->policy == POLICY_TUNED) ||
			(controller->replay->policy == POLICY_ONE_CLASS));
	controller->stock = (ht_stock_model_t){ .order = &controller->order,
						.free = controller->free,
						.billing = controller->billing,
						.is_closed = _is_closed,
						.context = controller };
}

void nodes_free(controller_t *controller)
{
	for (size_t i = 0; i < controller->cluster->node_count; i++)
		free(controller->running[i].jobs);
	ht_map_clear(&controller->generations, free);
	free(controller->free);
	free(controller->running);
	free(controller->open_until);
	ht_node_order_free(&controller->order);
	ht_stock_model_free(&controller->stock);
}

/*
 * The nodes of those classes that the job may use, in stock's order. Free them.
 */
static uint32_t *_open_nodes(const controller_t *controller,
			     const trace_needs_t *needs, ht_class_set_t classes,
			     size_t *count)
{
	const ht_cluster_t *cluster = controller->cluster;
	uint32_t *nodes = ht_realloc(NULL, cluster->node_count, sizeof(*nodes));

	*count = 0;
	for (size_t i = 0; i < cluster->node_count; i++) {
		uint32_t node = controller->order.nodes[i];

		if ((classes &
		     HT_CLASS_BIT(cluster->nodes[node].class_index)) &&
		    !cluster->nodes[node].unavailable &&
		    (ht_facts_partition_of(&needs->facts, cluster, node) >= 0))
			nodes[(*count)++] = node;
	}
	return nodes;
}

static const ht_select_rules_t *_rules(const ht_cluster_t *cluster,
				       const trace_needs_t *needs)
{
	return &cluster->partitions[needs->facts.partitions[0]].rules;
}

static bool _fits_when_idle(const controller_t *controller,
			    const trace_needs_t *needs, ht_class_set_t classes)
{
	size_t count;
	uint32_t *nodes = _open_nodes(controller, needs, classes, &count);
	ht_allocation_t allocation = { 0 };
	bool fits;

	ht_allocation_begin(&allocation, _rules(controller->cluster, needs),
			    &needs->request);
	fits = ht_allocation_on_idle(&allocation, controller->cluster, nodes,
				     count);
	ht_allocation_free(&allocation);
	free(nodes);
	return fits;
}

/*
 * The sets of classes, one of which must hold the whole job; 0 ends the list.
 */
static const ht_class_set_t *_alternatives(controller_t *controller,
					   uint32_t index)
{
	static const ht_class_set_t any[] = { HT_ALL_CLASSES, 0 };
	const ht_cluster_t *cluster = controller->cluster;
	const trace_needs_t *needs = controller->runs[index].needs;
	ht_class_set_t *sets, seen = 0;
	size_t count = 0;

	if ((controller->replay->policy != POLICY_ONE_CLASS) ||
	    !ht_request_may_span(&needs->request))
		return any;
	if ((sets = ht_map_get(&controller->generations, HT_KEY(needs))))
		return *sets ? sets : any;
	sets = ht_alloc(cluster->class_count + 1, sizeof(*sets));
	for (int c = 0; c < cluster->class_count; c++) {
		ht_class_set_t classes = ht_generation(
			cluster, c, ht_request_gpu(&needs->request));

		if (!(seen & classes) &&
		    _fits_when_idle(controller, needs, classes))
			sets[count++] = classes;
		seen |= classes;
	}
	ht_map_put(&controller->generations, HT_KEY(needs), sets);
	return count ? sets : any;
}

static nodes_choice_t _choose_among(controller_t *controller, uint32_t index,
				    ht_class_set_t classes)
{
	const trace_needs_t *needs = controller->runs[index].needs;
	const ht_advice_t *advice =
		ht_engine_advice(controller->engine, index + 1);
	ht_placement_t placement = ht_stock_model_begin(
		&controller->stock, &needs->facts, &needs->request,
		&advice->preference,
		classes & ht_classes_for(controller->cluster,
					 ht_request_gpu(&needs->request)),
		ht_engine_bill_limit(controller->engine, index + 1));

	if (!ht_place_as_stock(&placement))
		return NODES_BUSY;
	if (advice->reserves &&
	    ht_place_parallel_waiter(&placement, advice->accept))
		return NODES_CHOSEN;
	if (advice->reserves && !placement.exceeds_stock)
		return NODES_BUSY;
	if (!advice->reserves && (advice->await_node != HT_NO_NODE))
		return ht_place_within(&placement, advice->await_node,
				       advice->accept)
			       ? NODES_CHOSEN
			       : NODES_REFUSED;
	ht_place(&placement);
	return NODES_CHOSEN;
}

nodes_choice_t nodes_choose(controller_t *controller, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];
	nodes_choice_t choice = NODES_BUSY;

	if (ht_request_cpus(&run->needs->request) >
	    (double) controller->free_cpus)
		return NODES_BUSY;
	controller->limit_end = controller->now + job_planning_limit(run);
	for (const ht_class_set_t *set = _alternatives(controller, index);
	     *set && (choice == NODES_BUSY); set++)
		choice = _choose_among(controller, index, *set);
	return choice;
}

double nodes_earliest_accepted(controller_t *controller,
			       ht_timelines_t *timelines, uint32_t index,
			       double seconds, ht_allocation_t *allocation)
{
	const ht_advice_t *advice =
		ht_engine_advice(controller->engine, index + 1);
	const ht_class_set_t *set = _alternatives(controller, index);
	ht_class_set_t choices[HT_MAX_CLASSES + 2] = { 0 };
	ht_allocation_t trial = { 0 };
	double least = INFINITY;

	if (advice->reserves) {
		ht_parallel_waiter_choices(
			&advice->preference,
			ht_classes_for(
				controller->cluster,
				ht_request_gpu(&controller->runs[index]
							.needs->request)),
			advice->accept, choices);
		set = choices;
	}
	for (; *set; set++) {
		double wait = nodes_earliest(controller, timelines, index, *set,
					     seconds, &trial);

		if (wait < least) {
			least = wait;
			ht_allocation_copy(allocation, &trial);
		}
	}
	ht_allocation_free(&trial);
	return least;
}

/* Counts only what can be used: a running job may overfill its node. */
static void _change_free(controller_t *controller, const ht_grant_t *grant,
			 void (*change)(ht_resources_t *,
					const ht_resources_t *))
{
	ht_resources_t *free = &controller->free[grant->node];

	controller->free_cpus -= HT_MAX(free->of[HT_CPUS], 0);
	change(free, &grant->holds);
	controller->free_cpus += HT_MAX(free->of[HT_CPUS], 0);
}

void nodes_occupy(controller_t *controller, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];

	for (uint32_t i = 0; i < run->grant_count; i++) {
		running_jobs_t *running =
			&controller->running[run->grants[i].node];

		_change_free(controller, &run->grants[i],
			     ht_resources_subtract);
		HT_PUSH(running->jobs, running->count, index);
	}
}

void nodes_release(controller_t *controller, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];

	for (uint32_t i = 0; i < run->grant_count; i++) {
		running_jobs_t *running =
			&controller->running[run->grants[i].node];
		uint32_t at = 0;

		_change_free(controller, &run->grants[i], ht_resources_add);
		while (running->jobs[at] != index)
			at++;
		running->jobs[at] = running->jobs[--running->count];
	}
	ht_stock_model_rescan(&controller->stock);
}

static int _by_node(const void *left, const void *right)
{
	return HT_COMPARE(((const ht_grant_t *) left)->node,
			  ((const ht_grant_t *) right)->node);
}

void nodes_sort_grants(ht_grant_t *grants, size_t count)
{
	if (count > 1)
		qsort(grants, count, sizeof(*grants), _by_node);
}

static void _fill(const controller_t *controller, uint32_t node,
		  ht_timeline_t *timeline, bool by_limits)
{
	const running_jobs_t *running = &controller->running[node];

	for (uint32_t i = 0; i < running->count; i++) {
		const simulated_job_t *run =
			&controller->runs[running->jobs[i]];
		const ht_grant_t *grant =
			bsearch(&(ht_grant_t){ .node = node }, run->grants,
				run->grant_count, sizeof(*grant), _by_node);
		double end = by_limits ? (run->start + job_planning_limit(run))
				       : run->end;

		ht_timeline_take(timeline, &grant->holds, 0,
				 fmax(end - controller->now, LEAST_TIME_LEFT));
	}
}

static void _fill_by_limits(void *context, uint32_t node,
			    ht_timeline_t *timeline)
{
	_fill(context, node, timeline, true);
}

static void _fill_by_ends(void *context, uint32_t node, ht_timeline_t *timeline)
{
	_fill(context, node, timeline, false);
}

ht_timelines_t nodes_timelines(controller_t *controller, bool by_limits)
{
	return (ht_timelines_t){ controller->cluster,
				 by_limits ? _fill_by_limits : _fill_by_ends,
				 controller, NULL };
}

double nodes_earliest(const controller_t *controller, ht_timelines_t *timelines,
		      uint32_t index, ht_class_set_t classes, double seconds,
		      ht_allocation_t *allocation)
{
	const trace_needs_t *needs = controller->runs[index].needs;
	size_t count;
	uint32_t *nodes = _open_nodes(controller, needs, classes, &count);
	double wait;

	ht_allocation_begin(allocation, _rules(controller->cluster, needs),
			    &needs->request);
	wait = ht_timelines_earliest(timelines, nodes, count, seconds,
				     allocation);
	free(nodes);
	return wait;
}
