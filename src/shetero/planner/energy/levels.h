/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Frequency steps, and how a task that starts late climbs them. */
#pragma once

#include <stdint.h>

#include "src/common/model/settings.h"

#define HT_MAX_RUNGS 6

/* A task that starts after this many seconds runs at this speed or higher. */
typedef struct {
	double after;
	double speed;
} ht_rung_t;

/*
 * By catching up, a plan pays for a delay only in the runs that have one, where
 * a margin would cost in all of them.
 */
typedef struct {
	uint32_t count;
	ht_rung_t rungs[HT_MAX_RUNGS]; /* rising */
} ht_ladder_t;

/*
 * Takes the step nearest to the speed at which the plan still ends at "end",
 * if the "path" seconds that it has from the task's start are all sped up
 * alike.
 */
ht_ladder_t ht_ladder(const ht_frequency_levels_t *steps, double speed,
		      double path, double end);

/* A step as a share of full speed; 1 if there are no steps. */
double ht_step_speed(const ht_frequency_levels_t *steps, size_t index);
/* The frequency of such a share; 0 if there are no steps. */
double ht_step_mhz(const ht_frequency_levels_t *steps, double speed);
/* The step nearest to a speed, or "offset" steps from it if there is one. */
double ht_step_near(const ht_frequency_levels_t *steps, double speed,
		    int offset);
