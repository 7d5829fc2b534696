/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A dag, a machine and their plan, for the planning tests. */
#pragma once

#include "tests/unit/unit.h"

#include "src/shetero/planner/generate.h"
#include "src/shetero/planner/methods.h"

/* All zero is an empty fixture. */
typedef struct {
	ht_dag_t dag;
	ht_machine_t machine;
	ht_plan_t plan;
} fixture_t;

static inline void fixture_finish(fixture_t *fixture, bool prefetch)
{
	assert_true(graph_finish(&fixture->dag.graph));
	fixture->plan =
		ht_plan_create(&fixture->dag, &fixture->machine, prefetch);
}

static inline void fixture_free(fixture_t *fixture)
{
	ht_plan_free(&fixture->plan);
	ht_dag_free(&fixture->dag);
	ht_machine_free(&fixture->machine);
}

static inline void assert_valid(const ht_plan_t *plan)
{
	ht_error_t error;

	if (ht_plan_validate(plan, &error))
		fail_msg("%s", error.text);
}

/* Gives the makespan of a plan that has passed the validator. */
static inline double fixture_plan(fixture_t *fixture, ht_method_t method)
{
	ht_planning_t planning = HT_PLANNING_DEFAULTS;

	planning.method = method;
	planning.time_limit = INFINITY;
	assert_false(ht_plan_make(&fixture->plan, &planning));
	assert_valid(&fixture->plan);
	return ht_plan_makespan(&fixture->plan);
}

static inline void fixture_add_random(fixture_t *fixture, uint32_t tasks,
				      ht_random_t *random)
{
	ht_recipe_t recipe = { .shape = HT_SHAPE_RANDOM, .size = tasks };

	recipe.width = ht_random_between(random, 0.5, 1.5);
	recipe.bytes_per_work = ht_random_between(random, 0, 2);
	ht_generate_graph(&fixture->dag, &recipe, random);
}

/* Three nodes, on which each task has a run time of its own. */
static inline void fixture_unrelated(fixture_t *fixture, uint32_t tasks,
				     ht_random_t *random)
{
	ht_generate_machine(&fixture->machine, (double[]){ 1, 1, 1 }, 3, 1);
	fixture_add_random(fixture, tasks, random);
	ht_generate_affinities(&fixture->dag, &fixture->machine, 1, random);
	fixture_finish(fixture, true);
}

/* Demand 0 fits everywhere; the others ask for more, and not all fit. */
static inline void fixture_add_demands(ht_machine_t *machine,
				       ht_random_t *random)
{
	for (uint32_t demand = 0; demand < 4; demand++) {
		ht_machine_add_demand(machine);
		for (uint32_t i = 0; i < machine->group_count; i++) {
			const ht_node_group_t *group = &machine->groups[i];
			ht_fit_t *fit = ht_machine_fit(machine, demand, i);

			if (demand && i && !ht_random_below(random, 3))
				continue;
			fit->unit_seconds = ht_random_between(random, 0.2, 2);
			for (int r = 0; demand && (r < HT_RESOURCES); r++)
				fit->needs.of[r] = ht_random_below(
					random, group->capacity.of[r] + 1);
			fit->needs.of[HT_CPUS] =
				HT_MAX(1, fit->needs.of[HT_CPUS]);
		}
	}
}

/* A queue on nodes with several CPUs, memory, GPUs, switches and power. */
static inline void fixture_mixed(fixture_t *fixture, int workflows,
				 uint64_t seed)
{
	ht_random_t random = { seed };

	for (uint32_t i = 0; i < 3; i++) {
		ht_machine_add_group(
			&fixture->machine,
			(ht_node_group_t){
				.capacity.of = { 4 - i, 100, i, i / 2 },
				.speed = 1,
				.byte_seconds =
					ht_random_between(&random, 0, 1),
				.watts = ht_random_between(&random, 100, 400),
				.idle_watts = 10.0 * (double) (seed % 3) });
		for (size_t left = 1 + ht_random_below(&random, 5), host = 0;
		     host < left; host++)
			ht_machine_add_host(&fixture->machine,
					    (int) ((host + 1) / 2) - 1, 0);
	}
	fixture_add_demands(&fixture->machine, &random);
	while (workflows--)
		fixture_add_random(fixture, 1 + ht_random_below(&random, 30),
				   &random);
	for (uint32_t variant = 0; variant < fixture->dag.variant_count;
	     variant++)
		fixture->dag.variants[variant].demand =
			ht_random_below(&random, 4);
	fixture_finish(fixture, seed % 2);
}
