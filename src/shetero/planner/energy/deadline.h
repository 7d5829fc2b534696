/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plan of least modelled energy that meets a deadline on a site. */
#pragma once

#include "src/shetero/planner/energy/energy.h"
#include "src/shetero/planner/model.h"

/* The frequency that a task is planned at; 0 if it has no frequency levels. */
double model_mhz(const ht_plan_t *plan, const ht_goal_t *goal, uint32_t task);

/* A deadline, and what meeting it saves against the fastest plan. */
typedef struct {
	/* The caller sets these two. */
	ht_goal_t goal;
	bool relative; /* goal.deadline is a multiple of the fastest makespan */

	ht_energy_t energy;
	ht_energy_t fastest_energy;
	double fastest_makespan;
} energy_deadline_t;

/*
 * Turns the fastest plan into the one of least energy. Leaves the goal with its
 * deadline in seconds and the site's frequency levels. Fails if the fastest
 * plan misses the deadline.
 */
int model_meet_deadline(model_t *model, ht_plan_t *plan,
			energy_deadline_t *deadline,
			const ht_planning_t *planning,
			const ht_problems_t *problems, ht_error_t *error);

typedef struct {
	const ht_node_t *node; /* the site's; class_index gives its class */
	size_t variant; /* 0 if the task has none */
	/* Seconds from the workflow's start. */
	double start;
	double end;
	/* For --cpu-freq and --gpu-freq; 0 if there is nothing to set. */
	double cpu_mhz;
	double gpu_mhz;
	ht_catch_up_t catch_up;
} deadline_task_t;

typedef struct {
	deadline_task_t *tasks; /* by task index; release it with free() */
	double makespan;
	/* Means of the random runs; modelled, not metered. */
	double joules;
	double fastest_joules;
	double risk; /* of missing the deadline, from 0 to 1 */
} deadline_plan_t;

/*
 * As "shetero plan --deadline" with its defaults. Fails if a task fits no node,
 * or if even the fastest plan takes longer than "seconds".
 */
int plan_for_deadline(deadline_plan_t *result, const workflow_t *workflow,
		      const site_t *site, double seconds,
		      const ht_problems_t *problems, ht_error_t *error);
