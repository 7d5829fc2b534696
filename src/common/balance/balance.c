/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assigns independent tasks to nodes of mixed speed, largest task first. */
#include "src/common/balance/balance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/balance/refine.h"
#include "src/common/base/heap.h"

/* Each class of speeds is a heap of its nodes by load. */
typedef struct {
	ht_heap_t heaps[HT_BALANCE_CLASSES];
	int count;
} classes_t;

static int _largest_first(const void *left, const void *right)
{
	const ht_sized_task_t *a = left, *b = right;

	return (a->size != b->size) ? HT_COMPARE(b->size, a->size)
				    : HT_COMPARE(a->index, b->index);
}

static ht_sized_task_t *_sorted(const double *sizes, size_t count)
{
	ht_sized_task_t *sorted = ht_alloc(count, sizeof(*sorted));
	bool in_order = true;

	for (size_t i = 0; i < count; i++) {
		sorted[i] = (ht_sized_task_t){ .size = sizes[i], .index = i };
		in_order = in_order && (!i || (sizes[i] <= sizes[i - 1]));
	}
	if (!in_order)
		qsort(sorted, count, sizeof(*sorted), _largest_first);
	return sorted;
}

static void _classify(const ht_balance_problem_t *problem, const double *loads,
		      classes_t *classes)
{
	size_t count = problem->node_count, distinct = 1;
	ht_sized_task_t *nodes = _sorted(problem->speeds, count);
	double width = 1, fastest = 0;

	for (size_t i = 1; i < count; i++)
		distinct += (nodes[i].size != nodes[i - 1].size);
	if (distinct > HT_BALANCE_CLASSES)
		width = pow(nodes[0].size / nodes[count - 1].size,
			    1.0 / HT_BALANCE_CLASSES);
	for (size_t i = 0; i < count; i++) {
		if (!i || ((nodes[i].size * width < fastest) &&
			   (classes->count < HT_BALANCE_CLASSES))) {
			fastest = nodes[i].size;
			classes->count++;
		}
		ht_heap_push(&classes->heaps[classes->count - 1],
			     loads[nodes[i].index], nodes[i].index);
	}
	free(nodes);
}

/* On a tie the slowest class wins, because the task starts first there. */
static void _by_performance(const ht_balance_problem_t *problem,
			    classes_t *classes, ht_sized_task_t *tasks,
			    double *loads)
{
	for (size_t i = 0; i < problem->task_count; i++) {
		ht_heap_t *best = classes->heaps;
		double least = INFINITY;

		for (int c = 0; c < classes->count; c++) {
			ht_heap_item_t top = classes->heaps[c].items[0];
			double end = top.key +
				     (tasks[i].size / problem->speeds[top.id]);

			if (end <= least) {
				least = end;
				best = &classes->heaps[c];
			}
		}
		tasks[i].node = best->items[0].id;
		loads[tasks[i].node] = least;
		ht_heap_replace_top(best, least, tasks[i].node);
	}
}

/* The candidates are the least loaded node of each class. */
static void _by_relation(const ht_balance_problem_t *problem,
			 classes_t *classes, ht_sized_task_t *tasks,
			 double *loads)
{
	ht_relation_nodes_t nodes =
		ht_relation_nodes(problem->speeds, loads, problem->node_count);
	size_t peers[HT_BALANCE_CLASSES];
	ht_heap_t *heaps = classes->heaps;

	for (int c = 0; c < classes->count; c++)
		peers[c] = ht_relation_peers(&nodes, heaps[c].items[0].id);
	for (size_t i = 0; i < problem->task_count; i++) {
		double least = INFINITY, before, after;
		int best = 0;

		nodes.least_load = INFINITY;
		for (int c = 0; c < classes->count; c++)
			nodes.least_load =
				HT_MIN(nodes.least_load, heaps[c].items[0].key);
		for (int c = 0; c < classes->count; c++) {
			double score = ht_relation_score_among(
				&problem->weights, &nodes, heaps[c].items[0].id,
				peers[c], tasks[i].size);

			if (score <= least) {
				least = score;
				best = c;
			}
		}
		tasks[i].node = heaps[best].items[0].id;
		before = loads[tasks[i].node];
		after = before +
			(tasks[i].size / problem->speeds[tasks[i].node]);
		loads[tasks[i].node] = after;
		nodes.load_sum += after - before;
		nodes.load_square_sum += (after * after) - (before * before);
		ht_heap_replace_top(&heaps[best], after, tasks[i].node);
	}
}

static void _round_robin(const ht_balance_problem_t *problem,
			 ht_balance_t *result)
{
	for (size_t i = 0; i < problem->task_count; i++) {
		size_t node = i % problem->node_count;

		result->assignment[i] = node;
		result->loads[node] +=
			problem->sizes[i] / problem->speeds[node];
	}
}

static int _assign(const ht_balance_problem_t *problem, classes_t *classes,
		   ht_balance_t *result, ht_error_t *error)
{
	bool relation = (problem->method == HT_BALANCE_RELATION);
	ht_sized_task_t *tasks;

	if (relation && ((double) (problem->task_count + classes->count) *
				 classes->count * problem->node_count >
			 HT_RELATION_MAX_COST))
		return HT_FAIL(error,
			       "%zu tasks x %d speeds x %zu nodes is past the "
			       "relation-aware method's limit of %.0e; the "
			       "performance-aware method has no such limit",
			       problem->task_count, classes->count,
			       problem->node_count, HT_RELATION_MAX_COST);
	tasks = _sorted(problem->sizes, problem->task_count);
	(relation ? _by_relation : _by_performance)(problem, classes, tasks,
						    result->loads);
	if (!problem->unrefined)
		ht_balance_refine(problem, tasks, result->loads);
	for (size_t i = 0; i < problem->task_count; i++)
		result->assignment[tasks[i].index] = tasks[i].node;
	free(tasks);
	return 0;
}

int ht_balance(const ht_balance_problem_t *problem, ht_balance_t *result,
	       ht_error_t *error)
{
	classes_t classes = { 0 };
	int rc = 0;

	*result = (ht_balance_t){ 0 };
	if (!problem->node_count ||
	    (problem->node_count > HT_BALANCE_MAX_NODES) ||
	    (problem->task_count > HT_BALANCE_MAX_TASKS))
		return HT_FAIL(
			error,
			"balancing takes 1 to %d nodes and up to %d tasks",
			HT_BALANCE_MAX_NODES, HT_BALANCE_MAX_TASKS);
	result->assignment = ht_alloc(problem->task_count, sizeof(uint32_t));
	result->loads = ht_alloc(problem->node_count, sizeof(double));
	if (problem->loads)
		memcpy(result->loads, problem->loads,
		       problem->node_count * sizeof(double));
	if (problem->method == HT_BALANCE_EQUAL) {
		_round_robin(problem, result);
		return 0;
	}
	_classify(problem, result->loads, &classes);
	if ((rc = _assign(problem, &classes, result, error)))
		ht_balance_free(result);
	for (int c = 0; c < classes.count; c++)
		ht_heap_free(&classes.heaps[c]);
	return rc;
}

void ht_balance_free(ht_balance_t *result)
{
	free(result->assignment);
	free(result->loads);
	*result = (ht_balance_t){ 0 };
}

ht_balance_quality_t ht_balance_quality(const double *speeds,
					const double *loads, size_t count)
{
	ht_balance_quality_t quality = { .efficiency = 1 };
	double work = 0, speed = 0, mean = 0;

	for (size_t i = 0; i < count; i++) {
		quality.makespan = HT_MAX(quality.makespan, loads[i]);
		work += loads[i] * speeds[i];
		speed += speeds[i];
		mean += loads[i] / count;
	}
	for (size_t i = 0; i < count; i++)
		quality.variance += pow(loads[i] - mean, 2) / count;
	if (quality.makespan > 0)
		quality.efficiency = work / speed / quality.makespan;
	return quality;
}

void ht_balance_quality_json(json_object *object,
			     const ht_balance_quality_t *quality)
{
	ht_json_set_number(object, "makespan", quality->makespan);
	ht_json_set_number(object, "efficiency", quality->efficiency);
	ht_json_set_number(object, "variance", quality->variance);
}

void ht_balance_items(const double *speeds, size_t count, uint64_t items,
		      uint64_t *shares)
{
	ht_heap_t next_end = { 0 };
	long double total = 0;
	uint64_t left = items;

	for (size_t i = 0; i < count; i++)
		total += speeds[i];
	for (size_t i = 0; i < count; i++) {
		uint64_t quota = (uint64_t) (items * (speeds[i] / total));

		shares[i] = HT_MIN(quota, left);
		left -= shares[i];
		ht_heap_push(&next_end, (double) (shares[i] + 1) / speeds[i],
			     i);
	}
	for (; left && count; left--) {
		size_t i = next_end.items[0].id;

		shares[i]++;
		ht_heap_replace_top(&next_end,
				    (double) (shares[i] + 1) / speeds[i], i);
	}
	ht_heap_free(&next_end);
}
