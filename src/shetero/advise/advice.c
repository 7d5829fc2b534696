/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/advice.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"

/* A smaller gain is not worth a plugin in slurmctld. */
#define WORTH_IT 0.97
/*
 * Mean waits match within this ratio, or within this share of the turnaround.
 */
#define MATCHING_RATIO 2.0
#define MATCHING_SHARE 0.1

const char *const advice_not_modelled[] = {
	"dependencies, which sacct does not record, and so what workflows "
	"would gain",
	"QOS and association limits, reservations, licences and preemption",
	"the site's own shares, and priority factors other than fair-share",
	"nodes that were down, and jobs that were running when the history "
	"begins",
	"users who submit more, or sooner, when their jobs end sooner",
	NULL
};

const char *advice_setup_name(setup_t setup)
{
	static const char *const names[SETUPS] = { "hetero, proposed file",
						   "stock, present file",
						   "stock, proposed file",
						   "stock, fastest lightest",
						   "stock, one speed a job" };

	return names[setup];
}

static bool _is_gain(const ratio_range_t *ratio)
{
	return (ratio->mean < WORTH_IT) &&
	       (log(ratio->mean) + (2 * ratio->error) < 0);
}

bool advice_is_to_install(const site_advice_t *advice)
{
	return _is_gain(&advice->gain.over_best);
}

char *advice_nodes_to_calibrate(const site_advice_t *advice, bool of_gpus)
{
	const generations_t *generations = &advice->hardware[of_gpus];
	const ht_node_t *nodes = advice->trace->site->cluster.nodes;
	char *list = NULL;
	const char *reference;

	for (size_t g = 0; g < generations->count; g++) {
		const char *name = nodes[generations->items[g].example].name;

		if (generation_needs_calibrating(generations, g) &&
		    !(list && ht_list_has(list, ',', name)))
			ht_append_item(&list, ",", "%s", name);
	}
	if (!list)
		return NULL;
	reference =
		nodes[generations->items[generations->reference].example].name;
	if (!ht_list_has(list, ',', reference))
		ht_append_item(&list, ",", "%s", reference);
	return list;
}

bool advice_replay_matches(const site_advice_t *advice)
{
	const setup_figures_t *present = &advice->gain.setups[SETUP_PRESENT];
	double real = advice->gain.real_waits.mean,
	       replayed = present->waits.mean;

	return (fabs(real - replayed) <=
		MATCHING_SHARE * present->turnaround) ||
	       (fabs(log(real / replayed)) <= log(MATCHING_RATIO));
}

static bool _lacks_factors(const site_advice_t *advice)
{
	for (int of_gpus = 0; of_gpus < 2; of_gpus++)
		for (size_t g = 0; advice->hardware[of_gpus].jobs &&
				   (g < advice->hardware[of_gpus].count);
		     g++)
			if (advice->hardware[of_gpus].items[g].source ==
			    FACTOR_UNKNOWN)
				return true;
	return false;
}

bool advice_misses_gpus(const site_advice_t *advice)
{
	return advice->hardware[1].count && !advice->hardware[1].jobs;
}

char *advice_verdict(const site_advice_t *advice)
{
	const gain_t *gain = &advice->gain;
	const ratio_range_t *ratio = &gain->turnaround;

	if (advice_is_to_install(advice))
		return ht_format(
			"Install hetero: with the proposed slurm.conf, a job's "
			"mean turnaround should be %.0f%% of today's (%.0f%% "
			"to %.0f%%), "
			"and %.0f%% of the best that stock Slurm could do.",
			100 * ratio->mean, 100 * ratio->low, 100 * ratio->high,
			100 * gain->over_best.mean);
	if (_lacks_factors(advice))
		return ht_strdup("Nothing to gain can be shown, so do not "
				 "install hetero yet: the history cannot tell "
				 "how fast some nodes are. "
				 "Calibrate those named below, and ask again.");
	if (ht_cluster_heterogeneity(&advice->proposal.present.cluster) <= 1)
		return ht_strdup(
			"Nothing to gain: the nodes have one speed, as far as "
			"the history can tell. Do not install hetero.");
	if (_is_gain(&gain->best_stock_ratio))
		return ht_format("Nothing to gain from the plugin, so do not "
				 "install hetero: a changed slurm.conf alone "
				 "(%s) brings the mean turnaround "
				 "to %.0f%% of today's, and hetero to %.0f%%.",
				 advice_setup_name(gain->best_stock),
				 100 * gain->best_stock_ratio.mean,
				 100 * ratio->mean);
	return ht_format(
		"Nothing to gain on these jobs: their mean turnaround would be "
		"%.0f%% of today's (%.0f%% to %.0f%%). Do not install hetero.",
		100 * ratio->mean, 100 * ratio->low, 100 * ratio->high);
}
