/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/site.h"

#include "src/plugins/adapter/fingerprint.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/log.h"
#include "src/plugins/adapter/request.h"

typedef struct {
	char *name;
	bitstr_t *nodes;
	uint16_t tier;
	ht_select_rules_t rules;
	ht_billing_t billing;
} partition_copy_t;

typedef struct {
	site_copy_t *site;
	ht_map_t switches; /* a switch's path, to its number */
	partition_copy_t *partitions;
	size_t partition_count;
	bool billed;
} site_reading_t;

static const char *_gres_of(const node_record_t *node)
{
	return (node->gres || !node->config_ptr) ? node->gres
						 : node->config_ptr->gres;
}

static int _mix_partition(void *item, void *print)
{
	const part_record_t *partition = item;
	uint64_t *value = print;

	*value = mix_text(
		mix_text(mix_text(*value, partition->name), partition->nodes),
		partition->billing_weights_str);
	*value = mix(mix(*value, partition->max_share),
		     partition->def_mem_per_cpu);
	*value = mix(mix(*value, partition->priority_tier),
		     partition->total_nodes);
	return 0;
}

uint64_t site_fingerprint(void)
{
	uint64_t print =
		mix(mix_text(FINGERPRINT_START, slurm_conf.sched_params),
		    slurm_conf.last_update);

	print = mix(print, node_record_count);
	for (int i = 0; i < node_record_count; i++) {
		const node_record_t *node = node_record_table_ptr[i];

		if (!node)
			continue;
		print = mix_text(mix_text(mix_text(mix(print, i), node->name),
					  node->features),
				 _gres_of(node));
		print = mix(mix(mix(print, node->weight), node->cpus_efctv),
			    node->real_memory);
	}
	list_for_each(part_list, _mix_partition, &print);
	return print;
}

/* Numbers the switches of "top.leaf." and gives the last one's number. */
static int _add_switches(site_reading_t *reading, const char *path,
			 size_t length)
{
	site_copy_t *site = reading->site;
	int parent = -1;

	for (size_t end = 1; end < length; end++) {
		int *known;

		if (path[end] != '.')
			continue;
		if (!(known = ht_map_get(&reading->switches, path, end))) {
			known = ht_alloc(1, sizeof(*known));
			*known = (int) site->switch_count;
			ht_map_put(&reading->switches, path, end, known);
			HT_PUSH(site->parent_switch, site->switch_count,
				parent);
		}
		parent = *known;
	}
	return parent;
}

static int _leaf_switch(site_reading_t *reading, node_record_t *node)
{
	char *path = NULL;
	int leaf = -1;

	compat_switch_path(node, &path);
	/* The node's own name, which ends the path, may have dots too. */
	if (path && (strlen(path) > strlen(node->name)))
		leaf = _add_switches(reading, path,
				     strlen(path) - strlen(node->name));
	xfree(path);
	return leaf;
}

static void _copy_node(site_reading_t *reading, int index)
{
	site_copy_t *site = reading->site;
	node_record_t *from = (index < node_record_count)
				      ? node_record_table_ptr[index]
				      : NULL;
	ht_node_t *node;

	site->our_index[index] = HT_NO_NODE;
	if (!from || !from->name)
		return;
	site->our_index[index] = (int) site->cluster.node_count;
	site->slurm_index[site->cluster.node_count] = index;
	node = ht_cluster_add_node(&site->cluster, from->name, from->features);
	node->cpus = from->cpus_efctv;
	node->memory_mb = from->real_memory -
			  HT_MIN(from->mem_spec_limit, from->real_memory);
	node->weight = from->weight;
	node->threads = HT_MAX(from->tpc, 1);
	node->sockets = HT_MAX(from->tot_sockets, 1);
	node->leaf_switch = _leaf_switch(reading, from);
	ht_node_add_gres(node, _gres_of(from), &site->settings);
}

static int _copy_partition(void *item, void *context)
{
	const part_record_t *partition = item;
	site_reading_t *reading = context;

	reading->billed |= (partition->billing_weights_str != NULL);
	HT_PUSH(reading->partitions, reading->partition_count,
		(partition_copy_t){
			ht_strdup(partition->name),
			partition->node_bitmap
				? bit_copy(partition->node_bitmap)
				: NULL,
			partition->priority_tier, request_read_rules(partition),
			ht_billing_parse(partition->billing_weights_str,
					 slurm_conf.priority_flags &
						 PRIORITY_FLAGS_MAX_TRES) });
	return 0;
}

static void _add_partitions(site_reading_t *reading)
{
	site_copy_t *site = reading->site;

	site->billing =
		ht_alloc(reading->partition_count, sizeof(*site->billing));
	for (size_t p = 0; p < reading->partition_count; p++) {
		partition_copy_t *copy = &reading->partitions[p];
		ht_partition_t *partition =
			ht_cluster_add_partition(&site->cluster, copy->name);

		partition->tier = copy->tier;
		partition->rules = copy->rules;
		site->lowest_tier = HT_MIN(site->lowest_tier, copy->tier);
		site->billing[p] = copy->billing;
		for (size_t i = 0;
		     copy->nodes && (i < site->cluster.node_count); i++)
			partition->has_node[i] =
				(site->slurm_index[i] <
				 bit_size(copy->nodes)) &&
				bit_test(copy->nodes, site->slurm_index[i]);
		FREE_NULL_BITMAP(copy->nodes);
		free(copy->name);
	}
	free(reading->partitions);
}

static void _index_classes(site_copy_t *site)
{
	const ht_cluster_t *cluster = &site->cluster;

	for (int c = 0; c < cluster->class_count; c++)
		site->class_nodes[c] = bit_alloc(site->slurm_count);
	site->one_weight = site->one_layout = true;
	for (size_t i = 0; i < cluster->node_count; i++) {
		bit_set(site->class_nodes[cluster->nodes[i].class_index],
			site->slurm_index[i]);
		site->one_weight &=
			(cluster->nodes[i].weight == cluster->nodes[0].weight);
		site->one_layout &= (cluster->nodes[i].threads ==
				     cluster->nodes[0].threads);
	}
}

/* With each of these, Slurm would make something lasting of a swapped value. */
static const char *_forbids_ordering(const ht_settings_t *settings)
{
	if (settings->user_top)
		return "enable_user_top";
	if (slurm_conf.priority_flags & PRIORITY_FLAGS_INCR_ONLY)
		return "INCR_ONLY";
	if (compat_preempts_by_priority(slurm_conf.preempt_mode))
		return "PreemptMode";
	return NULL;
}

static void _read_settings(site_reading_t *reading)
{
	site_copy_t *site = reading->site;
	char *parameters;

	lock_hold_begin();
	site->fingerprint = site_fingerprint();
	site->slurm_count = node_record_count;
	site->state_dir = ht_strdup(slurm_conf.state_save_location);
	site->private_data =
		slurm_conf.private_data &
		(PRIVATE_DATA_JOBS | PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS);
	reading->billed = (xstrstr(slurm_conf.accounting_storage_type,
				   "slurmdbd") != NULL);
	parameters = ht_strdup(slurm_conf.sched_params);
	list_for_each(part_list, _copy_partition, reading);
	lock_hold_end();
	ht_settings_parse(&site->settings, parameters, &log_once);
	free(parameters);

	lock_hold_begin();
	if (site->settings.order != HT_ORDER_STOCK)
		site->unordered = _forbids_ordering(&site->settings);
	lock_hold_end();
	if (site->unordered)
		site->settings.order = HT_ORDER_STOCK;
}

site_copy_t *site_read(void)
{
	site_copy_t *site = ht_alloc(1, sizeof(*site));
	site_reading_t reading = { .site = site };
	bool unchanged;

	site->lowest_tier = UINT16_MAX;
	_read_settings(&reading);
	site->our_index = ht_alloc(site->slurm_count, sizeof(int));
	site->slurm_index = ht_alloc(site->slurm_count, sizeof(int));
	for (int i = 0; i < site->slurm_count;) {
		lock_hold_begin();
		do
			_copy_node(&reading, i++);
		while ((i < site->slurm_count) && !lock_hold_is_over());
		lock_hold_end();
	}
	lock_hold_begin();
	unchanged = (site_fingerprint() == site->fingerprint);
	lock_hold_end();

	ht_map_clear(&reading.switches, free);
	_add_partitions(&reading);
	if (!unchanged) {
		site_destroy(site);
		return NULL;
	}
	ht_cluster_classify(&site->cluster, &site->settings, &log_once);
	_index_classes(site);
	site->view = (ht_site_t){ &site->settings, &site->cluster,
				  reading.billed ? site->billing : NULL };
	return site;
}

void site_destroy(site_copy_t *site)
{
	if (!site)
		return;
	for (int c = 0; c < HT_MAX_CLASSES; c++)
		FREE_NULL_BITMAP(site->class_nodes[c]);
	ht_map_clear(&site->reaches, free);
	ht_cluster_free(&site->cluster);
	ht_settings_free(&site->settings);
	free(site->billing);
	free(site->parent_switch);
	free(site->state_dir);
	free(site->our_index);
	free(site->slurm_index);
	free(site);
}
