/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A noisy kind's runs on each class, as running statistics. They outlast the
 * kind's latest samples, which may all be from the class that suits it. Classes
 * of one factor count as one, so that chance never tells them apart.
 */
#pragma once

#include "src/common/learn/series.h"

/* The classes on which a kind's speed is known; more replace the oldest. */
#define HT_MAX_SPEEDUPS 8
/* Run times scatter if their logarithms deviate by more than this. */
#define HT_NOISY 0.15
/* The deviation of a kind's log speed from a class's factor, before any run. */
#define HT_SPEED_DOUBT 0.4

/* Of the logarithm of run time x factor. */
typedef struct {
	ht_log_t factor;
	uint16_t count; /* at most HT_WINDOW; older runs then fade */
	ht_log_t mean;
	ht_log_t deviation;
} ht_runs_on_class_t;

typedef struct {
	ht_runs_on_class_t classes[HT_MAX_SPEEDUPS]; /* least recent first */
	int count;
} ht_class_runs_t;

void ht_class_runs_add(ht_class_runs_t *runs, ht_log_t factor, double log_work);
/*
 * For each of its classes, the logarithm of the factor over the kind's speed.
 * Few or scattered runs move that only a little from 0.
 */
void ht_class_runs_losses(const ht_class_runs_t *runs, double *losses);
/* The deviation that is left in that logarithm, for any class. */
double ht_class_runs_doubt(const ht_class_runs_t *runs, ht_log_t factor);
