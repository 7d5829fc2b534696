/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Robust statistics of a few numbers. The learner works on logarithms, so that
 * a difference is a ratio and 0.1 means about 10%.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define HT_WINDOW 32

/* A natural logarithm in thousandths, as it is kept and stored. */
typedef int16_t ht_log_t;

#define HT_LOG_UNIT 1000.0
#define HT_MAX_LOG 30000

static inline ht_log_t ht_log_pack(double logarithm)
{
	return (ht_log_t) lround(
		fmax(-HT_MAX_LOG, fmin(HT_MAX_LOG, logarithm * HT_LOG_UNIT)));
}

static inline double ht_log_unpack(ht_log_t packed)
{
	return packed / HT_LOG_UNIT;
}

typedef struct {
	double values[HT_WINDOW];
	int count;
} ht_series_t;

static inline void ht_series_add(ht_series_t *series, double value)
{
	if (series->count < HT_WINDOW)
		series->values[series->count++] = value;
}

/* Of two middle values, the lower. An empty series gives 0. */
double ht_series_median(const ht_series_t *series);

/* How far from "centre" a value must lie to be a stranger to the series. */
double ht_series_fence(const ht_series_t *series, double centre);

/* The fence, or infinity if so many lie beyond it that they are the rule. */
double ht_series_outlier_fence(const ht_series_t *series, double centre);

/* What a series of logarithms predicts, with its outliers set aside. */
typedef struct {
	float mean; /* arithmetic; no logarithm */
	float typical; /* geometric mean; no logarithm */
	float scatter; /* deviation of the samples */
	float spread; /* deviation to expect of the next one */
} ht_summary_t;

/* "doubt" is the deviation to assume until the samples tell theirs. */
ht_summary_t ht_series_summary(const ht_series_t *series, double doubt);

/* The latest values of something, oldest first, and their summary. */
typedef struct {
	ht_log_t values[HT_WINDOW];
	int count;
	ht_summary_t summary;
} ht_window_t;

void ht_window_add(ht_window_t *window, double logarithm);
