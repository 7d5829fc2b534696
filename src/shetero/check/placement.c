/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/check/placement.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/common/model/grant.h"
#include "src/common/policy/placement.h"

/* Pairs of nodes are compared, so only so many that differ are looked at. */
#define MAX_EXAMPLES 256

const char *decided_by_name(decided_by_t decided_by)
{
	static const char *const words[] = { "hetero",	  "plugin",  "settings",
					     "one_speed", "packing", "weight",
					     "billing" };

	return words[decided_by];
}

static double _gpu_factor(const ht_cluster_t *cluster, const ht_node_t *node)
{
	const ht_class_t *class = &cluster->classes[node->class_index];

	return class->gpu_types ? ht_class_factor(class, class->gpus->type) : 0;
}

static bool _has_faster_gpus(const ht_cluster_t *cluster, const ht_node_t *a,
			     const ht_node_t *b)
{
	return b->gpu_types &&
	       (_gpu_factor(cluster, a) > _gpu_factor(cluster, b));
}

bool node_is_faster(const ht_cluster_t *cluster, const ht_node_t *a,
		    const ht_node_t *b)
{
	return (a->traits.perf > b->traits.perf) ||
	       _has_faster_gpus(cluster, a, b);
}

/* One of each sort of the partition's nodes. Gives their number. */
static size_t _find_examples(const ht_cluster_t *cluster,
			     const ht_partition_t *partition,
			     const ht_node_t **examples)
{
	size_t count = 0;

	for (size_t i = 0; (i < cluster->node_count) && (count < MAX_EXAMPLES);
	     i++) {
		const ht_node_t *node = &cluster->nodes[i];
		size_t at = 0;

		if (!partition->has_node[i])
			continue;
		while ((at < count) &&
		       ((examples[at]->class_index != node->class_index) ||
			(examples[at]->weight != node->weight) ||
			(examples[at]->cpus != node->cpus)))
			at++;
		if (at == count)
			examples[count++] = node;
	}
	return count;
}

/*
 * Of the smallest job that is faster on one of the nodes, or of one that takes
 * all.
 */
static bool _is_dearer(const site_t *site, const ht_billing_t *billing,
		       const ht_partition_t *partition,
		       const ht_node_t *const pair[2], bool exclusive)
{
	const ht_cluster_t *cluster = &site->cluster;
	bool gpu = _has_faster_gpus(cluster, pair[0], pair[1]);
	ht_request_t request = { .exclusive = exclusive,
				 .memory_per = HT_PER_CPU };
	ht_footprint_t footprints[2] = { 0 };

	for (int i = 0; billing && (i < 2); i++) {
		ht_resources_t idle = ht_node_capacity(pair[i]), holds = { 0 };

		if (gpu) {
			request.gpus = 1;
			request.gpus_per = HT_PER_NODE;
			memcpy(request.gpu, pair[i]->gpus->type,
			       sizeof(request.gpu));
		}
		ht_grant(&partition->rules, &request, ht_whole_job(&request),
			 pair[i], &idle, &holds);
		footprints[i].bill = ht_billing_rate(billing, pair[i], &holds);
		footprints[i].pace = gpu ? _gpu_factor(cluster, pair[i])
					 : pair[i]->traits.perf;
	}
	return !ht_footprint_is_within(&footprints[0], &footprints[1],
				       site->settings.dearer);
}

/* Keeps the verdict of the pair that leaves hetero the most. */
static void _judge_pair(const site_t *site, const ht_billing_t *billing,
			const ht_partition_t *partition,
			const ht_node_t *const pair[2],
			partition_verdict_t *verdict)
{
	const char *fast = pair[0]->name, *slow = pair[1]->name;

	if (pair[0]->weight != pair[1]->weight) {
		if (verdict->decided_by != DECIDED_BY_ONE_SPEED)
			return;
		verdict->decided_by = DECIDED_BY_WEIGHT;
		ht_error_set(
			&verdict->reason,
			"Weight decides between nodes of different speeds, "
			"such as %s (Weight=%u) and the slower %s (Weight=%u)",
			fast, pair[0]->weight, slow, pair[1]->weight);
	} else if (_is_dearer(site, billing, partition, pair, false) ||
		   _is_dearer(site, billing, partition, pair, true)) {
		bool always = _is_dearer(site, billing, partition, pair, false);

		if (verdict->decided_by != DECIDED_BY_HETERO)
			verdict->decided_by =
				always ? DECIDED_BY_BILLING : DECIDED_BY_HETERO;
		verdict->some_are_dearer = true;
		ht_error_set(&verdict->reason,
			     "billing decides%s: %s costs more than the slower "
			     "%s, which hetero_dearer can allow",
			     always ? "" : " for a job that takes whole nodes",
			     fast, slow);
	} else {
		verdict->decided_by = DECIDED_BY_HETERO;
		if (!verdict->some_are_dearer)
			*verdict->reason.text = '\0';
	}
}

static bool _is_left_out(const site_t *site, const ht_partition_t *partition,
			 partition_verdict_t *verdict)
{
	static const char *const types[][2] = {
		{ "SelectType", "select/cons_tres" },
		{ "SchedulerType", "sched/backfill" }
	};
	const ht_settings_t *settings = &site->settings;

	verdict->decided_by = DECIDED_BY_PLUGIN;
	for (size_t i = 0; i < HT_COUNT(types); i++) {
		const char *type = site_value(site, types[i][0]);

		if (type && (strcasecmp(type, types[i][1]) != 0)) {
			ht_error_set(&verdict->reason,
				     "%s is %s, and hetero needs %s",
				     types[i][0], type, types[i][1]);
			return true;
		}
	}
	verdict->decided_by = DECIDED_BY_SETTINGS;
	if (settings->place == HT_PLACE_STOCK)
		ht_error_set(&verdict->reason, "hetero_place is stock");
	else if (!ht_settings_cover_partition(settings, partition->name))
		ht_error_set(&verdict->reason,
			     "it is not among hetero_partitions");
	return *verdict->reason.text;
}

partition_verdict_t partition_verdict(const site_t *site, size_t index)
{
	const ht_cluster_t *cluster = &site->cluster;
	const ht_partition_t *partition = &cluster->partitions[index];
	const ht_node_t *examples[MAX_EXAMPLES];
	size_t count = _find_examples(cluster, partition, examples);
	partition_verdict_t verdict = { 0 };
	ht_billing_t *billing;

	if (_is_left_out(site, partition, &verdict))
		return verdict;
	verdict.decided_by = DECIDED_BY_ONE_SPEED;
	ht_error_set(&verdict.reason, count ? "all its nodes have one speed"
					    : "it has no nodes");
	billing = site_billing(site);
	for (size_t a = 0; a < count; a++)
		for (size_t b = 0; b < count; b++)
			if (node_is_faster(cluster, examples[a], examples[b]))
				_judge_pair(site,
					    billing ? &billing[index] : NULL,
					    partition,
					    (const ht_node_t *const[]){
						    examples[a], examples[b] },
					    &verdict);
	free(billing);
	if (partition->rules.least_loaded_first &&
	    (verdict.decided_by != DECIDED_BY_ONE_SPEED)) {
		verdict.decided_by = DECIDED_BY_PACKING;
		ht_error_set(&verdict.reason,
			     "it has LLN, so the least loaded node is taken");
	}
	return verdict;
}

char *partition_verdict_text(const site_t *site, size_t partition)
{
	partition_verdict_t verdict = partition_verdict(site, partition);
	const char *joint = verdict.decided_by ? ": " : ", but ";

	return ht_make_printable(ht_format(
		"in partition %s, hetero %s change placement%s%s",
		site->cluster.partitions[partition].name,
		verdict.decided_by ? "cannot" : "can",
		*verdict.reason.text ? joint : "", verdict.reason.text));
}

table_t *partition_verdicts_table(const site_t *site)
{
	table_t *table =
		table_create("Partition,PlacementCanChange,DecidedBy", NULL);

	for (size_t i = 0; i < site->cluster.partition_count; i++) {
		decided_by_t decided_by = partition_verdict(site, i).decided_by;

		table_cell(table, "%s", site->cluster.partitions[i].name);
		table_cell(table, "%s", decided_by ? "no" : "yes");
		table_cell(table, "%s", decided_by_name(decided_by));
	}
	return table;
}

void partition_verdicts_describe(const site_t *site, json_object *json)
{
	json_object *partitions = ht_json_add_array(json, "partitions");

	for (size_t i = 0; i < site->cluster.partition_count; i++) {
		partition_verdict_t verdict = partition_verdict(site, i);
		json_object *item = json_object_new_object();

		ht_json_set_text(item, "name",
				 site->cluster.partitions[i].name);
		ht_json_set_bool(item, "can_change", !verdict.decided_by);
		ht_json_set_text(item, "decided_by",
				 decided_by_name(verdict.decided_by));
		ht_json_set_text(item, "reason",
				 *verdict.reason.text ? verdict.reason.text
						      : NULL);
		json_object_array_add(partitions, item);
	}
}
