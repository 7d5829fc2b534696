/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/planner/energy/levels.h"

#include <math.h>

#include "src/common/base/alloc.h"

double ht_step_speed(const ht_frequency_levels_t *steps, size_t index)
{
	return steps->count ? (steps->mhz[index] / steps->mhz[steps->count - 1])
			    : 1;
}

double ht_step_mhz(const ht_frequency_levels_t *steps, double speed)
{
	return steps->count ? round(speed * steps->mhz[steps->count - 1]) : 0;
}

double ht_step_near(const ht_frequency_levels_t *steps, double speed,
		    int offset)
{
	int index = 0, last = (int) steps->count - 1;

	while ((index < last) &&
	       (speed * speed >
		ht_step_speed(steps, index) * ht_step_speed(steps, index + 1)))
		index++;
	return ht_step_speed(steps, HT_MAX(0, HT_MIN(last, index + offset)));
}

ht_ladder_t ht_ladder(const ht_frequency_levels_t *steps, double speed,
		      double path, double end)
{
	ht_ladder_t ladder = { 0 };
	size_t above = 0;
	double below = speed;

	while ((above < steps->count) &&
	       (ht_step_speed(steps, steps->count - 1 - above) > speed))
		above++;
	ladder.count = HT_MIN(above, HT_MAX_RUNGS);
	for (size_t i = 0; i < ladder.count; i++) {
		size_t climb = (i + 1) * above / ladder.count;
		double next =
			ht_step_speed(steps, steps->count - 1 - above + climb);

		ladder.rungs[i] =
			(ht_rung_t){ end - (path * speed / sqrt(below * next)),
				     next };
		below = next;
	}
	return ladder;
}
