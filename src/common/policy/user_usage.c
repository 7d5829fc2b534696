/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of the cluster each user's jobs hold, and are ready to take. */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/pass.h"

static double _part_of_node(const ht_node_t *node, const ht_share_t *share)
{
	double part = (double) share->cpus / HT_MAX(node->cpus, 1);

	if (share->gpus)
		part = fmax(part,
			    (double) share->gpus /
				    HT_MAX(ht_node_gpu_count(node, NULL), 1));
	return fmin(part, 1);
}

static stake_t *_stake(census_t *census, uint32_t uid)
{
	stake_t *stake = ht_map_get(&census->users, HT_KEY(uid));

	if (!stake) {
		stake = ht_alloc(1, sizeof(*stake));
		ht_map_put(&census->users, HT_KEY(uid), stake);
	}
	return stake;
}

static void _count_running(census_t *census, const ht_engine_t *engine)
{
	const ht_cluster_t *cluster = engine->site.cluster;

	for (size_t n = 0; n < cluster->node_count; n++) {
		const ht_node_t *node = &cluster->nodes[n];
		const load_t *load = &engine->loads[n];

		for (uint32_t i = 0; i < load->tenant_count; i++) {
			const tenant_t *tenant = &load->tenants[i];
			stake_t *stake = _stake(census, tenant->job->facts.uid);
			double part = _part_of_node(node, tenant->share);

			stake->held[node->class_index] += part;
			census->everyone.held[node->class_index] += part;
		}
	}
}

static void _count_ready(census_t *census, const ht_engine_t *engine)
{
	for (size_t i = 0; i < engine->window_count; i++) {
		const ht_facts_t *facts = &engine->window[i]->facts;
		double cpus = (double) facts->tasks * facts->demand.nodes *
			      facts->demand.cpus;

		if (facts->stalled)
			continue;
		_stake(census, facts->uid)->wanted += cpus;
		census->everyone.wanted += cpus;
	}
}

holding_t census_holding(census_t *census, const ht_engine_t *engine,
			 const job_t *job, int class)
{
	const ht_class_t *classes = engine->site.cluster->classes;
	ht_class_set_t usable = cost_usable_classes(engine, job);
	double held = 0, nodes = 0, cpus = 0, wanted;
	const stake_t *own;

	if (!census->taken) {
		_count_running(census, engine);
		_count_ready(census, engine);
		census->taken = true;
	}
	own = _stake(census, job->facts.uid);
	wanted = census->everyone.wanted - own->wanted;
	HT_EACH_CLASS(usable, c) {
		held += census->everyone.held[c] - own->held[c];
		nodes += (double) classes[c].node_count;
		cpus += (double) classes[c].cpus;
	}
	return (holding_t){
		own->held[class] / (double) classes[class].node_count,
		(held / fmax(nodes, 1)) + fmin(1, wanted / fmax(cpus, 1))
	};
}

void census_free(census_t *census)
{
	ht_map_clear(&census->users, free);
}
