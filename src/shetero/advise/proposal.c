/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/proposal.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/advise/node_uses.h"
#include "src/shetero/advise/spanning.h"
#include "src/shetero/check/placement.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/config/slurm_conf.h"

#define STOCK_PLUGINS \
	"{/usr/local/lib*/slurm,/usr/lib*/slurm,/usr/lib/*/slurm-wlm}/" \
	"select_cons_tres.so"

typedef struct {
	proposal_t *proposal;
	conf_edit_t *edit;
	const site_t *site; /* as it is now */
	size_t *lines; /* by node */
	/* The hetero_ keys to set, and why. */
	char *parameters;
	char *reasons;
	bool had_fast_nodes; /* jobs got them by Weight or by partition,
				whatever they cost */
} proposer_t;

/* Reads the files as they have been edited so far. */
static void _load(const proposer_t *proposer, site_t *site)
{
	char *text = conf_edit_flatten(proposer->edit), *parameters;
	ht_error_t error;

	if (proposer->parameters) {
		parameters = site_merge_parameters(proposer->site,
						   proposer->parameters);
		conf_append_pair(&text, "SchedulerParameters", parameters);
		free(parameters);
	}
	site_free(site);
	*site = (site_t){ 0 };
	if (site_parse_conf(site, text, strlen(text), NULL, &error))
		cli_die("the proposed %s", error.text);
	for (size_t i = 0; i < site->cluster.node_count; i++)
		site->cluster.nodes[i].leaf_switch =
			proposer->site->cluster.nodes[i].leaf_switch;
	free(text);
}

static bool _differ(const generations_t *generations)
{
	for (size_t g = 0; g < generations->count; g++)
		if (generations->items[g].factor != generations->items->factor)
			return true;
	return false;
}

static void _propose_node_factors(proposer_t *proposer,
				  const generations_t *cpus)
{
	const ht_cluster_t *cluster = &proposer->site->cluster;

	for (size_t i = 0; i < cluster->node_count; i++) {
		const generation_t *own = &cpus->items[cpus->of_node[i]];
		const ht_node_t *node = &cluster->nodes[i];
		size_t line = proposer->lines[i];
		char *features;

		if ((own->source != FACTOR_FOUND) ||
		    proposer->edit->lines[line].text ||
		    ((own->factor == node->traits.perf) &&
		     (own->stated || !_differ(cpus))))
			continue;
		features = ht_features_with_perf(node->features, own->factor);
		conf_edit_set(proposer->edit, line,
			      conf_value(&proposer->edit->conf->lines[line],
					 "Feature")
				      ? "Feature"
				      : "Features",
			      features,
			      "perf: is the speed of these nodes' CPUs, by the "
			      "job history.");
		free(features);
	}
}

static void _add_parameter(proposer_t *proposer, const char *parameter,
			   const char *reason)
{
	ht_append_item(&proposer->parameters, ",", "%s", parameter);
	ht_append_item(&proposer->reasons, " ", "%s", reason);
}

/*
 * The new hetero_gres replace all the old, so those that still hold are
 * repeated.
 */
static void _propose_gpu_factors(proposer_t *proposer,
				 const generations_t *gpus)
{
	const ht_settings_t *settings = &proposer->site->settings;
	char *items = NULL;
	bool changed = false;

	for (size_t i = 0; i < settings->gres_count; i++)
		if (generations_find_type(gpus, settings->gres[i].type) ==
		    gpus->count)
			ht_append_item(&items, ",", "hetero_gres=%s:%.10g",
				       settings->gres[i].type,
				       settings->gres[i].factor);
	for (size_t g = 0; g < gpus->count; g++) {
		const generation_t *own = &gpus->items[g];

		changed |= (own->factor !=
			    ht_settings_gres_factor(settings, own->name));
		if (own->source != FACTOR_UNKNOWN)
			ht_append_item(&items, ",", "hetero_gres=%s:%.10g",
				       own->name, own->factor);
	}
	if (changed)
		_add_parameter(proposer, items,
			       "hetero_gres is each GPU type's speed, by the "
			       "job history.");
	free(items);
}

/*
 * Marks the nodes of that use which share a partition with others of another
 * speed.
 */
static void _mark_rivals(const ht_cluster_t *cluster, const node_use_t *uses,
			 node_use_t use, bool *rivals)
{
	for (size_t p = 0; p < cluster->partition_count; p++) {
		const bool *has_node = cluster->partitions[p].has_node;
		const ht_node_t *first = NULL;
		bool differ = false;

		for (size_t i = 0; !differ && (i < cluster->node_count); i++) {
			const ht_node_t *node = &cluster->nodes[i];

			if (!has_node[i] || (uses[i] != use))
				continue;
			first = first ? first : node;
			differ = node_is_faster(cluster, node, first) ||
				 node_is_faster(cluster, first, node);
		}
		for (size_t i = 0; differ && (i < cluster->node_count); i++)
			rivals[i] |= has_node[i] && (uses[i] == use);
	}
}

/*
 * Among nodes of one use, each speed's lightest get one Weight. For general
 * nodes it is the least of theirs, and for the others the greatest, so that
 * those stay the last that other jobs are given.
 */
static void _level_weights(proposer_t *proposer, const ht_cluster_t *cluster,
			   const bool *rivals, node_use_t use)
{
	const ht_node_t *lightest[HT_MAX_CLASSES] = { NULL }, *level = NULL;
	bool *done = ht_alloc(proposer->edit->conf->count, sizeof(*done));
	char weight[16];

	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i],
				**own = &lightest[node->class_index];

		if (rivals[i] && (!*own || (node->weight < (*own)->weight)))
			*own = node;
	}
	for (int c = 0; c < cluster->class_count; c++) {
		for (int other = 0;
		     lightest[c] && (other < cluster->class_count); other++)
			proposer->had_fast_nodes |=
				lightest[other] &&
				(lightest[c]->weight <
				 lightest[other]->weight) &&
				node_is_faster(cluster, lightest[c],
					       lightest[other]);
		if (lightest[c] &&
		    (!level || ((lightest[c]->weight < level->weight) ==
				(use == USE_GENERAL))))
			level = lightest[c];
	}
	for (size_t i = 0; level && (i < cluster->node_count); i++) {
		const ht_node_t *node = &cluster->nodes[i];

		if (!rivals[i] || done[proposer->lines[i]] ||
		    (node->weight == level->weight) ||
		    (node->weight != lightest[node->class_index]->weight))
			continue;
		done[proposer->lines[i]] = true;
		snprintf(weight, sizeof(weight), "%u", level->weight);
		conf_edit_set(proposer->edit, proposer->lines[i], "Weight",
			      weight,
			      "Weight only put one generation before another, "
			      "and it outranks speed, so it is made level. Put "
			      "it back if hetero is ever not on.");
	}
	free(done);
}

static void _propose_weights(proposer_t *proposer, const ht_cluster_t *cluster)
{
	node_use_t *uses = node_uses(cluster);

	for (node_use_t use = 0; use < NODE_USES; use++) {
		bool *rivals = ht_alloc(cluster->node_count, sizeof(*rivals));

		_mark_rivals(cluster, uses, use, rivals);
		_level_weights(proposer, cluster, rivals, use);
		free(rivals);
	}
	free(uses);
}

/* Under select/linear every job had whole nodes, which it keeps. */
static void _keep_whole_nodes(const proposer_t *proposer)
{
	const char *reason = "Jobs keep the whole nodes that select/linear "
			     "gave them.",
		   *counted =
			   site_value(proposer->site, "SelectTypeParameters");
	const conf_t *conf = proposer->edit->conf;

	conf_edit_set_global(proposer->edit, "SelectTypeParameters",
			     (counted && strcasestr(counted, "memory"))
				     ? "CR_Core_Memory"
				     : "CR_Core",
			     reason);
	for (size_t i = 0; i < conf->count; i++)
		if (conf_subject(&conf->lines[i], "PartitionName"))
			conf_edit_set(proposer->edit, i, "OverSubscribe",
				      "EXCLUSIVE", reason);
}

static void _propose_types(const proposer_t *proposer)
{
	const char *select = site_value(proposer->site, "SelectType"),
		   *scheduler = site_value(proposer->site, "SchedulerType");

	if (!select || (strcasecmp(select, "select/cons_tres") != 0))
		conf_edit_set_global(
			proposer->edit, "SelectType", "select/cons_tres",
			"hetero wraps select/cons_tres. From any other but "
			"select/cons_res, change only with no job running.");
	if (select && strcasestr(select, "linear"))
		_keep_whole_nodes(proposer);
	if (scheduler && (strcasecmp(scheduler, "sched/backfill") != 0))
		conf_edit_set_global(proposer->edit, "SchedulerType",
				     "sched/backfill",
				     "hetero wraps sched/backfill.");
}

static void _propose_billing(proposer_t *proposer, const site_t *site)
{
	bool any = false;

	for (size_t i = 0; i < site->cluster.partition_count; i++)
		any |= partition_verdict(site, i).some_are_dearer;
	if (any && proposer->had_fast_nodes)
		_add_parameter(proposer, "hetero_dearer=yes",
			       "hetero_dearer=yes: faster nodes cost more, and "
			       "jobs get them today. Without it, some would be "
			       "kept on slower ones.");
	else if (any && (site->settings.dearer == HT_DEARER_NO))
		_add_parameter(
			proposer, "hetero_dearer=bill",
			"hetero_dearer=bill: faster nodes cost more, and a job "
			"gets one if its whole bill is then no higher.");
}

/* Slurm refuses a file that names a directory which is not there. */
static void _propose_plugin_directory(const proposer_t *proposer,
				      const char *plugins)
{
	const char *present = site_value(proposer->site, "PluginDir");
	glob_t found = { 0 };
	char *value, *line;

	if (present &&
	    (ht_list_has(present, ':', plugins) || strstr(present, "hetero")))
		return;
	if (!present && !glob(STOCK_PLUGINS, GLOB_BRACE, NULL, &found)) {
		*strrchr(*found.gl_pathv, '/') = '\0';
		present = *found.gl_pathv;
	}
	value = ht_format("%s:%s", plugins,
			  present ? present : "SLURM'S_OWN_PLUGIN_DIRECTORY");
	line = ht_format("#PluginDir=%s", value);
	proposer->proposal->lacks_plugin = !present || access(plugins, F_OK);
	if (proposer->proposal->lacks_plugin)
		conf_edit_add(proposer->edit, SIZE_MAX, line,
			      "PluginDir loads the plugin. Install hetero, "
			      "make its directory on every host, and take off "
			      "the #. Do not use this file before.");
	else
		conf_edit_set_global(proposer->edit, "PluginDir", value,
				     "PluginDir loads the plugin. Its "
				     "directory must exist on every host.");
	globfree(&found);
	free(value);
	free(line);
}

static void _propose_use(proposer_t *proposer, const char *plugins)
{
	proposal_t *proposal = proposer->proposal;

	spanning_propose(proposal);
	for (size_t i = 0; i < proposal->present.cluster.partition_count; i++)
		proposer->had_fast_nodes |= (proposal->moves[i] != NULL);
	_propose_types(proposer);
	_load(proposer, &proposal->proposed);
	_propose_weights(proposer, &proposal->proposed.cluster);
	_load(proposer, &proposal->proposed);
	_propose_billing(proposer, &proposal->proposed);
	if (proposer->site->settings.mode != HT_MODE_ON)
		_add_parameter(proposer, "hetero_mode=on",
			       "hetero_mode=on lets hetero act.");
	_propose_plugin_directory(proposer, plugins);
}

void proposal_make(proposal_t *proposal, const conf_t *conf, const site_t *site,
		   const generations_t *cpus, const generations_t *gpus,
		   const char *plugins)
{
	proposer_t proposer = { .proposal = proposal,
				.edit = &proposal->edit,
				.site = site,
				.lines = generations_node_lines(
					conf, &site->cluster) };

	*proposal =
		(proposal_t){ .edit = conf_edit_begin(conf),
			      .moves = ht_alloc(site->cluster.partition_count,
						sizeof(char *)) };
	_propose_node_factors(&proposer, cpus);
	_propose_gpu_factors(&proposer, gpus);
	_load(&proposer, &proposal->present);
	if (ht_cluster_heterogeneity(&proposal->present.cluster) > 1)
		_propose_use(&proposer, plugins);
	_load(&proposer, &proposal->proposed);
	if (proposer.parameters) {
		char *all = site_merge_parameters(site, proposer.parameters);

		conf_edit_set_global(proposer.edit, "SchedulerParameters", all,
				     proposer.reasons);
		free(all);
	}
	free(proposer.lines);
	free(proposer.parameters);
	free(proposer.reasons);
}

void proposal_free(proposal_t *proposal)
{
	for (size_t i = 0; i < proposal->present.cluster.partition_count; i++)
		free(proposal->moves[i]);
	free(proposal->moves);
	conf_edit_free(&proposal->edit);
	site_free(&proposal->present);
	site_free(&proposal->proposed);
}
