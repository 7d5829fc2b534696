/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Local search: moves and swaps tasks to shorten the node that ends last. */
#include "src/common/balance/refine.h"

#include <stdlib.h>
#include <string.h>

#define NONE UINT32_MAX
/* Enough for thousands of tasks; with more, largest first leaves no gain. */
#define MAX_STEPS 1000000
#define LEAST_GAIN 1e-6

typedef struct {
	const double *speeds;
	double *loads;
	size_t node_count;
	ht_sized_task_t *tasks;
	/* Each node's tasks as a list, in falling size. */
	uint32_t *first;
	uint32_t *next;
	size_t steps;
} state_t;

typedef struct {
	double end; /* of the later of the two nodes */
	uint32_t node;
	uint32_t given;
	uint32_t taken; /* NONE for a move */
} exchange_t;

static double _size(const state_t *state, uint32_t task)
{
	return (task == NONE) ? 0 : state->tasks[task].size;
}

static void _consider(const state_t *state, uint32_t last, exchange_t trial,
		      exchange_t *best)
{
	double work = _size(state, trial.given) - _size(state, trial.taken);
	double here = state->loads[last] - (work / state->speeds[last]);
	double there =
		state->loads[trial.node] + (work / state->speeds[trial.node]);

	trial.end = HT_MAX(here, there);
	if (trial.end < best->end)
		*best = trial;
}

/*
 * Finds the best move or swap between two nodes. Shifting "levelling" work
 * makes them end together, so for each task only the two partners nearest to
 * that difference in size are tried.
 */
static void _search(state_t *state, uint32_t last, uint32_t node,
		    exchange_t *best)
{
	double levelling =
		(state->loads[last] - state->loads[node]) /
		((1 / state->speeds[last]) + (1 / state->speeds[node]));
	uint32_t above = NONE, below = state->first[node];

	if (state->loads[last] - (levelling / state->speeds[last]) >= best->end)
		return;
	for (uint32_t task = state->first[last]; task != NONE;
	     task = state->next[task]) {
		while ((below != NONE) &&
		       (_size(state, below) > _size(state, task) - levelling)) {
			above = below;
			below = state->next[below];
			state->steps++;
		}
		_consider(state, last, (exchange_t){ 0, node, task, below },
			  best);
		_consider(state, last, (exchange_t){ 0, node, task, above },
			  best);
		state->steps++;
	}
}

static uint32_t *_place_in_list(state_t *state, uint32_t node, uint32_t task)
{
	uint32_t *link = &state->first[node];

	while (*link < task)
		link = &state->next[*link];
	return link;
}

static void _move(state_t *state, uint32_t task, uint32_t to)
{
	uint32_t from = state->tasks[task].node, *link;

	*_place_in_list(state, from, task) = state->next[task];
	link = _place_in_list(state, to, task);
	state->next[task] = *link;
	*link = task;
	state->tasks[task].node = to;
	state->loads[from] -= _size(state, task) / state->speeds[from];
	state->loads[to] += _size(state, task) / state->speeds[to];
}

static bool _improve(state_t *state)
{
	exchange_t best = { .node = NONE };
	uint32_t last = NONE;

	/* A node without tasks may end later still, but nothing can help it. */
	for (uint32_t node = 0; node < state->node_count; node++)
		if ((state->first[node] != NONE) &&
		    ((last == NONE) ||
		     (state->loads[node] > state->loads[last])))
			last = node;
	if (last == NONE)
		return false;
	best.end = state->loads[last] * (1 - LEAST_GAIN);
	for (uint32_t node = 0;
	     (node < state->node_count) && (state->steps++ < MAX_STEPS); node++)
		if (node != last)
			_search(state, last, node, &best);
	if (best.node == NONE)
		return false;
	_move(state, best.given, best.node);
	if (best.taken != NONE)
		_move(state, best.taken, last);
	return true;
}

void ht_balance_refine(const ht_balance_problem_t *problem,
		       ht_sized_task_t *tasks, double *loads)
{
	state_t state = {
		.speeds = problem->speeds,
		.loads = loads,
		.node_count = problem->node_count,
		.tasks = tasks,
		.first = ht_alloc(problem->node_count, sizeof(uint32_t)),
		.next = ht_alloc(problem->task_count, sizeof(uint32_t)),
	};

	memset(state.first, 0xff, problem->node_count * sizeof(uint32_t));
	for (uint32_t task = problem->task_count; task--;) {
		state.next[task] = state.first[tasks[task].node];
		state.first[tasks[task].node] = task;
	}
	while (_improve(&state))
		continue;
	free(state.first);
	free(state.next);
}
