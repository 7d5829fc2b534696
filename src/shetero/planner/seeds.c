/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the allocations that UMDA and the genetic algorithm start from. */
#include "src/shetero/planner/seeds.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/heap.h"

/* A range of tasks that is to be shared among a range of the shortlist. */
typedef struct {
	ht_span_t tasks;
	ht_span_t hosts;
} partition_piece_t;

static double _mean_seconds(const ht_planner_t *planner, uint32_t group)
{
	ht_span_t workflow = planner->scheduler.workflow;
	double sum = 0, count = 0;

	for (uint32_t task = workflow.first; task < workflow.end; task++) {
		double seconds =
			ht_plan_seconds(planner->scheduler.plan, task, group);

		if (isfinite(seconds)) {
			sum += seconds;
			count++;
		}
	}
	return count ? (sum / count) : INFINITY;
}

/* When a node can take one more task after those of earlier workflows. */
static double _free_at(const ht_planner_t *planner, uint32_t host)
{
	static const ht_resources_t one_cpu = { { [HT_CPUS] = 1 } };
	ht_slot_query_t query = { .needs = &one_cpu,
				  .ready = planner->scheduler.release };

	return ht_host_index_start(planner->scheduler.index, host, &query);
}

ht_shortlist_t ht_shortlist_create(const ht_planner_t *planner)
{
	const ht_machine_t *machine = planner->scheduler.plan->machine;
	ht_span_t workflow = planner->scheduler.workflow;
	ht_heap_t soonest = { 0 }, by_switch = { 0 };
	ht_shortlist_t shortlist = { 0 };

	for (uint32_t index = 0; index < machine->group_count; index++) {
		const ht_node_group_t *group = &machine->groups[index];
		double seconds = _mean_seconds(planner, index);

		for (uint32_t i = 0;
		     isfinite(seconds) && (i < group->host_count); i++)
			ht_heap_push(&soonest,
				     _free_at(planner, group->first_host + i) +
					     seconds,
				     group->first_host + i);
	}
	while (soonest.count &&
	       (by_switch.count < workflow.end - workflow.first)) {
		size_t host = ht_heap_pop(&soonest).id;

		ht_heap_push(&by_switch, machine->hosts[host].leaf_switch,
			     host);
	}
	shortlist.hosts = ht_alloc(by_switch.count, sizeof(uint32_t));
	while (by_switch.count)
		shortlist.hosts[shortlist.count++] = ht_heap_pop(&by_switch).id;
	ht_heap_free(&soonest);
	ht_heap_free(&by_switch);
	return shortlist;
}

/* Work that a node does in a second. */
static double _throughput(const ht_planner_t *planner, uint32_t host)
{
	const ht_node_group_t *group =
		ht_host_group(planner->scheduler.plan->machine, host);

	return group->speed * group->capacity.of[HT_CPUS];
}

static double _work(const ht_planner_t *planner, uint32_t task)
{
	const ht_dag_t *dag = planner->scheduler.plan->dag;

	return dag->variants[dag->first_variant[task]].work;
}

/* Gives the work to the node that would be done with it first. */
static uint32_t _load(const ht_planner_t *planner,
		      const ht_shortlist_t *shortlist, double *loads,
		      double work)
{
	double least = INFINITY;
	uint32_t chosen = 0;

	for (uint32_t i = 0; i < shortlist->count; i++) {
		double load =
			loads[i] +
			(work / _throughput(planner, shortlist->hosts[i]));

		if (load < least) {
			least = load;
			chosen = i;
		}
	}
	loads[chosen] = least;
	return shortlist->hosts[chosen];
}

/* The child of highest rank that is on no path yet. */
static uint32_t _next_on_path(const ht_planner_t *planner, uint32_t task)
{
	const double *rank = planner->ranks.priority;
	uint32_t next = HT_NOTHING;

	for (GRAPH_EACH_EDGE(&planner->scheduler.plan->dag->graph.children,
			     task, child))
		if ((planner->pins[child->task] == HT_NOTHING) &&
		    ((next == HT_NOTHING) || (rank[child->task] > rank[next])))
			next = child->task;
	return next;
}

/* Pins each path to one node, longest first. "listed" gets that order. */
static void _by_paths(ht_planner_t *planner, const ht_shortlist_t *shortlist,
		      double *loads, uint32_t *listed)
{
	ht_span_t workflow = planner->scheduler.workflow;
	ht_heap_t heads = { 0 };

	for (uint32_t task = workflow.first; task < workflow.end; task++) {
		planner->pins[task] = HT_NOTHING;
		ht_heap_push(&heads, -planner->ranks.priority[task], task);
	}
	while (heads.count) {
		uint32_t head = ht_heap_pop(&heads).id, *path = listed, host;
		double work = 0;

		if (planner->pins[head] != HT_NOTHING)
			continue;
		for (uint32_t task = head; task != HT_NOTHING;
		     task = _next_on_path(planner, task)) {
			*listed++ = task;
			work += _work(planner, task);
		}
		host = _load(planner, shortlist, loads, work);
		while (path < listed)
			planner->pins[*path++] = host;
	}
	ht_heap_free(&heads);
}

/* Breadth first, each task takes the least loaded node. */
static void _by_levels(ht_planner_t *planner, const ht_shortlist_t *shortlist,
		       double *loads)
{
	const graph_t *graph = &planner->scheduler.plan->dag->graph;
	ht_span_t span = planner->scheduler.workflow;
	uint32_t *open = planner->scheduler.waiting, *queue = NULL;
	size_t count = 0;

	for (uint32_t task = span.first; task < span.end; task++)
		if (!(open[task] = graph_degree(&graph->parents, task)))
			HT_PUSH(queue, count, task);
	for (size_t at = 0; at < count; at++) {
		uint32_t task = queue[at];

		planner->pins[task] =
			_load(planner, shortlist, loads, _work(planner, task));
		for (GRAPH_EACH_EDGE(&graph->children, task, child))
			if (!--open[child->task])
				HT_PUSH(queue, count, child->task);
	}
	free(queue);
}

/* Where to cut a part's tasks so that each half of its nodes has its share. */
static uint32_t _cut(const ht_planner_t *planner,
		     const ht_shortlist_t *shortlist, const uint32_t *listed,
		     partition_piece_t part, uint32_t middle)
{
	double first_half = 0, both = 0, work = 0;
	uint32_t cut = part.tasks.first;

	for (uint32_t i = part.hosts.first; i < part.hosts.end; i++) {
		both += _throughput(planner, shortlist->hosts[i]);
		if (i < middle)
			first_half = both;
	}
	for (uint32_t at = part.tasks.first; at < part.tasks.end; at++)
		work += _work(planner, listed[at]);
	work *= first_half / both;
	while ((cut < part.tasks.end) &&
	       (work >= _work(planner, listed[cut]) / 2))
		work -= _work(planner, listed[cut++]);
	return cut;
}

/* Halves the paths and the nodes together until each part has one node. */
static void _by_halving(ht_planner_t *planner, const ht_shortlist_t *shortlist,
			const uint32_t *listed)
{
	ht_span_t workflow = planner->scheduler.workflow;
	partition_piece_t parts[40] = { { { 0, workflow.end - workflow.first },
					  { 0, shortlist->count } } };
	size_t count = 1;

	while (count) {
		partition_piece_t part = parts[--count];
		uint32_t middle = (part.hosts.first + part.hosts.end) / 2, cut;

		if (middle == part.hosts.first) {
			for (uint32_t at = part.tasks.first;
			     at < part.tasks.end; at++)
				planner->pins[listed[at]] =
					shortlist->hosts[middle];
			continue;
		}
		cut = _cut(planner, shortlist, listed, part, middle);
		parts[count++] =
			(partition_piece_t){ { part.tasks.first, cut },
					     { part.hosts.first, middle } };
		parts[count++] =
			(partition_piece_t){ { cut, part.tasks.end },
					     { middle, part.hosts.end } };
	}
}

void ht_seed_pins(ht_planner_t *planner, const ht_shortlist_t *shortlist,
		  int seed)
{
	ht_span_t workflow = planner->scheduler.workflow;
	double *loads = ht_alloc(shortlist->count, sizeof(*loads));
	uint32_t *listed =
		ht_alloc(workflow.end - workflow.first, sizeof(*listed));

	for (uint32_t i = 0; i < shortlist->count; i++)
		loads[i] = _free_at(planner, shortlist->hosts[i]);
	if (seed == 1)
		_by_levels(planner, shortlist, loads);
	else
		_by_paths(planner, shortlist, loads, listed);
	if (seed == 2)
		_by_halving(planner, shortlist, listed);
	free(loads);
	free(listed);
}
