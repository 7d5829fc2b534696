/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Speeds from run times. A kind is compared only with itself, so it does not
 * matter who sends which kinds to which nodes:
 *
 *     ln(run time) = the kind's work - the generation's log speed
 *                    - the kind's own deviation there + noise
 *
 * Own deviations are random effects, whose spread is found by Paule and
 * Mandel's method. So a kind that ran often counts for little more than
 * another.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
	uint32_t kind;
	uint32_t generation;
	double log_seconds;
} observed_run_t;

/* One kind's runs on one generation. */
typedef struct {
	uint32_t generation;
	double runs;
	double mean; /* of their logarithms */
	double variance; /* of that mean */
} fit_cell_t;

typedef struct {
	size_t generations;
	double *log_speeds; /* only differences have a meaning */
	double *covariances;
	double own_variance;
	fit_cell_t *cells;
	size_t *first_cells; /* by kind, and one more */
	size_t kinds;
} speed_fit_t;

/* It sorts the runs. */
speed_fit_t speed_fit(observed_run_t *runs, size_t count, size_t kinds,
		      size_t generations);
void speed_fit_free(speed_fit_t *fit);

/* The standard error of the difference; over 1 if no kinds connect the two. */
double speed_fit_error(const speed_fit_t *fit, size_t a, size_t b);

typedef struct {
	double deviation; /* of its log speed from the generation's */
	double error; /* of that deviation */
	double trust; /* from 0 to 1: how far its own runs outweigh the
			 generation's */
	double runs;
} own_speed_t;

own_speed_t speed_fit_own(const speed_fit_t *fit, size_t kind,
			  size_t generation);
