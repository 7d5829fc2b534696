/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/cost.h"
#include "src/common/policy/user_usage.h"

static usage_t *_usage_of(user_usage_t *usage, uint32_t uid)
{
	usage_t *used = ht_map_get(&usage->users, HT_KEY(uid));

	if (!used) {
		used = ht_alloc(1, sizeof(*used));
		ht_map_put(&usage->users, HT_KEY(uid), used);
	}
	return used;
}

static void _count_running(user_usage_t *usage, const ht_engine_t *engine)
{
	const ht_cluster_t *cluster = engine->site.cluster;

	for (size_t n = 0; n < cluster->node_count; n++) {
		const ht_node_t *node = &cluster->nodes[n];
		const node_load_t *load = &engine->loads[n];

		for (uint32_t i = 0; i < load->held_count; i++) {
			const held_grant_t *held = &load->held_grants[i];
			usage_t *used = _usage_of(usage, held->job->facts.uid);
			double part = ht_node_share(node, &held->grant->holds);

			used->held[node->class_index] += part;
			usage->everyone.held[node->class_index] += part;
		}
	}
}

static void _count_ready(user_usage_t *usage, const ht_engine_t *engine)
{
	for (size_t i = 0; i < engine->window_count; i++) {
		const ht_facts_t *facts = &engine->window[i]->facts;
		double cpus = facts->tasks *
			      ht_request_cpus(engine->window[i]->request);

		if (facts->stalled)
			continue;
		_usage_of(usage, facts->uid)->wanted += cpus;
		usage->everyone.wanted += cpus;
	}
}

class_usage_t user_usage_of(user_usage_t *usage, const ht_engine_t *engine,
			    const job_t *job, int class)
{
	const ht_class_t *classes = engine->site.cluster->classes;
	ht_class_set_t usable = cost_usable_classes(engine, job);
	double held = 0, nodes = 0, cpus = 0, wanted;
	const usage_t *own;

	if (!usage->taken) {
		_count_running(usage, engine);
		_count_ready(usage, engine);
		usage->taken = true;
	}
	own = _usage_of(usage, job->facts.uid);
	wanted = usage->everyone.wanted - own->wanted;
	HT_EACH_CLASS(usable, c) {
		held += usage->everyone.held[c] - own->held[c];
		nodes += (double) classes[c].node_count;
		cpus += (double) classes[c].cpus;
	}
	return (class_usage_t){
		own->held[class] / (double) classes[class].node_count,
		(held / fmax(nodes, 1)) + fmin(1, wanted / fmax(cpus, 1))
	};
}

void user_usage_free(user_usage_t *usage)
{
	ht_map_clear(&usage->users, free);
}
