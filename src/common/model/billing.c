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
	char *copy = ht_strdup(weights), *rest = copy;

	for (char *value; (value = strsep(&rest, ","));) {
		const char *key = ht_trim(strsep(&value, "=")),
			   *type = ht_after_prefix(key, "gres/");

		if (!value)
			continue;
		if (!strcasecmp(key, "cpu")) {
			billing.cpu = _weight(value, NULL);
		} else if (!strcasecmp(key, "mem")) {
			billing.memory_mb = _memory_weight(value);
		} else if (!strcasecmp(key, "node")) {
			billing.node = _weight(value, NULL);
		} else if (type && (billing.gpu_types < HT_MAX_BILLED_GPUS)) {
			snprintf(billing.gpus[billing.gpu_types].type,
				 HT_GPU_TYPE_SIZE, "%s", type);
			billing.gpus[billing.gpu_types++].weight =
				_weight(value, NULL);
		}
	}
	free(copy);
	return billing;
}

static double _combine(const ht_billing_t *billing, double rate, double term)
{
	return billing->largest_only ? fmax(rate, term) : (rate + term);
}

static double _gpu_rate(const ht_billing_t *billing, const ht_node_t *node,
			const ht_demand_t *demand)
{
	double total = 0;

	for (size_t g = 0; g < node->gpu_types; g++) {
		const ht_gpus_t *gpus = &node->gpus[g];
		double each = 0;

		for (size_t i = 0; i < billing->gpu_types; i++)
			if (ht_gpu_matches(gpus->type, billing->gpus[i].type))
				each = _combine(billing, each,
						billing->gpus[i].weight);
		if (demand->exclusive)
			total = _combine(billing, total, each * gpus->count);
		else if (demand->gpu && ht_gpu_matches(gpus->type, demand->gpu))
			total = fmax(total, each * demand->gpus);
	}
	return total;
}

double ht_billing_rate(const ht_billing_t *billing, const ht_node_t *node,
		       const ht_demand_t *demand)
{
	double rate =
		billing->cpu * (demand->exclusive ? node->cpus : demand->cpus);

	rate = _combine(billing, rate,
			billing->memory_mb * (double) HT_MIN(demand->memory_mb,
							     node->memory_mb));
	rate = _combine(billing, rate, billing->node);
	return _combine(billing, rate, _gpu_rate(billing, node, demand));
}

bool ht_billing_varies(const ht_billing_t *billing, const ht_demand_t *demand)
{
	return demand->exclusive || (demand->gpu && billing->gpu_types) ||
	       ((demand->memory_mb == HT_ALL_MEMORY) &&
		(billing->memory_mb > 0));
}
