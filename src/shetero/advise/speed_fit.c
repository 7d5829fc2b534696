/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/speed_fit.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"

/* A prior so wide that it only keeps the equations solvable. */
#define PRIOR_PRECISION 0.01
/*
 * A kind's variance starts at that of all kinds, with the weight of so many
 * runs.
 */
#define POOLED_RUNS 8
/* And that at 1/4, with the weight of two. */
#define FIRST_SQUARES 0.5
#define FIRST_RUNS 2
#define MOST_OWN_VARIANCE 4.0
#define BISECTIONS 12

static int _by_kind(const void *left, const void *right)
{
	const observed_run_t *a = left, *b = right;

	return (a->kind != b->kind) ? HT_COMPARE(a->kind, b->kind)
				    : HT_COMPARE(a->generation, b->generation);
}

/* Leaves each cell's sum of squares in "variance". */
static void _make_cells(speed_fit_t *fit, const observed_run_t *runs,
			size_t count)
{
	size_t cells = 0, at = 0;

	fit->cells = ht_alloc(count, sizeof(*fit->cells));
	for (size_t kind = 0; kind < fit->kinds;
	     fit->first_cells[++kind] = cells) {
		for (; (at < count) && (runs[at].kind == kind); at++) {
			fit_cell_t *cell;
			double off;

			if (!at || _by_kind(&runs[at - 1], &runs[at]))
				fit->cells[cells++].generation =
					runs[at].generation;
			cell = &fit->cells[cells - 1];
			off = runs[at].log_seconds - cell->mean;
			cell->mean += off / ++cell->runs;
			cell->variance +=
				off * (runs[at].log_seconds - cell->mean);
		}
	}
}

static double _pooled_variance(const speed_fit_t *fit, size_t first, size_t end,
			       double squares, double freedom)
{
	for (size_t i = first; i < end; i++) {
		squares += fit->cells[i].variance;
		freedom += fit->cells[i].runs - 1;
	}
	return squares / freedom;
}

static void _set_variances(speed_fit_t *fit)
{
	double all = _pooled_variance(fit, 0, fit->first_cells[fit->kinds],
				      FIRST_SQUARES, FIRST_RUNS);

	for (size_t kind = 0; kind < fit->kinds; kind++) {
		size_t first = fit->first_cells[kind],
		       end = fit->first_cells[kind + 1];
		double own = _pooled_variance(fit, first, end,
					      POOLED_RUNS * all, POOLED_RUNS);

		for (size_t i = first; i < end; i++)
			fit->cells[i].variance = own / fit->cells[i].runs;
	}
}

static double _weight(const speed_fit_t *fit, const fit_cell_t *cell)
{
	return 1 / (fit->own_variance + cell->variance);
}

/* Gives the kind's log work by these speeds, or by speeds of 1 for NULL. */
static double _work(const speed_fit_t *fit, size_t kind,
		    const double *log_speeds, double *weight)
{
	double sum = 0;

	*weight = 0;
	for (size_t i = fit->first_cells[kind]; i < fit->first_cells[kind + 1];
	     i++) {
		const fit_cell_t *cell = &fit->cells[i];

		*weight += _weight(fit, cell);
		sum += _weight(fit, cell) *
		       (cell->mean +
			(log_speeds ? log_speeds[cell->generation] : 0));
	}
	return (*weight > 0) ? (sum / *weight) : 0;
}

/* In place, by Gauss and Jordan. The matrix is positive definite. */
static void _invert(double *matrix, size_t size)
{
	for (size_t k = 0; k < size; k++) {
		double *pivot = matrix + (k * size), scale = 1 / pivot[k];

		pivot[k] = 1;
		for (size_t j = 0; j < size; j++)
			pivot[j] *= scale;
		for (size_t i = 0; i < size; i++) {
			double *row = matrix + (i * size), share = row[k];

			if (i == k)
				continue;
			row[k] = 0;
			for (size_t j = 0; j < size; j++)
				row[j] -= share * pivot[j];
		}
	}
}

/* Weighted least squares, with each kind's work eliminated. */
static void _solve(speed_fit_t *fit)
{
	size_t size = fit->generations;
	double *matrix = memset(fit->covariances, 0,
				size * size * sizeof(*matrix)),
	       *right = ht_alloc(size, sizeof(*right));

	for (size_t kind = 0; kind < fit->kinds; kind++) {
		size_t first = fit->first_cells[kind],
		       end = fit->first_cells[kind + 1];
		double total, mean = _work(fit, kind, NULL, &total);

		for (size_t i = first; i < end; i++) {
			const fit_cell_t *cell = &fit->cells[i];
			double weight = _weight(fit, cell),
			       *row = matrix + (cell->generation * size);

			right[cell->generation] += weight * (mean - cell->mean);
			row[cell->generation] += weight;
			for (size_t j = first; j < end; j++)
				row[fit->cells[j].generation] -=
					weight * _weight(fit, &fit->cells[j]) /
					total;
		}
	}
	for (size_t g = 0; g < size; g++)
		matrix[(g * size) + g] += PRIOR_PRECISION;
	_invert(matrix, size);
	for (size_t g = 0; g < size; g++) {
		fit->log_speeds[g] = 0;
		for (size_t j = 0; j < size; j++)
			fit->log_speeds[g] += matrix[(g * size) + j] * right[j];
	}
	free(right);
}

/*
 * Whether the cells scatter about the fit by more than their variances explain.
 */
static bool _is_overdispersed(const speed_fit_t *fit)
{
	double squares = 0, freedom = 0;

	for (size_t kind = 0; kind < fit->kinds; kind++) {
		size_t first = fit->first_cells[kind],
		       end = fit->first_cells[kind + 1];
		double total, work = _work(fit, kind, fit->log_speeds, &total);

		for (size_t i = first; i < end; i++) {
			const fit_cell_t *cell = &fit->cells[i];

			squares +=
				_weight(fit, cell) *
				pow(cell->mean +
					    fit->log_speeds[cell->generation] -
					    work,
				    2);
			freedom += (i > first);
		}
	}
	/*
	 * Less one for each speed that the runs, and not the prior, have
	 * decided.
	 */
	for (size_t g = 0; g < fit->generations; g++)
		freedom -= 1 - (PRIOR_PRECISION *
				fit->covariances[(g * fit->generations) + g]);
	return (freedom > 0.5) && (squares > freedom);
}

speed_fit_t speed_fit(observed_run_t *runs, size_t count, size_t kinds,
		      size_t generations)
{
	speed_fit_t fit = { .generations = generations,
			    .kinds = kinds,
			    .log_speeds = ht_alloc(generations, sizeof(double)),
			    .covariances = ht_alloc(generations * generations,
						    sizeof(double)),
			    .first_cells =
				    ht_alloc(kinds + 1, sizeof(size_t)) };
	double low = 0, high = sqrt(MOST_OWN_VARIANCE);

	if (count)
		qsort(runs, count, sizeof(*runs), _by_kind);
	_make_cells(&fit, runs, count);
	_set_variances(&fit);
	_solve(&fit);
	if (!_is_overdispersed(&fit))
		return fit;
	for (int i = 0; i < BISECTIONS; i++) {
		double spread = (low + high) / 2;

		fit.own_variance = spread * spread;
		_solve(&fit);
		*(_is_overdispersed(&fit) ? &low : &high) = spread;
	}
	return fit;
}

void speed_fit_free(speed_fit_t *fit)
{
	free(fit->log_speeds);
	free(fit->covariances);
	free(fit->cells);
	free(fit->first_cells);
}

double speed_fit_error(const speed_fit_t *fit, size_t a, size_t b)
{
	const double *row_a = fit->covariances + (a * fit->generations),
		     *row_b = fit->covariances + (b * fit->generations);

	return sqrt(fmax(0, row_a[a] + row_b[b] - (2 * row_a[b])));
}

own_speed_t speed_fit_own(const speed_fit_t *fit, size_t kind,
			  size_t generation)
{
	own_speed_t own = { .error = sqrt(fit->own_variance) };
	double total, work = _work(fit, kind, fit->log_speeds, &total);

	for (size_t i = fit->first_cells[kind]; i < fit->first_cells[kind + 1];
	     i++) {
		const fit_cell_t *cell = &fit->cells[i];

		if (cell->generation != generation)
			continue;
		own.runs = cell->runs;
		own.trust = fit->own_variance * _weight(fit, cell);
		own.deviation = own.trust * (work - cell->mean -
					     fit->log_speeds[generation]);
		own.error *= sqrt(1 - own.trust);
	}
	return own;
}
