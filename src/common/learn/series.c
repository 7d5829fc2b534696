/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/learn/series.h"

#include <string.h>

#include "src/common/base/alloc.h"

/* Three standard deviations, in median absolute deviations. */
#define FENCE_DEVIATIONS 4.45
/* However steady a series is, 30% off is not strange. */
#define LEAST_FENCE 0.26
/* At most one value in this many is an outlier. */
#define OUTLIER_RARITY 6
#define LEAST_SPREAD 0.05

double ht_series_median(const ht_series_t *series)
{
	double sorted[HT_WINDOW] = { 0 };

	for (int i = 0; i < series->count; i++) {
		int at = i;

		for (; at && (sorted[at - 1] > series->values[i]); at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = series->values[i];
	}
	return sorted[HT_MAX(series->count - 1, 0) / 2];
}

double ht_series_fence(const ht_series_t *series, double centre)
{
	ht_series_t distances = { 0 };

	for (int i = 0; i < series->count; i++)
		ht_series_add(&distances, fabs(series->values[i] - centre));
	return fmax(LEAST_FENCE,
		    FENCE_DEVIATIONS * ht_series_median(&distances));
}

double ht_series_outlier_fence(const ht_series_t *series, double centre)
{
	double fence = ht_series_fence(series, centre);
	int beyond = 0;

	for (int i = 0; i < series->count; i++)
		beyond += fabs(series->values[i] - centre) > fence;
	if ((series->count < 4) ||
	    (beyond > HT_MAX(1, series->count / OUTLIER_RARITY)))
		return INFINITY;
	return fence;
}

ht_summary_t ht_series_summary(const ht_series_t *series, double doubt)
{
	double median = ht_series_median(series);
	double fence = ht_series_outlier_fence(series, median);
	double sum = 0, log_sum = 0, squares = 0, kept = 0, n = series->count;

	for (int i = 0; i < series->count; i++) {
		if (fabs(series->values[i] - median) > fence)
			continue;
		sum += exp(series->values[i]);
		log_sum += series->values[i];
		kept++;
	}
	if (!kept)
		return (ht_summary_t){ 0 };
	/* An outlier moves no mean, but it does widen the spread a little. */
	for (int i = 0; i < series->count; i++) {
		double off = fabs(series->values[i] - (log_sum / kept));

		squares += pow(fmin(off, 2 * fence), 2);
	}
	return (ht_summary_t){
		.mean = (float) (sum / kept),
		.typical = (float) exp(log_sum / kept),
		.scatter = (float) sqrt(squares / n),
		.spread = (float) fmax(
			LEAST_SPREAD,
			sqrt(((doubt * doubt) + squares) * (n + 1)) / n),
	};
}

void ht_window_add(ht_window_t *window, double logarithm)
{
	if (window->count == HT_WINDOW)
		memmove(window->values, window->values + 1,
			--window->count * sizeof(*window->values));
	window->values[window->count++] = ht_log_pack(logarithm);
}
