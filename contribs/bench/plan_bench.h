/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the planning benchmarks share. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/shetero/planner/generate.h"
#include "src/shetero/planner/methods.h"

/* Makes a plan, and gives the CPU seconds. An invalid plan ends the program. */
static inline double bench_plan(ht_plan_t *plan, ht_method_t method,
				double time_limit)
{
	ht_planning_t planning = HT_PLANNING_DEFAULTS;
	double began = ht_clock(CLOCK_PROCESS_CPUTIME_ID), seconds;
	ht_error_t error;

	planning.method = method;
	planning.time_limit = time_limit;
	ht_plan_make(plan, &planning);
	seconds = ht_clock(CLOCK_PROCESS_CPUTIME_ID) - began;
	if (ht_plan_validate(plan, &error)) {
		fprintf(stderr, "%s: %s\n", ht_method_names[method],
			error.text);
		exit(EXIT_FAILURE);
	}
	return seconds;
}

/* Of about "tasks" tasks, which should be from 20 to 1,000. */
static inline ht_recipe_t bench_recipe(ht_shape_t shape, double tasks,
				       ht_random_t *random)
{
	const double sizes[] = { cbrt(3 * tasks), sqrt(tasks),
				 log2(tasks / (log2(tasks) - 0.5)),
				 sqrt(tasks / 2), tasks };
	ht_recipe_t recipe = { .shape = shape, .size = lround(sizes[shape]) };

	recipe.width = exp2(ht_random_between(random, -2, 1));
	recipe.bytes_per_work = pow(10, ht_random_between(random, -1, 0.5));
	return recipe;
}
