/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/stats/distribution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Stored totals depend on these, and on the bins' bounds. */
#define GROWTH 1.02
#define LOWEST_BUCKET (-698)
#define HIGHEST_BUCKET 1047
#define SMALLEST_VALUE 1e-6
/* Keeps the sum finite. */
#define LARGEST_VALUE 1e18

const double ht_bin_bounds[HT_BIN_COUNT] = {
	0.0001, 0.001, 0.003, 0.01,  0.03,   0.1,    0.3,
	1,	3,     10,    30,    60,     300,    900,
	3600,	14400, 43200, 86400, 259200, 604800, INFINITY,
};

/* Bucket i holds the values above GROWTH^(i - 1), up to GROWTH^i. */
static uint64_t *_bucket(ht_distribution_t *distribution, int index)
{
	int count = distribution->bucket_count;
	int old_first = count ? distribution->first_bucket : index;
	int first = HT_MIN(old_first, index);
	int end = HT_MAX(old_first + count, index + 1);

	if (end - first > count) {
		uint64_t *wider = ht_alloc(end - first, sizeof(*wider));

		if (count)
			memcpy(wider + (old_first - first),
			       distribution->buckets, count * sizeof(*wider));
		free(distribution->buckets);
		distribution->buckets = wider;
		distribution->first_bucket = first;
		distribution->bucket_count = end - first;
	}
	return &distribution->buckets[index - first];
}

void ht_distribution_add(ht_distribution_t *distribution, double value)
{
	int bin = 0;

	if (!isfinite(value))
		return;
	value = (value > 0) ? HT_MIN(value, LARGEST_VALUE) : 0;
	if (!distribution->count || (value < distribution->min))
		distribution->min = value;
	distribution->max = HT_MAX(distribution->max, value);
	distribution->count++;
	distribution->sum += value;
	while (value > ht_bin_bounds[bin])
		bin++;
	distribution->bins[bin]++;

	if (value < SMALLEST_VALUE) {
		distribution->zeros++;
	} else {
		int index = (int) ceil(log(value) / log(GROWTH));

		(*_bucket(distribution, HT_MIN(index, HIGHEST_BUCKET)))++;
	}
}

void ht_distribution_free(ht_distribution_t *distribution)
{
	free(distribution->buckets);
	*distribution = (ht_distribution_t){ 0 };
}

double ht_distribution_quantile(const ht_distribution_t *distribution,
				double share)
{
	uint64_t rank = ceil((share * (double) distribution->count) - 1e-9);
	uint64_t seen = distribution->zeros;
	int next = 0;
	double middle;

	if (!distribution->count)
		return NAN;
	if (rank <= HT_MAX(seen, 1))
		return distribution->min;
	if (rank >= distribution->count)
		return distribution->max;
	while ((seen < rank) && (next < distribution->bucket_count))
		seen += distribution->buckets[next++];
	middle = 2 * pow(GROWTH, distribution->first_bucket + next - 1) /
		 (1 + GROWTH);
	return fmin(fmax(middle, distribution->min), distribution->max);
}

uint64_t ht_distribution_count_up_to(const ht_distribution_t *distribution,
				     double bound)
{
	int last = (int) ceil(log(bound) / log(GROWTH)) -
		   distribution->first_bucket;
	uint64_t count = distribution->zeros;

	for (int i = 0; (i <= last) && (i < distribution->bucket_count); i++)
		count += distribution->buckets[i];
	return count;
}

/* The buckets do not support more than four digits. */
static void _set_quantile(json_object *json, const char *key,
			  const ht_distribution_t *distribution, double share)
{
	double value = ht_distribution_quantile(distribution, share);

	if ((value > distribution->min) && (value < distribution->max)) {
		double unit = pow(10, floor(log10(value)) - 3);

		value = fmin(
			fmax(round(value / unit) * unit, distribution->min),
			distribution->max);
	}
	ht_json_set_number(json, key, value);
}

json_object *ht_distribution_summary(const ht_distribution_t *distribution)
{
	json_object *json = json_object_new_object();
	double count = (double) distribution->count;

	ht_json_set_integer(json, "count", distribution->count);
	ht_json_set_number(json, "mean",
			   (count > 0) ? (distribution->sum / count) : NAN);
	_set_quantile(json, "min", distribution, 0);
	_set_quantile(json, "median", distribution, 0.5);
	_set_quantile(json, "p95", distribution, 0.95);
	_set_quantile(json, "p99", distribution, 0.99);
	_set_quantile(json, "max", distribution, 1);
	return json;
}

static void _encode_counts(json_object *json, const char *key,
			   const uint64_t *counts, int length)
{
	json_object *array = ht_json_add_array(json, key);

	for (int i = 0; i < length; i++)
		json_object_array_add(array, json_object_new_int64(counts[i]));
}

json_object *ht_distribution_encode(const ht_distribution_t *distribution)
{
	json_object *json = json_object_new_object(), *pairs;

	ht_json_set_number(json, "sum", distribution->sum);
	ht_json_set_number(json, "min", distribution->min);
	ht_json_set_number(json, "max", distribution->max);
	_encode_counts(json, "bins", distribution->bins, HT_BIN_COUNT);

	/* Index and count in turn; the rest of the bins' total is zeros. */
	pairs = ht_json_add_array(json, "buckets");
	for (int i = 0; i < distribution->bucket_count; i++) {
		int index = distribution->first_bucket + i;

		if (!distribution->buckets[i])
			continue;
		json_object_array_add(pairs, json_object_new_int(index));
		json_object_array_add(
			pairs, json_object_new_int64(distribution->buckets[i]));
	}
	return json;
}

static bool _integer_at(const json_object *array, size_t at, int64_t low,
			int64_t high, int64_t *value)
{
	const json_object *item = json_object_array_get_idx(array, at);

	*value = json_object_get_int64(item);
	return json_object_is_type(item, json_type_int) && (*value >= low) &&
	       (*value <= high);
}

bool ht_distribution_decode(ht_distribution_t *distribution,
			    const json_object *json)
{
	const json_object *bins = ht_json_member(json, "bins", json_type_array);
	const json_object *pairs =
		ht_json_member(json, "buckets", json_type_array);
	int64_t index, count;

	if (!bins || !pairs)
		return false;
	for (int i = 0; i < HT_BIN_COUNT; i++) {
		if (!_integer_at(bins, i, 0, INT64_C(1) << 53, &count))
			return false;
		distribution->bins[i] = count;
		distribution->count += count;
	}
	distribution->zeros = distribution->count;
	for (size_t i = 0; i < json_object_array_length(pairs); i += 2) {
		if (!_integer_at(pairs, i, LOWEST_BUCKET, HIGHEST_BUCKET,
				 &index) ||
		    !_integer_at(pairs, i + 1, 0, distribution->zeros, &count))
			return false;
		*_bucket(distribution, index) += count;
		distribution->zeros -= count;
	}
	distribution->sum = ht_json_get_number(json, "sum", -1);
	distribution->min = ht_json_get_number(json, "min", -1);
	distribution->max = ht_json_get_number(json, "max", -1);
	return (distribution->sum >= 0) && (distribution->min >= 0) &&
	       (distribution->max >= distribution->min);
}
