/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The built-in benchmark: integer, floating-point and memory work on one CPU.
 * Results are comparable only between runs of the same build.
 */
#pragma once

/* One run of the built-in benchmark on this CPU, in seconds. */
double calibrate_benchmark(void);
