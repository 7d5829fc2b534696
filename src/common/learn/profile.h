/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known about one kind of one user's jobs: its work and speed-ups. */
#pragma once

#include "src/common/learn/class_runs.h"
#include "src/common/learn/history.h"

#define HT_NO_HINT INT16_MIN
/* Starting and ending a job adds up to this many seconds to its run time. */
#define HT_LAUNCH_SECONDS 0.1

/* A class as one job sees it. It outlasts a reconfigure, unlike an index. */
typedef struct {
	uint16_t name; /* ht_name_digest() */
	ht_log_t factor;
} ht_class_key_t;

static inline bool ht_class_key_equal(ht_class_key_t a, ht_class_key_t b)
{
	return (a.name == b.name) && (a.factor == b.factor);
}

typedef struct {
	ht_class_key_t class_key;
	uint16_t node; /* ht_name_digest() */
	ht_log_t seconds;
	ht_log_t hint; /* else its input's size, else HT_NO_HINT */
} ht_sample_t;

typedef struct {
	ht_class_key_t class_key;
	ht_log_t loss; /* the class's factor over the kind's speed there */
} ht_speedup_t;

/* work = usual_work x (input / usual_input)^power */
typedef struct {
	int count; /* of the samples that have a size */
	float usual_input;
	float usual_work;
	float power;
	float spread; /* as in ht_summary_t */
} ht_input_fit_t;

typedef struct {
	ht_sample_t samples[HT_WINDOW]; /* oldest first */
	int sample_count;
	/* These outlive their samples: a kind may then avoid the class. */
	ht_speedup_t speedups[HT_MAX_SPEEDUPS];
	int speedup_count;
	ht_class_runs_t runs;
	ht_summary_t work;
	ht_input_fit_t by_input;
	/* The kind that follows it on the longest path; "" if none. */
	ht_kind_key_t successor;
	/* Its runs since that kind was last seen to follow. */
	uint32_t unfollowed;
} ht_profile_t;

uint16_t ht_name_digest(const char *name);
ht_class_key_t ht_class_key(const char *class_name, double factor);

/* The logarithm of work by the class's factor, or of that over the hint. */
static inline double ht_sample_work(const ht_sample_t *sample, bool over_hint)
{
	return ht_log_unpack(sample->seconds) +
	       ht_log_unpack(sample->class_key.factor) -
	       (over_hint ? ht_log_unpack(sample->hint) : 0);
}

/* "comparable" is false if the sample's size may have decided its class. */
void ht_profile_add(ht_profile_t *profile, const ht_sample_t *sample,
		    bool comparable);
/* Derives "work" and "by_input" from the samples and the speed-ups. */
void ht_profile_summarise(ht_profile_t *profile);
/* The mean work for an input of so many times the usual size, or 0 for any. */
double ht_profile_work(const ht_profile_t *profile, double relative_input);

/* Revises the speed-ups where the samples allow a comparison. */
void ht_speedups_fit(ht_profile_t *profile);
/* The logarithm of the class's factor over the kind's speed there. */
double ht_speedups_loss(const ht_profile_t *profile, ht_class_key_t class_key);
