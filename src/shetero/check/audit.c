/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/check/audit.h"
#include "src/shetero/check/placement.h"

#include <stdlib.h>

static void _audit_names(const site_t *site, findings_t *findings)
{
	const ht_cluster_t *cluster = &site->cluster;
	char *names = ht_strdup(site->settings.partitions), *rest = names;

	for (size_t i = 0; i < site->settings.gres_count; i++) {
		const char *type = site->settings.gres[i].type;
		size_t node = 0;

		while ((node < cluster->node_count) &&
		       !ht_node_gpu_count(&cluster->nodes[node], type))
			node++;
		if (node == cluster->node_count)
			finding_add(findings, FINDING_ERROR, "setting",
				    "hetero_gres names %s, which no node has",
				    type);
	}
	for (const char *name; (name = strsep(&rest, ":"));)
		if (*name && (ht_cluster_find_partition(cluster, name) < 0))
			finding_add(findings, FINDING_ERROR, "setting",
				    "hetero_partitions names %s, but there is "
				    "no such partition with nodes",
				    name);
	free(names);
}

/* One partition's nodes of one class. */
typedef struct {
	const ht_class_t *class;
	const ht_node_t *lightest;
	const ht_node_t *heaviest;
} span_t;

static span_t _span(const ht_cluster_t *cluster,
		    const ht_partition_t *partition, int class)
{
	span_t span = { .class = &cluster->classes[class] };

	for (size_t i = 0; i < span.class->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[span.class->nodes[i]];

		if (!partition->has_node[span.class->nodes[i]])
			continue;
		if (!span.lightest || (node->weight < span.lightest->weight))
			span.lightest = node;
		if (!span.heaviest || (node->weight > span.heaviest->weight))
			span.heaviest = node;
	}
	return span;
}

/* Gives FINDING_LEVELS unless "heavy" is both heavier and faster. */
static finding_level_t _contradiction(const span_t *heavy, const span_t *light)
{
	const ht_class_t *a = heavy->class, *b = light->class;

	if (heavy->heaviest->weight <= light->lightest->weight)
		return FINDING_LEVELS;
	if (a->gpu_types && b->gpu_types &&
	    (a->gpus[0].factor > b->gpus[0].factor))
		return FINDING_WARNING;
	if (a->traits.perf <= b->traits.perf)
		return FINDING_LEVELS;
	return a->gpu_types ? FINDING_REMARK : FINDING_WARNING;
}

/* Each class is named once at each level, however many partitions it is in. */
static void _audit_weights(const ht_cluster_t *cluster,
			   const ht_partition_t *partition,
			   ht_class_set_t named[FINDING_LEVELS],
			   findings_t *findings)
{
	span_t spans[HT_MAX_CLASSES];

	for (int c = 0; c < cluster->class_count; c++)
		spans[c] = _span(cluster, partition, c);
	for (int a = 0; a < cluster->class_count; a++) {
		for (int b = 0; b < cluster->class_count; b++) {
			const span_t *heavy = &spans[a], *light = &spans[b];
			finding_level_t level;

			if (!heavy->heaviest || !light->lightest)
				continue;
			level = _contradiction(heavy, light);
			if ((level == FINDING_LEVELS) ||
			    (named[level] & HT_CLASS_BIT(a)))
				continue;
			named[level] |= HT_CLASS_BIT(a);
			finding_add(
				findings, level, "weight",
				"in partition %s, %s (%s, Weight=%u) is faster "
				"but heavier than %s (%s, Weight=%u): %s",
				partition->name, heavy->heaviest->name,
				heavy->class->name, heavy->heaviest->weight,
				light->lightest->name, light->class->name,
				light->lightest->weight,
				(level == FINDING_REMARK)
					? "that leaves it to jobs that need "
					  "its GPUs"
					: "Weight outranks speed, so jobs take "
					  "the slower node first");
		}
	}
}

static void _audit_placement(const site_t *site, findings_t *findings)
{
	bool any = false;

	for (size_t i = 0; i < site->cluster.partition_count; i++) {
		partition_verdict_t verdict = partition_verdict(site, i);
		char *text = partition_verdict_text(site, i);

		any |= !verdict.decided_by;
		if (*verdict.reason.text)
			finding_add(findings, FINDING_REMARK, "placement", "%s",
				    text);
		free(text);
	}
	if (!any && (site->settings.place != HT_PLACE_STOCK))
		finding_add(findings, FINDING_WARNING, "placement",
			    "the nodes differ in speed, but hetero can change "
			    "placement in no partition; shetero advise "
			    "proposes a slurm.conf");
}

void audit_settings(const site_t *site, findings_t *findings)
{
	const ht_cluster_t *cluster = &site->cluster;
	ht_class_set_t named[FINDING_LEVELS] = { 0 };

	if (!cluster->node_count)
		return;
	_audit_names(site, findings);
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (ht_settings_cover_partition(&site->settings,
						cluster->partitions[i].name))
			_audit_weights(cluster, &cluster->partitions[i], named,
				       findings);
	if (ht_cluster_heterogeneity(cluster) <= 1)
		finding_add(findings, FINDING_REMARK, "uniform",
			    "all nodes have the same factors, so placement is "
			    "Slurm's own; shetero advise and shetero calibrate "
			    "find them");
	else
		_audit_placement(site, findings);
}
