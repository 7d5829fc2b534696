/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/calibrate/targets.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/slurm/command.h"

/*
 * A partition through which to reach a node, or the obstacle that sinfo shows.
 */
typedef struct {
	const char *partition;
	const char *obstacle;
	int merit; /* 0 if the node was not asked for */
} access_t;

static bool *_wanted_nodes(const ht_cluster_t *cluster, const char *nodelist)
{
	bool *wanted = ht_alloc(cluster->node_count, sizeof(*wanted));
	hostlist_t list = { 0 };
	ht_error_t error;

	if (!nodelist)
		return memset(wanted, true, cluster->node_count);
	if (hostlist_expand(&list, nodelist, &error))
		cli_usage_error("--nodelist: %s", error.text);
	for (size_t i = 0; i < list.count; i++) {
		int node = ht_cluster_find_node(cluster, list.names[i]);

		if (node < 0)
			cli_die("--nodelist: no partition has a node \"%s\"",
				list.names[i]);
		wanted[node] = true;
	}
	hostlist_free(&list);
	return wanted;
}

/* "line" is what follows the node's name: partition, its state, node state. */
static access_t _read_access(char *line)
{
	char *name = strsep(&line, "|");
	const char *availability = strsep(&line, "|");
	access_t access = { .partition = strsep(&name, "*"), .merit = 1 };

	if (!line || strchr(line, '*'))
		access.obstacle = "not responding";
	else if (ht_after_prefix(line, "down") ||
		 ht_after_prefix(line, "drain") ||
		 ht_after_prefix(line, "fail") ||
		 ht_after_prefix(line, "inval") ||
		 ht_after_prefix(line, "future"))
		access.obstacle = line;
	else if (strcmp(availability, "up") != 0)
		access.obstacle = "in no partition that is up";
	else
		access.merit = 2 + (name != NULL) + (2 * !strcmp(line, "idle"));
	return access;
}

static access_t *_find_access(const calibrate_options_t *options,
			      const ht_cluster_t *cluster, char *listing)
{
	access_t *best = ht_alloc(cluster->node_count, sizeof(*best));
	bool *wanted = _wanted_nodes(cluster, options->nodelist);

	for (char *line; (line = strsep(&listing, "\n"));) {
		int node = ht_cluster_find_node(cluster, strsep(&line, "|"));
		access_t access;

		if ((node < 0) || !line || !wanted[node])
			continue;
		access = _read_access(line);
		if ((access.merit > best[node].merit) &&
		    (!options->partition ||
		     ht_list_has(options->partition, ',', access.partition)))
			best[node] = access;
	}
	free(wanted);
	return best;
}

static void _add_target(calibration_t *calibration, const char *name,
			const ht_node_t *node, const access_t *access,
			double configured)
{
	HT_PUSH(calibration->targets, calibration->target_count,
		(calibrate_target_t){
			.name = name,
			.node = node,
			.partition = ht_strdup(access->partition),
			.configured = configured,
			.failure =
				access->obstacle
					? ht_format("node %s is %s", node->name,
						    access->obstacle)
					: NULL,
		});
}

/* Each type is measured once, on the node that is likeliest to start soon. */
static void _add_gres_types(calibration_t *calibration,
			    const ht_cluster_t *cluster, const access_t *access)
{
	ht_map_t by_type = { 0 };

	for (size_t i = 0; i < cluster->node_count; i++) {
		ht_node_t *node = &cluster->nodes[i];

		for (size_t g = 0; access[i].merit && (g < node->gpu_types);
		     g++) {
			const char *type = node->gpus[g].type;
			const ht_node_t *chosen =
				ht_map_get(&by_type, HT_TEXT_KEY(type));

			if (!chosen || (access[i].merit >
					access[chosen - cluster->nodes].merit))
				ht_map_put(&by_type, HT_TEXT_KEY(type), node);
		}
	}
	HT_MAP_EACH(&by_type, entry) {
		const ht_node_t *chosen = ht_map_value(entry);
		const ht_gpus_t *gpus = chosen->gpus;

		while (strcmp(gpus->type, ht_map_key(entry)) != 0)
			gpus++;
		_add_target(calibration, gpus->type, chosen,
			    &access[chosen - cluster->nodes], gpus->factor);
	}
	ht_map_clear(&by_type, NULL);
}

void calibrate_choose_targets(calibration_t *calibration, const site_t *site)
{
	const calibrate_options_t *options = &calibration->options;
	const ht_cluster_t *cluster = &site->cluster;
	ht_error_t error;
	char *listing =
		command_output(COMMAND("sinfo", "--all", "--Node", "--noheader",
				       "--format=%N|%P|%a|%T"),
			       NULL, &error);
	access_t *access;

	if (!listing)
		cli_die("%s", error.text);
	access = _find_access(options, cluster, listing);
	if (options->gres)
		_add_gres_types(calibration, cluster, access);
	for (size_t i = 0; !options->gres && (i < cluster->node_count); i++)
		if (access[i].merit)
			_add_target(calibration, cluster->nodes[i].name,
				    &cluster->nodes[i], &access[i],
				    cluster->nodes[i].traits.perf);
	free(access);
	free(listing);

	if (!calibration->target_count)
		cli_die("nothing to measure: the chosen partitions and nodes "
			"have no %s",
			options->gres ? "GPU" : "node in common");
	for (size_t i = 0;
	     options->reference && (i < calibration->target_count); i++)
		if (!strcmp(calibration->targets[i].name, options->reference))
			calibration->reference = &calibration->targets[i];
	if (options->reference && !calibration->reference)
		cli_die("--reference: \"%s\" is not among those to measure",
			options->reference);
}
