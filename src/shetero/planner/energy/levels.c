/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Converts between speeds and frequency levels, and builds catch-up tables. */
#include "src/shetero/planner/energy/levels.h"

#include <math.h>

#include "src/common/base/alloc.h"

double ht_level_speed(const ht_frequency_levels_t *levels, size_t index)
{
	return levels->count
		       ? (levels->mhz[index] / levels->mhz[levels->count - 1])
		       : 1;
}

double ht_level_mhz(const ht_frequency_levels_t *levels, double speed)
{
	return levels->count ? round(speed * levels->mhz[levels->count - 1])
			     : 0;
}

double ht_level_near(const ht_frequency_levels_t *levels, double speed,
		     int offset)
{
	int index = 0, last = (int) levels->count - 1;

	while ((index < last) &&
	       (speed * speed > ht_level_speed(levels, index) *
					ht_level_speed(levels, index + 1)))
		index++;
	return ht_level_speed(levels, HT_MAX(0, HT_MIN(last, index + offset)));
}

ht_catch_up_t ht_catch_up(const ht_frequency_levels_t *levels, double speed,
			  double path, double end)
{
	ht_catch_up_t catch_up = { 0 };
	size_t above = 0;
	double below = speed;

	while ((above < levels->count) &&
	       (ht_level_speed(levels, levels->count - 1 - above) > speed))
		above++;
	catch_up.count = HT_MIN(above, HT_MAX_THRESHOLDS);
	for (size_t i = 0; i < catch_up.count; i++) {
		size_t rise = (i + 1) * above / catch_up.count;
		double next = ht_level_speed(levels,
					     levels->count - 1 - above + rise);

		catch_up.thresholds[i] = (ht_threshold_t){
			end - (path * speed / sqrt(below * next)), next
		};
		below = next;
	}
	return catch_up;
}
