/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A share of the time, and how much of it may be saved up for a burst. */
#pragma once

#include <math.h>

typedef struct {
	double share;
	double burst; /* seconds */
	double credit; /* likewise; spend it by subtracting */
} budget_t;

static inline void budget_earn(budget_t *budget, double elapsed)
{
	budget->credit =
		fmin(budget->burst, budget->credit + (elapsed * budget->share));
}

/* Seconds until the credit covers a cost; infinite if it never will. */
static inline double budget_wait(const budget_t *budget, double cost)
{
	return (cost > budget->burst)
		       ? INFINITY
		       : fmax(0, (cost - budget->credit) / budget->share);
}
