/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of each class a user's running jobs hold, and how much others' do.
 */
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

static double *_holdings(census_t *census, uint32_t uid, int classes)
{
	double *held = ht_map_get(&census->users, HT_KEY(uid));

	if (!held) {
		held = ht_alloc(classes, sizeof(*held));
		ht_map_put(&census->users, HT_KEY(uid), held);
	}
	return held;
}

static void _take(census_t *census, const ht_engine_t *engine)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	double *held = NULL;
	uint32_t uid = 0;

	for (size_t n = 0; n < cluster->node_count; n++) {
		const ht_node_t *node = &cluster->nodes[n];
		const load_t *load = &engine->loads[n];

		for (uint32_t i = 0; i < load->tenant_count; i++) {
			const tenant_t *tenant = &load->tenants[i];
			double part = _part_of_node(node, tenant->share);

			if (!held || (uid != tenant->job->facts.uid)) {
				uid = tenant->job->facts.uid;
				held = _holdings(census, uid,
						 cluster->class_count);
			}
			held[node->class_index] += part;
			census->everyone[node->class_index] += part;
		}
	}
	census->taken = true;
}

holding_t census_holding(census_t *census, const ht_engine_t *engine,
			 const job_t *job, int class)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	ht_class_set_t usable = cost_usable_classes(engine, job);
	double others = 0, nodes = 0;
	const double *own;

	if (!census->taken)
		_take(census, engine);
	own = _holdings(census, job->facts.uid, cluster->class_count);
	HT_EACH_CLASS(usable, c) {
		others += census->everyone[c] - own[c];
		nodes += (double) cluster->classes[c].node_count;
	}
	return (holding_t){ own[class] /
				    (double) cluster->classes[class].node_count,
			    others / fmax(nodes, 1) };
}

void census_free(census_t *census)
{
	ht_map_clear(&census->users, free);
}
