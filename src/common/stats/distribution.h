/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Any number of values in at most 14 kB. The count, sum and extremes are exact.
 * Quantiles come from logarithmic buckets, as in Masson, Rim and Lee's
 * DDSketch, and are within 1% for values from 1e-6 to 1e9.
 */
#pragma once

#include "src/common/base/error.h"
#include "src/common/base/json.h"

/* The upper bounds of the exact histogram, in seconds, and then infinity. */
#define HT_BIN_COUNT 21
extern const double ht_bin_bounds[HT_BIN_COUNT];

/* All zero is an empty distribution. */
typedef struct {
	uint64_t count;
	double sum;
	double min;
	double max;
	uint64_t bins[HT_BIN_COUNT];

	uint64_t zeros; /* values too small for a bucket */
	uint64_t *buckets;
	int first_bucket;
	int bucket_count;
} ht_distribution_t;

/* NaN and infinity are left out, and a negative value counts as 0. */
void ht_distribution_add(ht_distribution_t *distribution, double value);
void ht_distribution_free(ht_distribution_t *distribution);

/* By nearest rank; NAN if there are no values. */
double ht_distribution_quantile(const ht_distribution_t *distribution,
				double share);

/* Values within 2% above the bound may count too. */
uint64_t ht_distribution_count_up_to(const ht_distribution_t *distribution,
				     double bound);

/* count, mean, min, median, p95, p99 and max. */
json_object *ht_distribution_summary(const ht_distribution_t *distribution);

/* Decode into an empty distribution, and free it even on failure. */
json_object *ht_distribution_encode(const ht_distribution_t *distribution);
bool ht_distribution_decode(ht_distribution_t *distribution,
			    const json_object *json);
