/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Clocks, in seconds. */
#pragma once

#include <time.h>

static inline double ht_clock(clockid_t which)
{
	struct timespec now;

	clock_gettime(which, &now);
	return (double) now.tv_sec + ((double) now.tv_nsec / 1e9);
}

static inline double ht_monotonic(void)
{
	return ht_clock(CLOCK_MONOTONIC);
}

static inline double ht_wall_time(void)
{
	return ht_clock(CLOCK_REALTIME);
}
