/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/learn/class_runs.h"

#include "src/common/base/alloc.h"

#define PRIOR_VARIANCE (HT_SPEED_DOUBT * HT_SPEED_DOUBT)

static int _find(const ht_class_runs_t *runs, ht_log_t factor)
{
	int at = 0;

	while ((at < runs->count) && (runs->classes[at].factor != factor))
		at++;
	return at;
}

void ht_class_runs_add(ht_class_runs_t *runs, ht_log_t factor, double log_work)
{
	ht_runs_on_class_t *classes = runs->classes, own = { .factor = factor };
	int at = _find(runs, factor);
	double share, off;

	if (at < runs->count)
		own = classes[at];
	else if (at == HT_MAX_SPEEDUPS)
		at = 0;
	if (at < runs->count)
		runs->count = ht_remove_at(classes, runs->count,
					   sizeof(*classes), at);
	own.count += (own.count < HT_WINDOW);
	share = 1.0 / own.count;
	off = log_work - ht_log_unpack(own.mean);
	own.mean = ht_log_pack(ht_log_unpack(own.mean) + (share * off));
	own.deviation = ht_log_pack(
		sqrt((1 - share) * (pow(ht_log_unpack(own.deviation), 2) +
				    (share * off * off))));
	classes[runs->count++] = own;
}

/*
 * Of one run about its class's mean. It starts at 1/2, with two runs' weight.
 */
static double _variance(const ht_class_runs_t *runs)
{
	double squares = 1, freedom = 2;

	for (int i = 0; i < runs->count; i++) {
		const ht_runs_on_class_t *own = &runs->classes[i];

		squares += own->count * pow(ht_log_unpack(own->deviation), 2);
		freedom += own->count - 1;
	}
	return squares / freedom;
}

void ht_class_runs_losses(const ht_class_runs_t *runs, double *losses)
{
	double variance = _variance(runs), weights[HT_MAX_SPEEDUPS], total = 0,
	       sum = 0;

	for (int i = 0; i < runs->count; i++) {
		weights[i] = 1 / (PRIOR_VARIANCE +
				  (variance / runs->classes[i].count));
		total += weights[i];
		sum += weights[i] * ht_log_unpack(runs->classes[i].mean);
	}
	for (int i = 0; i < runs->count; i++)
		losses[i] =
			PRIOR_VARIANCE * weights[i] *
			(ht_log_unpack(runs->classes[i].mean) - (sum / total));
}

double ht_class_runs_doubt(const ht_class_runs_t *runs, ht_log_t factor)
{
	int at = _find(runs, factor);

	return (at == runs->count)
		       ? HT_SPEED_DOUBT
		       : (1 /
			  sqrt((1 / PRIOR_VARIANCE) +
			       (runs->classes[at].count / _variance(runs))));
}
