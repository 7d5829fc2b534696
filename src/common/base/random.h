/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded random numbers (SplitMix64), the same on every machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Any state is a valid seed. */
typedef struct {
	uint64_t state;
} ht_random_t;

uint64_t ht_random_bits(ht_random_t *random);
/* In [0, bound); bound must not be 0. */
size_t ht_random_below(ht_random_t *random, size_t bound);
/* In [low, high). */
double ht_random_between(ht_random_t *random, double low, double high);
/* With mean 0 and deviation 1. */
double ht_random_normal(ht_random_t *random);
