/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generates task graphs of standard shapes, and machines to plan them on. */
#include "src/shetero/planner/generate.h"

#include <math.h>
#include <stdlib.h>

#define MEAN_WORK 50
#define MAX_RANDOM_PARENTS 4

const char *const ht_shape_names[] = { "lu",	   "gauss-jordan", "fft",
				       "dynamics", "random",	   NULL };

typedef struct {
	ht_dag_t *dag;
	const ht_recipe_t *recipe;
	ht_random_t *random;
} maker_t;

static double _amount(maker_t *maker)
{
	return MEAN_WORK * ht_random_between(maker->random, 0.1, 1.9);
}

static uint32_t _task(maker_t *maker)
{
	return ht_dag_add_task(maker->dag,
			       (ht_task_variant_t){ .work = _amount(maker) });
}

/* Makes the newest task a child, unless it is one already or there is none. */
static void _after(maker_t *maker, uint32_t parent)
{
	ht_dag_t *dag = maker->dag;

	if (parent == HT_NOTHING)
		return;
	for (GRAPH_EACH_EDGE(&dag->graph.parents, dag->graph.task_count - 1,
			     known))
		if (known->task == parent)
			return;
	ht_dag_add_parent(dag, parent,
			  _amount(maker) * maker->recipe->bytes_per_work);
}

/* Replaces the last writer of a cell by a task that also reads two others. */
static void _update(maker_t *maker, uint32_t *cell, uint32_t one,
		    uint32_t other)
{
	uint32_t task = _task(maker);

	_after(maker, *cell);
	_after(maker, one);
	_after(maker, other);
	*cell = task;
}

static uint32_t *_unwritten(size_t count)
{
	return memset(ht_alloc(count, sizeof(uint32_t)), 0xff,
		      count * sizeof(uint32_t));
}

/* Factor a diagonal block, solve its row and column, and update the rest. */
static void _lu(maker_t *maker, size_t size)
{
	uint32_t *blocks = _unwritten(size * size);

	for (size_t k = 0; k < size; k++) {
		uint32_t *pivot = &blocks[(k * size) + k];

		_update(maker, pivot, HT_NOTHING, HT_NOTHING);
		for (size_t i = k + 1; i < size; i++) {
			_update(maker, &blocks[(k * size) + i], *pivot,
				HT_NOTHING);
			_update(maker, &blocks[(i * size) + k], *pivot,
				HT_NOTHING);
		}
		for (size_t i = k + 1; i < size; i++)
			for (size_t j = k + 1; j < size; j++)
				_update(maker, &blocks[(i * size) + j],
					blocks[(i * size) + k],
					blocks[(k * size) + j]);
	}
	free(blocks);
}

/* Each pivot row is scaled, and then eliminated from every other row. */
static void _gauss_jordan(maker_t *maker, size_t size)
{
	uint32_t *rows = _unwritten(size);

	for (size_t k = 0; k < size; k++) {
		_update(maker, &rows[k], HT_NOTHING, HT_NOTHING);
		for (size_t i = 0; i < size; i++)
			if (i != k)
				_update(maker, &rows[i], rows[k], HT_NOTHING);
	}
	free(rows);
}

/* A tree of recursive calls, and then the butterflies. */
static void _fft(maker_t *maker, size_t stages)
{
	uint32_t points = 1U << stages, root = _task(maker);

	for (uint32_t call = 1; call < (2 * points) - 1; call++) {
		_task(maker);
		_after(maker, root + ((call - 1) / 2));
	}
	for (size_t stage = 0; stage < stages; stage++) {
		uint32_t above = maker->dag->graph.task_count - points;

		for (uint32_t point = 0; point < points; point++) {
			_task(maker);
			_after(maker, above + point);
			_after(maker, above + (point ^ (1U << stage)));
		}
	}
}

/*
 * In each time step, a cell's forces need its own and its neighbours' atoms.
 * Then the atoms move, and one task sums the energies.
 */
static void _dynamics(maker_t *maker, size_t size)
{
	uint32_t *cells = _unwritten(size), total = HT_NOTHING;

	for (size_t step = 0; step < size; step++) {
		uint32_t forces = maker->dag->graph.task_count;

		for (size_t i = 0; i < size; i++) {
			_task(maker);
			for (size_t near = 0; near < 3; near++)
				_after(maker,
				       cells[(i + size + near - 1) % size]);
		}
		for (size_t i = 0; i < size; i++)
			_update(maker, &cells[i], forces + i, total);
		_update(maker, &total, HT_NOTHING, HT_NOTHING);
		for (size_t i = 0; i < size; i++)
			_after(maker, cells[i]);
	}
	free(cells);
}

static uint32_t _pick(maker_t *maker, uint32_t first, uint32_t end)
{
	return first + ht_random_below(maker->random, end - first);
}

/* Levels of random width. Parents come from the two levels above. */
static void _random_levels(maker_t *maker, size_t size)
{
	ht_dag_t *dag = maker->dag;
	uint32_t end = dag->graph.task_count + size,
		 above = dag->graph.task_count, two_above = above;
	size_t widest = (size_t) fmax(1, 2 * maker->recipe->width * sqrt(size));

	while (dag->graph.task_count < end) {
		uint32_t level = dag->graph.task_count;
		size_t width = 1 + ht_random_below(maker->random, widest);

		while (width-- && (dag->graph.task_count < end)) {
			_task(maker);
			if (above == level)
				continue;
			_after(maker, _pick(maker, above, level));
			for (size_t more = ht_random_below(maker->random,
							   MAX_RANDOM_PARENTS);
			     more; more--)
				_after(maker, _pick(maker, two_above, level));
		}
		two_above = above;
		above = level;
	}
}

void ht_generate_graph(ht_dag_t *dag, const ht_recipe_t *recipe,
		       ht_random_t *random)
{
	static void (*const makers[])(maker_t *, size_t) = { _lu, _gauss_jordan,
							     _fft, _dynamics,
							     _random_levels };
	maker_t maker = { dag, recipe, random };

	makers[recipe->shape](&maker, recipe->size);
	ht_dag_end_workflow(dag);
}

void ht_generate_machine(ht_machine_t *machine, const double *speeds,
			 uint32_t groups, uint32_t hosts_each)
{
	const ht_resources_t one_cpu = { { [HT_CPUS] = 1 } };

	for (uint32_t group = 0; group < groups; group++) {
		ht_machine_add_group(machine,
				     (ht_node_group_t){ .capacity = one_cpu,
							.speed = speeds[group],
							.byte_seconds = 0.5 });
		for (uint32_t i = 0; i < hosts_each; i++)
			ht_machine_add_host(machine, -1, machine->host_count);
	}
	ht_machine_add_demand(machine);
	for (uint32_t group = 0; group < groups; group++)
		*ht_machine_fit(machine, 0, group) =
			(ht_fit_t){ 1 / speeds[group], one_cpu };
}

void ht_generate_affinities(ht_dag_t *dag, ht_machine_t *machine, double range,
			    ht_random_t *random)
{
	for (uint32_t variant = 0; variant < dag->variant_count; variant++) {
		uint32_t demand = ht_machine_add_demand(machine);

		dag->variants[variant].demand = demand;
		for (uint32_t group = 0; group < machine->group_count;
		     group++) {
			ht_fit_t *fit = ht_machine_fit(machine, demand, group);

			*fit = *ht_machine_fit(machine, 0, group);
			fit->unit_seconds *= ht_random_between(
				random, 1 - (range / 2), 1 + (range / 2));
		}
	}
}
