/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/clock.h"

#include <math.h>

#include "src/common/base/clock.h"

static double epoch;

void clock_start(void)
{
	epoch = ht_wall_time() - ht_monotonic();
}

double clock_now(void)
{
	return epoch + ht_monotonic();
}

double clock_jump(void)
{
	return round(ht_wall_time() - clock_now());
}
