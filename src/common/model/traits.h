/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that a node's Features carry. */
#pragma once

#include "src/common/base/error.h"

typedef struct {
	double perf; /* speed of one CPU against the reference; default 1 */
	double watts; /* whole node at full load; 0 if unknown */
	double idle_watts;
	double bandwidth; /* bytes a second; 0 if transfers cost nothing */
} ht_traits_t;

/*
 * "features" is Slurm's comma-separated list, or NULL. A mistake is reported
 * without the node's name, which the caller knows, and takes the default.
 */
ht_traits_t ht_traits_parse(const char *features,
			    const ht_problems_t *problems);

/* The list with this factor in place of any other. The caller frees it. */
char *ht_features_with_perf(const char *features, double factor);
