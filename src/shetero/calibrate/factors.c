/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/calibrate/factors.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/cli.h"

#define NOISY_SPREAD 0.1

static int _rising(const void *left, const void *right)
{
	return HT_COMPARE(*(const double *) left, *(const double *) right);
}

static int _slowest_first(const void *left, const void *right)
{
	const calibrate_target_t *a = *(calibrate_target_t *const *) left,
				 *b = *(calibrate_target_t *const *) right;

	return HT_COMPARE(b->median, a->median);
}

static int _in_node_order(const void *left, const void *right)
{
	return HT_COMPARE(*(calibrate_target_t *const *) left,
			  *(calibrate_target_t *const *) right);
}

/* The standard deviation of all the runs, over their mean. */
static double _spread(calibrate_target_t *const *targets, size_t count,
		      unsigned runs)
{
	double sum = 0, squares = 0, n = (double) count * runs;

	for (size_t i = 0; i < count; i++) {
		for (unsigned run = 0; run < runs; run++) {
			sum += targets[i]->seconds[run];
			squares += pow(targets[i]->seconds[run], 2);
		}
	}
	return sqrt(fmax(0, squares - (sum * sum / n)) / fmax(n - 1, 1)) /
	       (sum / n);
}

static void _summarise(calibrate_target_t *target, unsigned runs)
{
	double sorted[CALIBRATE_MAX_RUNS];

	memcpy(sorted, target->seconds, sizeof(sorted));
	qsort(sorted, runs, sizeof(*sorted), _rising);
	target->median = (sorted[(runs - 1) / 2] + sorted[runs / 2]) / 2;
	target->spread = _spread(&target, 1, runs);
	if (target->spread > NOISY_SPREAD)
		cli_warn("%s: the runs differ by %.0f%%; repeat them with more "
			 "--runs on a quiet node",
			 target->name, 100 * target->spread);
}

static void _form_groups(calibrate_groups_t *found, calibration_t *calibration)
{
	const calibrate_options_t *options = &calibration->options;
	calibrate_target_t **sorted =
		ht_alloc(calibration->target_count, sizeof(*sorted));
	size_t count = 0;

	for (size_t i = 0; i < calibration->target_count; i++) {
		if (calibration->targets[i].failure)
			continue;
		sorted[count] = &calibration->targets[i];
		_summarise(sorted[count++], options->runs);
	}
	qsort(sorted, count, sizeof(*sorted), _slowest_first);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while ((end < count) &&
		       (sorted[first]->median <=
			sorted[end]->median * (1 + options->tolerance)))
			end++;
		HT_PUSH(found->groups, found->count,
			(calibrate_group_t){ sorted + first, end - first,
					     sorted[(first + end) / 2]->median,
					     _spread(sorted + first,
						     end - first,
						     options->runs) });
		qsort(sorted + first, end - first, sizeof(*sorted),
		      _in_node_order);
	}
	found->sorted = sorted;
}

static double _three_digits(double factor)
{
	double unit = pow(10, floor(log10(factor)) - 2);

	return fmin(HT_MAX_FACTOR,
		    fmax(HT_MIN_FACTOR, round(factor / unit) * unit));
}

static void _set_factors(const calibrate_groups_t *found,
			 const calibrate_target_t *reference)
{
	double seconds = found->count ? found->groups[0].seconds : 1;
	double scale = reference ? reference->configured : 1;

	for (size_t g = 0; g < found->count; g++)
		for (size_t i = 0; i < found->groups[g].count; i++)
			if (reference &&
			    (found->groups[g].members[i] == reference))
				seconds = found->groups[g].seconds;
	for (size_t g = 0; g < found->count; g++) {
		const calibrate_group_t *group = &found->groups[g];
		double factor = scale * seconds / group->seconds;

		if (group->seconds != seconds)
			factor = _three_digits(factor);
		for (size_t i = 0; i < group->count; i++)
			group->members[i]->factor = factor;
	}
}

calibrate_groups_t calibrate_find_factors(calibration_t *calibration)
{
	calibrate_groups_t found = { 0 };

	_form_groups(&found, calibration);
	_set_factors(&found, calibration->reference);
	return found;
}
