/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Synthetic task graphs and machines, for tests and benchmarks. */
#pragma once

#include "src/common/base/random.h"
#include "src/shetero/planner/plan.h"

/* What a recipe's "size" means is given beside each. */
typedef enum {
	HT_SHAPE_LU, /* blocks on a side of the matrix */
	HT_SHAPE_GAUSS_JORDAN, /* columns */
	HT_SHAPE_FFT, /* stages; there are 2^size points */
	HT_SHAPE_DYNAMICS, /* cells on a ring, and time steps */
	HT_SHAPE_RANDOM, /* tasks */
	HT_SHAPE_COUNT
} ht_shape_t;

extern const char *const ht_shape_names[];

typedef struct {
	ht_shape_t shape;
	uint32_t size;
	/* A random graph's mean level has width x sqrt(size) tasks. */
	double width;
	/* The mean edge's bytes over the mean task's work. */
	double bytes_per_work;
} ht_recipe_t;

/* Adds a workflow whose tasks have demand 0 and, on average, 50 of work. */
void ht_generate_graph(ht_dag_t *dag, const ht_recipe_t *recipe,
		       ht_random_t *random);

/*
 * Fills an empty machine with groups of one-CPU nodes that run demand 0 at the
 * given speeds. Between two nodes, a byte takes a second.
 */
void ht_generate_machine(ht_machine_t *machine, const double *speeds,
			 uint32_t groups, uint32_t hosts_each);

/*
 * Gives each task a run time of its own on each group: that of demand 0, times
 * a factor within 1 +- range / 2.
 */
void ht_generate_affinities(ht_dag_t *dag, ht_machine_t *machine, double range,
			    ht_random_t *random);
