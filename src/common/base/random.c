/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/random.h"

#include <math.h>

uint64_t ht_random_bits(ht_random_t *random)
{
	uint64_t bits = (random->state += 0x9e3779b97f4a7c15);

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return bits ^ (bits >> 31);
}

size_t ht_random_below(ht_random_t *random, size_t bound)
{
	return ht_random_bits(random) % bound;
}

double ht_random_between(ht_random_t *random, double low, double high)
{
	return low + ((high - low) * 0x1p-53 *
		      (double) (ht_random_bits(random) >> 11));
}

double ht_random_normal(ht_random_t *random)
{
	double radius = sqrt(-2 * log(1 - ht_random_between(random, 0, 1)));

	return radius * cos(ht_random_between(random, 0, 2 * M_PI));
}
