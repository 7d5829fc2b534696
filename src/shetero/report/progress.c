/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/report/progress.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "src/common/base/clock.h"

#define WIDTH 30

static bool visible;

void progress_show(const char *label, double done, double total)
{
	static double next_draw;
	double share = (total > 0) ? fmin(1, fmax(0, done / total)) : 0;
	double now = ht_monotonic();
	char bar[WIDTH + 1] = "";

	if (now < next_draw)
		return;
	next_draw = now + 0.1;
	if (!isatty(STDERR_FILENO))
		return;
	for (int i = 0; i < WIDTH; i++)
		bar[i] = (i < share * WIDTH) ? '#' : '.';
	fprintf(stderr, "\r[%s] %3.0f%% %.40s\033[K", bar, 100 * share, label);
	visible = true;
}

void progress_clear(void)
{
	if (visible)
		fputs("\r\033[K", stderr);
	visible = false;
}
