/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SVG plots, for a page that html_begin() has started. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Shares from 0 to 1, in rows that have one bar for each series. */
typedef struct {
	const char *title; /* for screen readers */
	const char *const *rows;
	size_t row_count;
	const char *const *series;
	size_t series_count;
	/* shares[row * series_count + series]; NAN if it is unknown. */
	const double *shares;
} plot_bars_t;

void plot_bars(FILE *out, const plot_bars_t *bars);

/* A value against 1, with the range in which it may lie. */
typedef struct {
	const char *label;
	double value, low, high;
} plot_ratio_t;

void plot_ratios(FILE *out, const char *title, const plot_ratio_t *ratios,
		 size_t count);

/* Something that waited from "queued", and then ran. Times since the epoch. */
typedef struct {
	char *label;
	char *detail; /* shown when the pointer rests on it */
	double queued;
	double start; /* NAN if it never ran */
	double end;
	bool failed;
} plot_span_t;

/* There must be at least one span. */
void plot_spans(FILE *out, const char *title, const plot_span_t *spans,
		size_t count);
