/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A kind's own speed on each class.
 *
 * The scheduler sends large tasks to fast nodes, so more work on a fast class
 * proves nothing by itself, however many samples there are. Classes are
 * compared exactly only if the tasks are of one size, or if hints tell their
 * sizes. Otherwise class_runs.h estimates the speeds, from those runs whose
 * size had no part in their placement.
 */
#include <string.h>

#include "src/common/base/alloc.h"
#include "src/common/learn/profile.h"

#define LEAST_SAMPLES 3
/* The most deviation within a class for run times to count as steady. */
#define STEADY 0.1
#define STEADY_OVER_HINT 0.25
/* The deviation of the launch overhead, in seconds. */
#define JITTER 0.03
#define LEAST_DIFFERENCE 0.15

typedef struct {
	ht_class_key_t class_key;
	ht_series_t work;
	double median;
	/* Without the outliers: */
	int count;
	double mean;
	double seconds;
} group_t;

typedef struct {
	group_t groups[HT_MAX_SPEEDUPS];
	int group_count;
	const group_t *slowest; /* among those with enough samples */
	int comparable; /* how many have enough samples */
	double freedom; /* the samples, less one for each group */
	double deviation; /* within the groups, beyond the launch's own */
	bool steady;
} class_comparison_t;

static group_t *_group(class_comparison_t *all, ht_class_key_t class_key)
{
	for (int i = 0; i < all->group_count; i++)
		if (ht_class_key_equal(all->groups[i].class_key, class_key))
			return &all->groups[i];
	if (all->group_count == HT_MAX_SPEEDUPS)
		return NULL;
	all->groups[all->group_count].class_key = class_key;
	return &all->groups[all->group_count++];
}

/* Gives the distance from a group's median past which a sample is set aside. */
static double _form_groups(class_comparison_t *all, const ht_profile_t *profile,
			   bool over_hint)
{
	ht_series_t residuals = { 0 };

	for (int i = profile->sample_count - 1; i >= 0; i--) {
		const ht_sample_t *sample = &profile->samples[i];
		group_t *group;

		if ((over_hint && (sample->hint == HT_NO_HINT)) ||
		    !(group = _group(all, sample->class_key)))
			continue;
		ht_series_add(&group->work, ht_sample_work(sample, over_hint));
		group->seconds += ht_log_unpack(sample->seconds);
	}
	for (int g = 0; g < all->group_count; g++) {
		group_t *group = &all->groups[g];

		group->seconds = exp(group->seconds / group->work.count);
		group->median = ht_series_median(&group->work);
		for (int i = 0; i < group->work.count; i++)
			ht_series_add(&residuals,
				      group->work.values[i] - group->median);
	}
	return ht_series_outlier_fence(&residuals, 0);
}

/* Gives the sum of squares about the mean. */
static double _measure_group(group_t *group, double fence)
{
	double sum = 0, squares = 0;

	fence = fmax(fence, HT_LAUNCH_SECONDS / group->seconds);
	for (int i = 0; i < group->work.count; i++) {
		double off = group->work.values[i] - group->median;

		if (fabs(off) > fence)
			continue;
		group->count++;
		sum += off;
		squares += off * off;
	}
	group->mean = group->median + (sum / group->count);
	return fmax(0, squares - (sum * sum / group->count));
}

static void _compare(class_comparison_t *all, const ht_profile_t *profile,
		     bool over_hint)
{
	double fence, squares = 0, launch = 0;
	double steady = over_hint ? STEADY_OVER_HINT : STEADY;

	memset(all, 0, sizeof(*all));
	fence = _form_groups(all, profile, over_hint);
	for (int g = 0; g < all->group_count; g++) {
		group_t *group = &all->groups[g];
		double jitter = fmin(JITTER / group->seconds, 0.25);

		squares += _measure_group(group, fence);
		all->freedom += group->count - 1;
		launch += (group->count - 1) * jitter * jitter;
		if (group->count < LEAST_SAMPLES)
			continue;
		all->comparable++;
		if (!all->slowest ||
		    (group->class_key.factor < all->slowest->class_key.factor))
			all->slowest = group;
	}
	all->deviation =
		sqrt(fmax(0, squares - launch) / fmax(all->freedom, 1));
	all->steady = (all->comparable > 1) && (all->deviation <= steady);
}

/* How much more work the group took than the slowest, or 0 if that is noise. */
static double _difference(const class_comparison_t *all, const group_t *group,
			  bool over_hint)
{
	const group_t *base = all->slowest;
	double difference = group->mean - base->mean;
	double noise = 3.5 * all->deviation *
		       sqrt((1.0 / group->count) + (1.0 / base->count));
	/* The same overhead is a larger part of a shorter run. */
	double launch =
		-log(fmax(0.5, 1 - (HT_LAUNCH_SECONDS / group->seconds)));

	/*
	 * Sorting by size alone parts the groups by 3.5 deviations, and a few
	 * samples may understate the deviation by far.
	 */
	if (!over_hint)
		noise = (4.5 + (30 / all->freedom)) * all->deviation;
	if (fabs(difference) <= fmax(noise, LEAST_DIFFERENCE + launch))
		return 0;
	return difference;
}

/* The entry that was set longest ago makes room. */
static void _set_loss(ht_profile_t *profile, ht_class_key_t class_key,
		      double loss)
{
	ht_speedup_t *speedups = profile->speedups;
	int at = 0;

	while ((at < profile->speedup_count) &&
	       !ht_class_key_equal(speedups[at].class_key, class_key))
		at++;
	if (at == HT_MAX_SPEEDUPS)
		at = 0;
	if (at < profile->speedup_count)
		profile->speedup_count =
			ht_remove_at(speedups, profile->speedup_count,
				     sizeof(*speedups), at);
	speedups[profile->speedup_count++] =
		(ht_speedup_t){ class_key, ht_log_pack(loss) };
}

static void _adopt(ht_profile_t *profile, const class_comparison_t *all,
		   bool over_hint)
{
	double base = ht_speedups_loss(profile, all->slowest->class_key);

	for (int g = 0; g < all->group_count; g++) {
		const group_t *group = &all->groups[g];

		if (group->count >= LEAST_SAMPLES)
			_set_loss(profile, group->class_key,
				  base + _difference(all, group, over_hint));
	}
}

/*
 * What was adopted while the kind was steady rested on one size, and goes. As
 * there, the slowest class runs at its factor.
 */
static void _adopt_noisy(ht_profile_t *profile)
{
	const ht_runs_on_class_t *classes = profile->runs.classes;
	double losses[HT_MAX_SPEEDUPS];
	int count = profile->runs.count, slowest = 0;

	ht_class_runs_losses(&profile->runs, losses);
	for (int i = 1; i < count; i++)
		if (classes[i].factor < classes[slowest].factor)
			slowest = i;
	profile->speedup_count = 0;
	for (int i = 0; (count > 1) && (i < count); i++)
		_set_loss(profile,
			  (ht_class_key_t){ .factor = classes[i].factor },
			  losses[i] - losses[slowest]);
}

void ht_speedups_fit(ht_profile_t *profile)
{
	class_comparison_t all;

	_compare(&all, profile, true);
	if (all.steady) {
		_adopt(profile, &all, true);
		return;
	}
	_compare(&all, profile, false);
	if (all.steady)
		_adopt(profile, &all, false);
	else if (all.deviation > HT_NOISY)
		_adopt_noisy(profile);
}

double ht_speedups_loss(const ht_profile_t *profile, ht_class_key_t class_key)
{
	const ht_speedup_t *below = NULL, *above = NULL;
	double share;

	for (int i = 0; i < profile->speedup_count; i++) {
		const ht_speedup_t *known = &profile->speedups[i];
		ht_log_t factor = known->class_key.factor;

		if (ht_class_key_equal(known->class_key, class_key))
			return ht_log_unpack(known->loss);
		if (factor <= class_key.factor) {
			if (!below || (factor >= below->class_key.factor))
				below = known;
		} else if (!above || (factor < above->class_key.factor)) {
			above = known;
		}
	}
	/* Beyond the known classes, the factors still give the proportions. */
	if (!below)
		return above ? ht_log_unpack(above->loss) : 0;
	if (!above)
		return ht_log_unpack(below->loss);
	share = (double) (class_key.factor - below->class_key.factor) /
		(above->class_key.factor - below->class_key.factor);
	return ((1 - share) * ht_log_unpack(below->loss)) +
	       (share * ht_log_unpack(above->loss));
}
