/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Plans of least energy within a deadline. Energy is modelled, not metered: a
 * task draws its share of the node's power above idle, times the cube of its
 * speed, and each node that the plan uses draws idle power until the plan ends.
 */
#pragma once

#include "src/shetero/planner/energy/levels.h"
#include "src/shetero/planner/methods.h"

typedef struct {
	double deadline; /* seconds */
	double margin; /* the share of the deadline to leave unplanned */
	double risk; /* the greatest accepted chance of missing the deadline */
	/*
	 * The greatest failure overhead (see failure_joules), as a share of
	 * that of the plan with no margin; 0 for no limit.
	 */
	double overhead;
	double spread; /* run times are off by a factor exp(spread x normal) */
	bool catch_up; /* a task that starts late may run faster */
	/* The last level is full speed. With none, tasks are only moved. */
	ht_frequency_levels_t cpu_levels;
	ht_frequency_levels_t gpu_levels;
} ht_goal_t;

#define HT_GOAL_DEFAULTS \
	((ht_goal_t){ .risk = 0.1, .spread = 0.2, .catch_up = true })

typedef struct {
	double joules; /* if the estimates hold */
	double mean_joules; /* of the random runs */
	double risk;
	/* The failure overhead: mean energy, with runs on time counted as 0. */
	double failure_joules;
} ht_energy_t;

/*
 * Slows and moves the tasks of the fastest plan. The result never takes more
 * energy than that plan, and breaks the goal's limits only as far as that plan
 * does. Gives whether the time limit cut the search short.
 */
bool ht_plan_save_energy(ht_plan_t *plan, const ht_goal_t *goal,
			 const ht_planning_t *planning);

/* The risk comes from random runs other than those that shaped the plan. */
ht_energy_t ht_plan_energy(const ht_plan_t *plan, const ht_goal_t *goal,
			   uint64_t seed);

/* By task: the speeds that it takes if it starts late. Free the array. */
ht_catch_up_t *ht_plan_catch_ups(const ht_plan_t *plan, const ht_goal_t *goal);

/* Whether late runs count against a plan at all. */
static inline bool ht_goal_limits_misses(const ht_goal_t *goal)
{
	return (goal->spread > 0) && ((goal->risk < 1) || (goal->overhead > 0));
}

/* A task's frequency levels: the GPUs' if it has any, else the CPUs'. */
const ht_frequency_levels_t *ht_slot_levels(const ht_plan_t *plan,
					    const ht_slot_t *slot,
					    const ht_goal_t *goal);
