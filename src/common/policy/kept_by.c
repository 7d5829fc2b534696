/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/kept_by.h"

#include <stdlib.h>

#include "src/common/policy/cost.h"

/* Fills the allocation from the classes' free nodes, up to that Weight. */
static bool _has_room(const ht_engine_t *engine, const job_t *job,
		      ht_class_set_t classes, uint32_t heaviest,
		      ht_allocation_t *allocation)
{
	const ht_cluster_t *cluster = engine->site.cluster;

	ht_allocation_begin(
		allocation,
		&cluster->partitions[job->facts.partitions[0]].rules,
		job->request);
	HT_EACH_CLASS(classes, c) {
		for (size_t i = 0; i < cluster->classes[c].node_count; i++) {
			uint32_t node = cluster->classes[c].nodes[i];
			const node_load_t *load = &engine->loads[node];

			if ((load->free.of[HT_CPUS] > 0) &&
			    (load->state == HT_NODE_UP) &&
			    (cluster->nodes[node].weight <= heaviest) &&
			    (ht_facts_partition_of(&job->facts, cluster,
						   node) >= 0) &&
			    ht_allocation_add(allocation, cluster, node,
					      &load->free) &&
			    ht_allocation_is_complete(allocation))
				return true;
		}
	}
	return false;
}

ht_kept_by_t kept_by_find(const ht_engine_t *engine, const job_t *job,
			  const ht_grant_t *grants, size_t count)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	ht_stock_model_t model = { .order = &engine->node_order,
				   .billing = engine->site.billing };
	const ht_preference_t *preference = &job->advice.preference;
	bool observes = (engine->site.settings->mode != HT_MODE_ON);
	ht_kept_by_t cause = HT_KEPT_BY_NOTHING;
	ht_allocation_t better = { 0 };
	ht_class_set_t got = 0;

	if (!count || !job->facts.partition_count || job->facts.het_id ||
	    !job_is_steered(engine, job) ||
	    (!observes && !model.billing &&
	     cluster->partitions[job->facts.partitions[0]].one_weight))
		return cause;
	for (size_t i = 0; i < count; i++) {
		if ((grants[i].node >= cluster->node_count) ||
		    (ht_facts_partition_of(&job->facts, cluster,
					   grants[i].node) < 0))
			return cause;
		got |= HT_CLASS_BIT(cluster->nodes[grants[i].node].class_index);
	}
	ht_stock_model_begin(&model, &job->facts, job->request, preference, 0,
			     job_bill_limit(engine, job));
	ht_stock_model_assume(&model, grants, count);
	for (int place = 0; (place < ht_worst_place(preference, got)) &&
			    (cause != HT_KEPT_BY_MODE);
	     place++) {
		ht_class_set_t classes = ht_preferred_classes(
			preference, cost_usable_classes(engine, job), place,
			place);

		if (!_has_room(engine, job, classes,
			       model.stock_footprint.weights[0], &better)) {
			if (_has_room(engine, job, classes, UINT32_MAX,
				      &better))
				cause = HT_KEPT_BY_WEIGHT;
		} else if (ht_stock_model_affords(&model, better.grants,
						  better.count)) {
			cause = observes ? HT_KEPT_BY_MODE : cause;
		} else if (model.footprint.bill > model.stock_footprint.bill) {
			cause = HT_KEPT_BY_BILLING;
		}
	}
	ht_allocation_free(&better);
	ht_stock_model_free(&model);
	return cause;
}
