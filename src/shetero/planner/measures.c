/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Computes a plan's critical path, lower bound, shape, waits and CPU use. */
#include "src/shetero/planner/measures.h"

#include <math.h>
#include <stdlib.h>

/* A count of mantissa x 2^exponent: exact while small, and never infinite. */
typedef struct {
	double mantissa;
	int exponent;
} count_t;

/* The paths from the entry tasks to one task. */
typedef struct {
	double longest;
	count_t paths;
	uint32_t via; /* the parent on the longest path */
	uint32_t level;
} ancestry_t;

static count_t _add(count_t a, count_t b)
{
	int exponent = HT_MAX(a.exponent, b.exponent), carry;
	double mantissa =
		frexp(ldexp(a.mantissa, a.exponent - exponent) +
			      ldexp(b.mantissa, b.exponent - exponent),
		      &carry);

	return (count_t){ mantissa, exponent + carry };
}

/* Indexed from the first of the tasks, as are "via" and the levels' sizes. */
static ancestry_t *_trace(const ht_plan_t *plan, ht_span_t tasks)
{
	ancestry_t *all = ht_alloc(tasks.end - tasks.first, sizeof(*all));

	for (uint32_t at = tasks.first; at < tasks.end; at++) {
		uint32_t task = plan->dag->graph.order[at];
		ancestry_t own = { .via = HT_NOTHING };

		for (GRAPH_EACH_EDGE(&plan->dag->graph.parents, task, link)) {
			const ancestry_t *parent =
				&all[link->task - tasks.first];

			if (parent->longest >= own.longest) {
				own.longest = parent->longest;
				own.via = link->task - tasks.first;
			}
			own.level = HT_MAX(own.level, parent->level + 1);
			own.paths = _add(own.paths, parent->paths);
		}
		if (!own.level)
			own.paths.mantissa = 1;
		own.longest += ht_plan_least_seconds(plan, task);
		all[task - tasks.first] = own;
	}
	return all;
}

static void _measure_paths(ht_measures_t *measures, const ht_dag_t *dag,
			   ht_span_t tasks, const ancestry_t *all)
{
	uint32_t last = 0, length = 0;
	count_t paths = { 0 };

	for (uint32_t task = tasks.first; task < tasks.end; task++) {
		const ancestry_t *own = &all[task - tasks.first];

		if (dag->graph.children.first[task] <
		    dag->graph.children.first[task + 1])
			continue;
		paths = _add(paths, own->paths);
		if (own->longest >= measures->critical_seconds) {
			measures->critical_seconds = own->longest;
			last = task - tasks.first;
		}
	}
	measures->paths = ldexp(paths.mantissa, paths.exponent);
	measures->log10_paths =
		log10(paths.mantissa) + (paths.exponent * log10(2));
	for (uint32_t at = last; at != HT_NOTHING; at = all[at].via)
		length++;
	measures->critical_count = length;
	measures->critical_path = ht_alloc(length, sizeof(uint32_t));
	for (uint32_t at = last; at != HT_NOTHING; at = all[at].via)
		measures->critical_path[--length] = tasks.first + at;
}

/* Counts a workflow's actual and possible edges between adjacent levels. */
static void _measure_levels(ht_measures_t *measures, const ht_dag_t *dag,
			    ht_span_t workflow, const ancestry_t *all,
			    double *edges, double *possible)
{
	uint32_t *sizes =
		ht_alloc(workflow.end - workflow.first, sizeof(*sizes));
	uint32_t levels = 0;

	for (uint32_t task = workflow.first; task < workflow.end; task++) {
		uint32_t level = all[task - workflow.first].level;

		sizes[level]++;
		levels = HT_MAX(levels, level + 1);
		measures->width = HT_MAX(measures->width, sizes[level]);
		for (GRAPH_EACH_EDGE(&dag->graph.parents, task, link))
			*edges += (all[link->task - workflow.first].level + 1 ==
				   level);
	}
	for (uint32_t level = 1; level < levels; level++)
		*possible += (double) sizes[level - 1] * sizes[level];
	measures->levels = HT_MAX(measures->levels, levels);
	free(sizes);
}

static void _measure_shape(ht_measures_t *measures, const ht_plan_t *plan,
			   ht_span_t tasks)
{
	const ht_dag_t *dag = plan->dag;
	ancestry_t *all = _trace(plan, tasks);
	double edges = 0, possible = 0;

	_measure_paths(measures, dag, tasks, all);
	for (size_t i = 0; i < dag->workflow_count; i++) {
		ht_span_t workflow = dag->workflows[i];

		if ((workflow.first >= tasks.first) &&
		    (workflow.end <= tasks.end))
			_measure_levels(measures, dag, workflow,
					all + (workflow.first - tasks.first),
					&edges, &possible);
	}
	measures->density = possible ? (edges / possible) : 0;
	free(all);
}

static double _weigh(const ht_resources_t *amounts,
		     const ht_node_group_t *group, bool gpus)
{
	return gpus ? ht_resources_gpu_units(amounts)
		    : (amounts->of[HT_CPUS] * group->speed);
}

/* The time that all CPUs, or all GPUs, need if they never idle. */
static double _work_bound(const ht_plan_t *plan, ht_span_t tasks, bool gpus)
{
	const ht_machine_t *machine = plan->machine;
	double supply = 0, total = 0;

	for (uint32_t i = 0; i < machine->group_count; i++)
		supply += _weigh(&machine->groups[i].capacity,
				 &machine->groups[i], gpus) *
			  machine->groups[i].host_count;
	for (uint32_t task = tasks.first; supply && (task < tasks.end);
	     task++) {
		double least = INFINITY;

		for (HT_EACH_VARIANT(plan->dag, task, index)) {
			const ht_task_variant_t *variant =
				&plan->dag->variants[index];
			const ht_fit_t *fits =
				ht_machine_fit(machine, variant->demand, 0);

			for (uint32_t i = 0; i < machine->group_count; i++)
				if (fits[i].unit_seconds > 0)
					least = fmin(
						least,
						variant->work *
							fits[i].unit_seconds *
							_weigh(&fits[i].needs,
							       &machine->groups
									[i],
							       gpus));
		}
		total += least / supply;
	}
	return total;
}

double ht_plan_wait(const ht_plan_t *plan, uint32_t task)
{
	double ready = 0;

	for (GRAPH_EACH_EDGE(&plan->dag->graph.parents, task, parent))
		ready = fmax(ready, plan->slots[parent->task].end);
	return plan->slots[task].start - ready;
}

static void _measure_use(ht_measures_t *measures, const ht_plan_t *plan,
			 ht_span_t tasks)
{
	const ht_machine_t *machine = plan->machine;
	bool *used = ht_alloc(machine->host_count, sizeof(*used));
	double cpus = 0, busy = 0;

	for (uint32_t i = 0; i < machine->group_count; i++)
		cpus += (double) machine->groups[i].capacity.of[HT_CPUS] *
			machine->groups[i].host_count;
	for (uint32_t task = tasks.first; task < tasks.end; task++) {
		const ht_slot_t *slot = &plan->slots[task];
		double wait = ht_plan_wait(plan, task);

		busy += (slot->end - slot->start) *
			ht_slot_fit(plan, slot)->needs.of[HT_CPUS];
		measures->hosts_used += !used[slot->host];
		used[slot->host] = true;
		measures->mean_wait += wait / (tasks.end - tasks.first);
		measures->max_wait = fmax(measures->max_wait, wait);
	}
	if (busy > 0)
		measures->quality =
			busy / cpus / (measures->end - measures->start);
	free(used);
}

ht_measures_t ht_plan_measure(const ht_plan_t *plan, ht_span_t tasks)
{
	ht_measures_t measures = {
		.start = ht_slots_start(plan->slots, tasks),
		.end = ht_slots_end(plan->slots, tasks),
		.distance = ht_slots_distance(plan, plan->slots, tasks),
	};

	_measure_shape(&measures, plan, tasks);
	_measure_use(&measures, plan, tasks);
	measures.lower_bound = fmax(measures.critical_seconds,
				    fmax(_work_bound(plan, tasks, false),
					 _work_bound(plan, tasks, true)));
	return measures;
}

void ht_measures_free(ht_measures_t *measures)
{
	free(measures->critical_path);
	measures->critical_path = NULL;
}
