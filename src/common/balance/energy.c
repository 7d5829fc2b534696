/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries each pair of CPU and GPU frequency levels for the least energy. */
#include "src/common/balance/energy.h"

#include <math.h>

#define FINE_LEVELS 1000
#define ROUNDING 1e-12

static size_t _level_count(const ht_device_t *device)
{
	return device->levels.count ? device->levels.count : FINE_LEVELS;
}

static ht_device_use_t _at_level(const ht_device_t *device, size_t level)
{
	const ht_frequency_levels_t *levels = &device->levels;

	if (!levels->count)
		return (ht_device_use_t){ .frequency = (double) (level + 1) /
						       FINE_LEVELS };
	return (ht_device_use_t){
		.frequency =
			levels->mhz[level] / levels->mhz[levels->count - 1],
		.mhz = levels->mhz[level],
	};
}

/* Completes a split whose frequencies are set. */
static void _evaluate(const ht_device_t *devices, double work, double cpu_share,
		      ht_energy_split_t *split)
{
	split->use[HT_CPU].share = cpu_share;
	split->use[HT_GPU].share = 1 - cpu_share;
	split->seconds = split->joules = 0;
	for (int d = 0; d < HT_DEVICES; d++) {
		ht_device_use_t *use = &split->use[d];

		use->seconds =
			use->share * work / (devices[d].speed * use->frequency);
		split->seconds = HT_MAX(split->seconds, use->seconds);
	}
	for (int d = 0; d < HT_DEVICES; d++) {
		ht_device_use_t *use = &split->use[d];
		double f = use->frequency;

		use->joules = (devices[d].idle_watts * split->seconds) +
			      ((devices[d].watts - devices[d].idle_watts) * f *
			       f * f * use->seconds);
		split->joules += use->joules;
	}
}

ht_energy_split_t ht_fastest_split(const ht_device_t devices[HT_DEVICES],
				   double work)
{
	double cpu = devices[HT_CPU].speed, gpu = devices[HT_GPU].speed;
	ht_energy_split_t split;

	for (int d = 0; d < HT_DEVICES; d++)
		split.use[d] =
			_at_level(&devices[d], _level_count(&devices[d]) - 1);
	_evaluate(devices, work, cpu / (cpu + gpu), &split);
	return split;
}

/*
 * At fixed frequencies the energy is linear in the share on either side of the
 * point where both end together. So it is least there, or at an end of the
 * range that meets the deadline.
 */
static void _try_frequencies(const ht_device_t *devices, double work,
			     double deadline, ht_energy_split_t trial,
			     ht_energy_split_t *best)
{
	double cpu = devices[HT_CPU].speed * trial.use[HT_CPU].frequency;
	double gpu = devices[HT_GPU].speed * trial.use[HT_GPU].frequency;
	const double shares[] = { cpu / (cpu + gpu),
				  HT_MIN(1, cpu * deadline / work),
				  HT_MAX(0, 1 - (gpu * deadline / work)) };

	if (work / (cpu + gpu) > deadline * (1 + ROUNDING))
		return;
	for (size_t i = 0; i < HT_COUNT(shares); i++) {
		_evaluate(devices, work, shares[i], &trial);
		if (trial.joules < best->joules * (1 - ROUNDING))
			*best = trial;
	}
}

int ht_energy_split(const ht_device_t devices[HT_DEVICES], double work,
		    double deadline, ht_energy_split_t *split,
		    ht_error_t *error)
{
	ht_energy_split_t trial = { 0 };

	*split = ht_fastest_split(devices, work);
	if (split->seconds > deadline * (1 + ROUNDING))
		return HT_FAIL(error,
			       "the deadline of %.6g s cannot be met: at top "
			       "speed the work takes %.6g s",
			       deadline, split->seconds);
	for (size_t c = 0; c < _level_count(&devices[HT_CPU]); c++) {
		trial.use[HT_CPU] = _at_level(&devices[HT_CPU], c);
		for (size_t g = 0; g < _level_count(&devices[HT_GPU]); g++) {
			trial.use[HT_GPU] = _at_level(&devices[HT_GPU], g);
			_try_frequencies(devices, work, deadline, trial, split);
		}
	}
	return 0;
}
