/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/billing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

#define MEBIBYTE (1024.0 * 1024.0)
#define MAX_WEIGHT 1e15

/* Bounded, since an infinite weight times no units would be no number. */
static double _weight(const char *text, char **end)
{
	return fmax(-MAX_WEIGHT, fmin(strtod(text, end), MAX_WEIGHT));
}

/* "0.25G" is a weight for each gibibyte; a bare number, for each mebibyte. */
static double _memory_weight(const char *text)
{
	char *unit, one_unit[8];
	double weight = _weight(text, &unit), bytes;

	snprintf(one_unit, sizeof(one_unit), "1%.1s", *unit ? unit : "M");
	return ht_parse_bytes(one_unit, &bytes) ? (weight * MEBIBYTE / bytes)
						: weight;
}

ht_billing_t ht_billing_parse(const char *weights, bool largest_only)
{
	ht_billing_t billing = { .cpu = !weights,
				 .largest_only = largest_only };
	ht_tres_t tres;

	while (ht_tres_next(&weights, &tres)) {
		double weight = _weight(tres.count, NULL);

		if (!strcasecmp(tres.name, "cpu")) {
			billing.cpu = weight;
		} else if (!strcasecmp(tres.name, "mem")) {
			billing.memory_mb = _memory_weight(tres.count);
		} else if (!strcasecmp(tres.name, "node")) {
			billing.node = weight;
		} else if (ht_after_prefix(tres.text, "gres/") &&
			   (billing.gpu_types < HT_MAX_BILLED_GPUS)) {
			memcpy(billing.gpus[billing.gpu_types].type,
			       tres.typed_name, HT_GPU_TYPE_SIZE);
			billing.gpus[billing.gpu_types++].weight = weight;
		}
	}
	return billing;
}

static double _combine(const ht_billing_t *billing, double rate, double term)
{
	return billing->largest_only ? fmax(rate, term) : (rate + term);
}

double ht_billing_rate(const ht_billing_t *billing, const ht_node_t *node,
		       const ht_resources_t *holds)
{
	double rate = _combine(billing, billing->cpu * holds->of[HT_CPUS],
			       billing->memory_mb * holds->of[HT_MEMORY]);

	for (size_t i = 0; i < billing->gpu_types; i++) {
		double gpus = 0;

		for (size_t g = 0; g < node->gpu_types; g++)
			if (ht_gpu_matches(node->gpus[g].type,
					   billing->gpus[i].type))
				gpus += (double) holds->of[HT_FIRST_GPU + g] /
					ht_gpu_units(&node->gpus[g]);
		rate = _combine(billing, rate, gpus * billing->gpus[i].weight);
	}
	return _combine(billing, rate, billing->node);
}
