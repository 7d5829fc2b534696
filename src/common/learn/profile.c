/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/learn/profile.h"

#include <string.h>

/* The deviation to assume of a kind's work before it has shown its own. */
#define WORK_DOUBT 0.45
/* So many strangers in a row, all on one side, are a change and no accident. */
#define CHANGE_RUN 4
/*
 * Work is taken to grow in proportion to the input, until the samples' sizes
 * have spread by more than this sum of squared logarithms.
 */
#define PROPORTION_WEIGHT 0.5
#define MOST_POWER 2.0

/* FNV-1a, folded. It is part of the stored format. */
uint16_t ht_name_digest(const char *name)
{
	uint32_t hash = 2166136261U;

	for (; *name; name++)
		hash = (hash ^ (unsigned char) *name) * 16777619U;
	return (uint16_t) (hash ^ (hash >> 16));
}

ht_class_key_t ht_class_key(const char *class_name, double factor)
{
	return (ht_class_key_t){ ht_name_digest(class_name),
				 ht_log_pack(log(factor)) };
}

static void _forget_oldest(ht_profile_t *profile, int count)
{
	profile->sample_count -= count;
	memmove(profile->samples, profile->samples + count,
		profile->sample_count * sizeof(*profile->samples));
}

/*
 * Gives 1 or -1 if the sample lies far above or below the first "older" ones.
 * Only its own class counts, or a speed-up would pass for a change.
 */
static int _strangeness(const ht_profile_t *profile, int older,
			const ht_sample_t *sample)
{
	ht_series_t before = { 0 };
	double median, off;

	for (int i = 0; i < older; i++)
		if (ht_class_key_equal(profile->samples[i].class_key,
				       sample->class_key))
			ht_series_add(
				&before,
				ht_sample_work(&profile->samples[i], false));
	if (before.count < 3)
		return 0;
	median = ht_series_median(&before);
	off = ht_sample_work(sample, false) - median;
	if (fabs(off) <= ht_series_fence(&before, median))
		return 0;
	/* A size that has come up before is one of several, not a new one. */
	for (int i = 0; i < before.count - CHANGE_RUN; i++)
		if (fabs(before.values[i] - median - off) < fabs(off) / 4)
			return 0;
	return (off > 0) ? 1 : -1;
}

/* Whether the latest samples may tell of one sick node, and not of the kind. */
static bool _one_node_to_blame(const ht_profile_t *profile, int older)
{
	bool others_before = false;

	for (int i = 0; i < profile->sample_count; i++) {
		if (profile->samples[i].node == profile->samples[older].node)
			continue;
		if (i > older)
			return false;
		others_before = true;
	}
	return others_before;
}

static void _follow_change(ht_profile_t *profile)
{
	int older = profile->sample_count - CHANGE_RUN, side = 0;

	if ((older < CHANGE_RUN) || _one_node_to_blame(profile, older))
		return;
	for (int i = profile->sample_count - 1; i >= older; i--) {
		int this = _strangeness(profile, older, &profile->samples[i]);

		if (!this || (side && (this != side)))
			return;
		side = this;
	}
	_forget_oldest(profile, older);
	profile->runs.count = 0;
}

/* Least squares on the logarithms, which the series hold. */
static ht_input_fit_t _fit_inputs(const ht_series_t *inputs,
				  const ht_series_t *work)
{
	double n = inputs->count, x = 0, y = 0, xx = PROPORTION_WEIGHT,
	       xy = PROPORTION_WEIGHT, power;
	ht_series_t scaled = { 0 };
	ht_summary_t usual;

	for (int i = 0; i < inputs->count; i++) {
		x += inputs->values[i] / n;
		y += work->values[i] / n;
	}
	for (int i = 0; i < inputs->count; i++) {
		xx += pow(inputs->values[i] - x, 2);
		xy += (inputs->values[i] - x) * (work->values[i] - y);
	}
	power = fmax(0, fmin(xy / xx, MOST_POWER));
	for (int i = 0; i < inputs->count; i++)
		ht_series_add(&scaled,
			      work->values[i] -
				      (power * (inputs->values[i] - x)));
	usual = ht_series_summary(&scaled, WORK_DOUBT);
	return (ht_input_fit_t){ inputs->count, (float) exp(x), usual.mean,
				 (float) power, usual.spread };
}

void ht_profile_summarise(ht_profile_t *profile)
{
	ht_series_t work = { 0 }, inputs = { 0 }, work_with_input = { 0 };

	for (int i = 0; i < profile->sample_count; i++) {
		const ht_sample_t *sample = &profile->samples[i];
		double value = ht_log_unpack(ht_log_pack(
			ht_sample_work(sample, false) -
			ht_speedups_loss(profile, sample->class_key)));

		ht_series_add(&work, value);
		if (sample->hint == HT_NO_HINT)
			continue;
		ht_series_add(&inputs, ht_log_unpack(sample->hint));
		ht_series_add(&work_with_input, value);
	}
	profile->work = ht_series_summary(&work, WORK_DOUBT);
	profile->by_input =
		inputs.count
			? _fit_inputs(&inputs, &work_with_input)
			: (ht_input_fit_t){ .usual_input = 1,
					    .usual_work = profile->work.mean,
					    .power = 1,
					    .spread = profile->work.spread };
}

double ht_profile_work(const ht_profile_t *profile, double relative_input)
{
	const ht_input_fit_t *fit = &profile->by_input;

	if (relative_input <= 0)
		return profile->work.mean;
	return fit->usual_work * pow(relative_input, fit->power);
}

/* A hinted run is scaled to the kind's usual hint, as hints steer placement. */
static double _work_at_usual_size(const ht_profile_t *profile,
				  const ht_sample_t *sample)
{
	double sum = 0, count = 0;

	if (sample->hint == HT_NO_HINT)
		return ht_sample_work(sample, false);
	for (int i = 0; i < profile->sample_count; i++) {
		if (profile->samples[i].hint != HT_NO_HINT) {
			sum += ht_log_unpack(profile->samples[i].hint);
			count++;
		}
	}
	return ht_sample_work(sample, true) + (sum / count);
}

void ht_profile_add(ht_profile_t *profile, const ht_sample_t *sample,
		    bool comparable)
{
	if (profile->sample_count == HT_WINDOW)
		_forget_oldest(profile, 1);
	profile->samples[profile->sample_count++] = *sample;
	_follow_change(profile);
	if (comparable)
		ht_class_runs_add(&profile->runs, sample->class_key.factor,
				  _work_at_usual_size(profile, sample));
	ht_speedups_fit(profile);
	ht_profile_summarise(profile);
}
