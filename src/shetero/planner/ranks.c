/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Computes the task priorities of HEFT, PEFT and HCMMS. */
#include "src/shetero/planner/ranks.h"

#include <math.h>
#include <stdlib.h>

ht_ranks_t ht_ranks_create(const ht_plan_t *plan)
{
	size_t tasks = plan->dag->graph.task_count;

	return (ht_ranks_t){ ht_alloc(tasks, sizeof(double)),
			     ht_alloc(tasks * plan->machine->group_count,
				      sizeof(double)) };
}

void ht_ranks_free(ht_ranks_t *ranks)
{
	free(ranks->priority);
	free(ranks->tails);
}

static double *_row(const ht_ranks_t *ranks, const ht_plan_t *plan,
		    uint32_t task)
{
	return ranks->tails + ((size_t) task * plan->machine->group_count);
}

/* The mean of a row over the nodes where it is finite. */
static double _mean(const ht_machine_t *machine, const double *row)
{
	double sum = 0, hosts = 0;

	for (uint32_t group = 0; group < machine->group_count; group++) {
		if (isinf(row[group]))
			continue;
		sum += row[group] * machine->groups[group].host_count;
		hosts += machine->groups[group].host_count;
	}
	return sum / hosts;
}

/* To write a byte on one node and read it on another. */
static double _mean_byte_seconds(const ht_machine_t *machine)
{
	double sum = 0;

	for (uint32_t group = 0; group < machine->group_count; group++)
		sum += machine->groups[group].byte_seconds *
		       machine->groups[group].host_count;
	return 2 * sum / machine->host_count;
}

void ht_ranks_heft(ht_ranks_t *ranks, const ht_plan_t *plan, ht_span_t workflow)
{
	const ht_machine_t *machine = plan->machine;
	double byte_seconds = _mean_byte_seconds(machine);
	double *seconds = ht_alloc(machine->group_count, sizeof(*seconds));

	for (uint32_t at = workflow.end; at-- > workflow.first;) {
		uint32_t task = plan->dag->graph.order[at];
		double rest = 0;

		for (GRAPH_EACH_EDGE(&plan->dag->graph.children, task, child))
			rest = fmax(rest,
				    ranks->priority[child->task] +
					    (child->bytes * byte_seconds));
		for (uint32_t group = 0; group < machine->group_count; group++)
			seconds[group] = ht_plan_seconds(plan, task, group);
		ranks->priority[task] = _mean(machine, seconds) + rest;
	}
	free(seconds);
}

/*
 * Fills a task's row with the least time from its end to the exit, given the
 * children's rows with their own run times included. "halves" is, by group, the
 * time to write or read a byte. The row is infinite where the task cannot run.
 */
static void _look_ahead(ht_ranks_t *ranks, const ht_plan_t *plan, uint32_t task,
			const double *halves)
{
	uint32_t groups = plan->machine->group_count;
	double *row = _row(ranks, plan, task);

	for (uint32_t group = 0; group < groups; group++)
		row[group] = isinf(ht_plan_seconds(plan, task, group))
				     ? INFINITY
				     : 0;
	for (GRAPH_EACH_EDGE(&plan->dag->graph.children, task, child)) {
		const double *next = _row(ranks, plan, child->task);
		double elsewhere = INFINITY;

		for (uint32_t group = 0; group < groups; group++) {
			double time =
				next[group] + (child->bytes * halves[group]);

			elsewhere = HT_MIN(elsewhere, time);
		}
		for (uint32_t group = 0; group < groups; group++) {
			double moved =
				elsewhere + (child->bytes * halves[group]);
			double time = HT_MIN(next[group], moved);

			row[group] = HT_MAX(row[group], time);
		}
	}
}

static void _add_run_time(ht_ranks_t *ranks, const ht_plan_t *plan,
			  uint32_t task, double sign)
{
	double *row = _row(ranks, plan, task);

	for (uint32_t group = 0; group < plan->machine->group_count; group++)
		if (!isinf(row[group]))
			row[group] += sign * ht_plan_seconds(plan, task, group);
}

void ht_ranks_peft(ht_ranks_t *ranks, const ht_plan_t *plan, ht_span_t workflow)
{
	const ht_machine_t *machine = plan->machine;
	double *halves = ht_alloc(machine->group_count, sizeof(*halves));
	double half = _mean_byte_seconds(machine) / 2;

	for (uint32_t group = 0; group < machine->group_count; group++)
		halves[group] = half;
	for (uint32_t at = workflow.end; at-- > workflow.first;) {
		uint32_t task = plan->dag->graph.order[at];

		_look_ahead(ranks, plan, task, halves);
		ranks->priority[task] = _mean(machine, _row(ranks, plan, task));
		_add_run_time(ranks, plan, task, 1);
	}
	for (uint32_t task = workflow.first; task < workflow.end; task++)
		_add_run_time(ranks, plan, task, -1);
	free(halves);
}

/* Keeps a task's rank above its children's. */
static void _raise(ht_ranks_t *ranks, const ht_plan_t *plan, uint32_t task,
		   double alpha)
{
	/* Raised again and again down a long chain, a rank would overflow. */
	static const double highest = 1e200;
	double *row = _row(ranks, plan, task);
	double rank = ranks->priority[task], top = 0;

	for (GRAPH_EACH_EDGE(&plan->dag->graph.children, task, child))
		top = fmax(top, ranks->priority[child->task]);
	if ((top < rank) || (rank <= 0) || (top > highest))
		return;
	for (uint32_t group = 0; group < plan->machine->group_count; group++)
		row[group] *= alpha * top / rank;
	ranks->priority[task] = alpha * top;
}

void ht_ranks_hcmms(ht_ranks_t *ranks, const ht_plan_t *plan,
		    ht_span_t workflow, double alpha)
{
	const ht_machine_t *machine = plan->machine;
	double *halves = ht_alloc(machine->group_count, sizeof(*halves));

	for (uint32_t group = 0; group < machine->group_count; group++)
		halves[group] = machine->groups[group].byte_seconds;
	for (uint32_t at = workflow.end; at-- > workflow.first;) {
		uint32_t task = plan->dag->graph.order[at];

		_look_ahead(ranks, plan, task, halves);
		_add_run_time(ranks, plan, task, 1);
		ranks->priority[task] = _mean(machine, _row(ranks, plan, task));
		_raise(ranks, plan, task, alpha);
	}
	for (uint32_t task = workflow.first; task < workflow.end; task++)
		_add_run_time(ranks, plan, task, -1);
	free(halves);
}
