/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Learning from a completed job, and estimating a new one. */
#include "src/common/learn/timeouts.h"

#define DEFAULT_WORK 3600.0
#define HINT_SPREAD 0.15
/* Hints are judged by the latest few, so that trust can be won back. */
#define HINTS_JUDGED 12
#define LEAST_HINTS 3
/* They are wrong if most miss by more than a factor of 1.65. */
#define WRONG_HINT 0.5
/* A busy node or a prolog can add this many seconds to the shortest job. */
#define SLOW_LAUNCH 2.0
/* A user's other jobs say little about a new kind. */
#define HABIT_DOUBT 1.0
#define LEAST_HABIT_SPREAD 0.5F
#define MOST_OVERRUN_MARGIN 0.4
/* Completed runs before a job waits on their word, or shuns a class. */
#define RUNS_TO_WAIT 2
#define RUNS_TO_SHUN 3
#define RUNS_OF_DEFAULT_KIND 8
/* An input is taken to be within this ratio of the usual one. */
#define MOST_RELATIVE_INPUT 1000.0

const char *ht_source_name(ht_source_t source)
{
	static const char *const names[] = { "none", "limit", "habit",
					     "learned", "hint" };

	return ((size_t) source < HT_COUNT(names)) ? names[source] : names[0];
}

static ht_series_t _latest(const ht_window_t *window, int most)
{
	ht_series_t series = { 0 };

	for (int i = HT_MAX(0, window->count - most); i < window->count; i++)
		ht_series_add(&series, ht_log_unpack(window->values[i]));
	return series;
}

static void _judge_hints(ht_user_t *user)
{
	ht_series_t misses = _latest(&user->hint_errors, HINTS_JUDGED);
	double squares = HINT_SPREAD * HINT_SPREAD;

	for (int i = 0; i < misses.count; i++) {
		misses.values[i] = fabs(misses.values[i]);
		squares += pow(fmin(misses.values[i], 2 * WRONG_HINT), 2);
	}
	user->hints_wrong = (misses.count >= LEAST_HINTS) &&
			    (ht_series_median(&misses) > WRONG_HINT);
	user->hint_errors.summary.spread =
		(float) sqrt(squares / (misses.count + 1));
}

void ht_user_summarise(ht_user_t *user)
{
	ht_series_t habit = _latest(&user->habit, HT_WINDOW);
	ht_series_t work = _latest(&user->work, HT_WINDOW);

	user->habit.summary = ht_series_summary(&habit, HABIT_DOUBT);
	user->work.summary = ht_series_summary(&work, HABIT_DOUBT);
	_judge_hints(user);
}

/* The kind's speed on a class; 0 where it cannot run. */
static double _speed(const ht_profile_t *profile, const ht_class_t *class,
		     const char *gpu)
{
	double factor = ht_class_factor(class, gpu);

	if (!profile || !profile->speedup_count || (factor <= 0))
		return factor;
	return fmin(HT_MAX_FACTOR,
		    fmax(HT_MIN_FACTOR,
			 factor / exp(ht_speedups_loss(
					  profile,
					  ht_class_key(class->name, factor)))));
}

static double _doubt(const ht_profile_t *profile, const ht_class_t *class,
		     const char *gpu)
{
	double factor = ht_class_factor(class, gpu);

	return (profile && profile->runs.count &&
		(profile->work.scatter > HT_NOISY) && (factor > 0))
		       ? ht_class_runs_doubt(&profile->runs,
					     ht_log_pack(log(factor)))
		       : 0;
}

static void _score_hint(ht_user_t *user, const ht_profile_t *profile,
			double hint, double speed, double seconds)
{
	double expected = hint / speed;
	/* The launch is not the hint's fault. */
	double run = fmin(seconds, fmax(expected, seconds - HT_LAUNCH_SECONDS));
	double miss = log(run / expected);

	if ((miss > WRONG_HINT) && (seconds < expected + SLOW_LAUNCH))
		miss = 0;
	/* Nor is a kind that ignores the factor, until that is known. */
	if (!profile->speedup_count && (fabs(miss) > WRONG_HINT) &&
	    (fabs(seconds - hint) < (HINT_SPREAD * hint) + HT_LAUNCH_SECONDS))
		return;
	ht_window_add(&user->hint_errors, miss);
}

void ht_history_observe(ht_history_t *history, const ht_cluster_t *cluster,
			const ht_subject_t *subject, int node, double seconds)
{
	ht_kind_key_t key =
		ht_kind_key(subject->kind, subject->gpu, subject->size);
	const ht_class_t *class;
	ht_profile_t *profile;
	ht_sample_t sample;
	ht_user_t *user;
	double factor, speed;

	if (!history || (node < 0) || ((size_t) node >= cluster->node_count) ||
	    !isfinite(seconds) || (seconds <= 0))
		return;
	class = &cluster->classes[cluster->nodes[node].class_index];
	if ((factor = ht_class_factor(class, subject->gpu)) <= 0)
		return;
	sample = (ht_sample_t){
		.class_key = ht_class_key(class->name, factor),
		.node = ht_name_digest(cluster->nodes[node].name),
		.seconds = ht_log_pack(log(seconds)),
		.hint = HT_NO_HINT,
	};
	if (subject->hint > 0)
		sample.hint = ht_log_pack(log(subject->hint));
	else if (subject->input > 0)
		sample.hint = ht_log_pack(log(subject->input));

	user = ht_history_touch_user(history, subject->uid);
	ht_user_size_kind(user, subject);
	ht_timeouts_review(user, subject, seconds * factor);
	profile = ht_history_touch_kind(history, user, &key);
	ht_drift_vote(history, cluster, node, user, profile, &sample);
	ht_profile_add(profile, &sample, !subject->placed_by_size);
	ht_profile_age_successor(profile);

	speed = _speed(profile, class, subject->gpu);
	if (subject->hint > 0)
		_score_hint(user, profile, subject->hint, speed, seconds);
	if (subject->limit > 0)
		ht_window_add(&user->habit,
			      log(seconds * speed / subject->limit));
	ht_window_add(&user->work, log(seconds * speed));
	ht_user_summarise(user);
}

/*
 * Unrelated jobs share a name that Slurm chose, so one says nothing of the
 * next.
 */
void ht_history_observe_timeout(ht_history_t *history,
				const ht_cluster_t *cluster,
				const ht_subject_t *subject, int node)
{
	double factor = ht_class_factor(
		&cluster->classes[cluster->nodes[node].class_index],
		subject->gpu);

	if ((factor > 0) && (subject->limit > 0) &&
	    !ht_kind_is_default(subject->kind))
		ht_timeouts_add(ht_history_touch_user(history, subject->uid),
				subject, factor);
}

static bool _has_runs(const ht_profile_t *profile, const ht_subject_t *subject,
		      int least)
{
	return profile &&
	       (profile->sample_count >= (ht_kind_is_default(subject->kind)
						  ? RUNS_OF_DEFAULT_KIND
						  : least));
}

double ht_history_usual_work(const ht_history_t *history,
			     const ht_subject_t *subject)
{
	const ht_user_t *user =
		ht_map_get(&history->users, HT_KEY(subject->uid));
	const ht_profile_t *profile =
		user ? ht_user_find_kind(user, subject) : NULL;

	return _has_runs(profile, subject, RUNS_TO_WAIT) ? profile->work.mean
							 : 0;
}

static double _relative_input(const ht_profile_t *profile,
			      const ht_subject_t *subject)
{
	if (!profile || (subject->input <= 0) || (subject->hint > 0) ||
	    (!profile->by_input.count && !subject->input_is_relative))
		return 0;
	/* Sizes are stored within the range of ht_log_t. */
	return fmax(1 / MOST_RELATIVE_INPUT,
		    fmin(exp(ht_log_unpack(ht_log_pack(log(subject->input)))) /
				 profile->by_input.usual_input,
			 MOST_RELATIVE_INPUT));
}

static void _choose_source(const ht_user_t *user, const ht_profile_t *profile,
			   const ht_subject_t *subject, ht_estimate_t *estimate)
{
	if ((subject->hint > 0) && !(user && user->hints_wrong)) {
		estimate->source = HT_SOURCE_HINT;
		estimate->work =
			fmin(subject->hint, exp(ht_log_unpack(HT_MAX_LOG)));
		estimate->spread =
			fmaxf(HINT_SPREAD,
			      user ? user->hint_errors.summary.spread : 0);
		estimate->samples = profile ? profile->sample_count : 0;
	} else if (profile) {
		estimate->source = HT_SOURCE_LEARNED;
		estimate->work =
			ht_profile_work(profile, estimate->relative_input);
		estimate->spread = fminf(estimate->relative_input
						 ? profile->by_input.spread
						 : profile->work.spread,
					 1);
		estimate->samples = profile->sample_count;
		estimate->is_guess = !_has_runs(profile, subject, RUNS_TO_WAIT);
	} else if ((subject->limit > 0) && user && user->habit.count) {
		estimate->source = HT_SOURCE_HABIT;
		estimate->work = subject->limit * user->habit.summary.typical;
		estimate->spread = fminf(
			fmaxf(user->habit.summary.spread, LEAST_HABIT_SPREAD),
			1);
		estimate->samples = user->habit.count;
		estimate->is_guess = (user->habit.count < RUNS_TO_WAIT);
	} else if (subject->limit > 0) {
		estimate->source = HT_SOURCE_LIMIT;
		estimate->work = subject->limit;
	} else {
		estimate->is_guess = true;
		if (user && user->work.count)
			estimate->work = user->work.summary.typical;
	}
}

static ht_class_set_t _slower_than(const ht_estimate_t *estimate,
				   int class_count, double speed)
{
	ht_class_set_t set = 0;

	for (int c = 0; c < class_count; c++)
		if ((estimate->speed[c] > 0) && (estimate->speed[c] < speed))
			set |= HT_CLASS_BIT(c);
	return set;
}

/* The least speed at which the job stays within its limit; 0 if unknown. */
static double _needed_speed(const ht_user_t *user, const ht_profile_t *profile,
			    const ht_estimate_t *estimate, double limit,
			    double fastest)
{
	double needed, margin;

	/* A hint that nothing has borne out yet must not claim fast nodes. */
	if ((estimate->source == HT_SOURCE_HINT) && user &&
	    (user->hint_errors.count >= LEAST_HINTS)) {
		needed = estimate->work / limit;
		margin = user->hint_errors.summary.spread;
	} else if (profile) {
		needed = ht_profile_work(profile, estimate->relative_input) /
			 limit;
		margin = estimate->relative_input ? profile->by_input.spread
						  : profile->work.scatter;
	} else {
		return 0;
	}
	/* The margin for safety never rules out the fastest class. */
	return fmax(
		needed,
		fmin(needed * exp(fmin(margin, MOST_OVERRUN_MARGIN)), fastest));
}

void ht_history_estimate(const ht_history_t *history,
			 const ht_cluster_t *cluster,
			 const ht_subject_t *subject, ht_estimate_t *estimate)
{
	const ht_user_t *user =
		history ? ht_map_get(&history->users, HT_KEY(subject->uid))
			: NULL;
	const ht_profile_t *profile =
		user ? ht_user_find_kind(user, subject) : NULL;
	double fastest = 0;

	*estimate = (ht_estimate_t){ .work = DEFAULT_WORK, .spread = 1 };
	for (int c = 0; c < cluster->class_count; c++) {
		estimate->speed[c] = (float) _speed(
			profile, &cluster->classes[c], subject->gpu);
		estimate->doubt[c] = (float) _doubt(
			profile, &cluster->classes[c], subject->gpu);
		fastest = fmax(fastest, estimate->speed[c]);
	}
	estimate->relative_input = (float) _relative_input(profile, subject);
	_choose_source(user, profile, subject, estimate);
	if ((subject->limit <= 0) || (fastest <= 0))
		return;
	if (!_has_runs(profile, subject, RUNS_TO_SHUN))
		profile = NULL;
	estimate->overruns =
		_slower_than(estimate, cluster->class_count,
			     _needed_speed(user, profile, estimate,
					   subject->limit, fastest));
	if (user)
		estimate->overruns |=
			ht_timeouts_classes(user, cluster, subject);
	if (estimate->source != HT_SOURCE_LIMIT)
		estimate->work = fmin(estimate->work, subject->limit * fastest);
}
