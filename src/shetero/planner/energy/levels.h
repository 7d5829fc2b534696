/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Frequency levels, and the higher ones that a task takes if it starts late. */
#pragma once

#include <stdint.h>

#include "src/common/model/settings.h"

#define HT_MAX_THRESHOLDS 6

/* A task that starts after this many seconds runs at this speed or higher. */
typedef struct {
	double after;
	double speed;
} ht_threshold_t;

/*
 * By catching up, a plan pays for a delay only in the runs that have one, where
 * a margin would cost in all of them.
 */
typedef struct {
	uint32_t count;
	ht_threshold_t thresholds[HT_MAX_THRESHOLDS]; /* rising */
} ht_catch_up_t;

/*
 * Builds a task's catch-up table. For each start, it gives the level nearest to
 * the speed at which the plan still ends at "end", if the "path" seconds from
 * the task's start to the plan's end are all sped up alike.
 */
ht_catch_up_t ht_catch_up(const ht_frequency_levels_t *levels, double speed,
			  double path, double end);

/* A level as a share of full speed; 1 if there are no levels. */
double ht_level_speed(const ht_frequency_levels_t *levels, size_t index);
/* The frequency of such a share; 0 if there are no levels. */
double ht_level_mhz(const ht_frequency_levels_t *levels, double speed);
/* The level nearest to a speed, moved by up to "offset" levels. */
double ht_level_near(const ht_frequency_levels_t *levels, double speed,
		     int offset);
