/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for less energy: its limits, and its best plan so far. */
#pragma once

#include "src/shetero/planner/energy/runs.h"

typedef struct {
	const ht_goal_t *goal;
	const ht_planning_t *planning;
	ht_noise_t noise; /* no runs if any risk will do */
	double longest; /* the makespan allowed */
	ht_misses_t allowed;
	double began;
	double done; /* progress, from 0 to 1 */
	bool cut_short;
	ht_plan_t best;
	double best_joules; /* the mean of its random runs */
	double most_joules; /* the fastest plan's, if the estimates hold */
} ht_energy_search_t;

/*
 * The limits are the goal's, loosened to what the fastest plan achieves.
 * "baseline" is the energy of the plan with no margin, or NULL to leave the
 * overhead free.
 */
ht_energy_search_t ht_energy_search_create(const ht_plan_t *fastest,
					   const ht_goal_t *goal,
					   const ht_planning_t *planning,
					   const ht_energy_t *baseline);
void ht_energy_search_free(ht_energy_search_t *search);

/* Reports progress; false once the time is up. */
bool ht_energy_search_continues(ht_energy_search_t *search);

/* Whether these speeds keep the limits. */
bool ht_energy_search_accepts(const ht_energy_search_t *search,
			      ht_scaling_t *scaling);
/* Takes them as the best if they also save energy. */
bool ht_energy_search_offer(ht_energy_search_t *search, ht_scaling_t *scaling);
