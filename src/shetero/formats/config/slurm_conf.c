/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/config/slurm_conf.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/formats/config/conf_nodes.h"
#include "src/shetero/formats/config/select_rules.h"
#include "src/shetero/formats/hostlist.h"

/* Whether the line's pairs describe one thing, and not the whole cluster. */
static bool _is_record(const conf_line_t *line)
{
	static const char *const subjects[] = { "NodeName", "NodeSet",
						"PartitionName", "DownNodes",
						"FrontendName" };

	for (size_t i = 0; i < HT_COUNT(subjects); i++)
		if (conf_subject(line, subjects[i]))
			return true;
	return false;
}

static void _keep_values(site_t *site, const conf_line_t *line)
{
	for (size_t i = 0; i < line->count; i++) {
		const conf_pair_t *pair = &line->pairs[i];

		/*
		 * The first controller is the primary. Else the last line wins.
		 */
		if (strcasecmp(pair->key, "SlurmctldHost") != 0 ||
		    !site_value(site, pair->key))
			site_set_value(site, pair->key, pair->value);
	}
}

/* Without partitions, a plan or a replay uses all the nodes. */
static void _add_sole_partition(ht_cluster_t *cluster)
{
	ht_partition_t *partition = ht_cluster_add_partition(cluster, "all");

	for (size_t i = 0; i < cluster->node_count; i++)
		partition->has_node[i] = true;
}

static int _fill(site_t *site, const conf_t *conf, const char *path,
		 const ht_problems_t *problems, ht_error_t *error)
{
	site->cluster.rules = SELECT_RULES_UNSTATED;
	for (size_t i = 0; i < conf->count; i++) {
		if (_is_record(&conf->lines[i]))
			continue;
		_keep_values(site, &conf->lines[i]);
		if (select_rules_read(&site->cluster.rules, &conf->lines[i],
				      error))
			return -1;
	}
	ht_settings_parse(&site->settings,
			  site_value(site, "SchedulerParameters"), problems);
	if (conf_add_nodes(&site->cluster, conf, &site->settings, problems,
			   error))
		return -1;
	if (!site->cluster.node_count)
		return HT_FAIL(error, "%s: no NodeName line defines a node",
			       path);
	if (!site->cluster.partition_count)
		_add_sole_partition(&site->cluster);
	ht_cluster_classify(&site->cluster, &site->settings, problems);
	return 0;
}

static int _add_switch(ht_cluster_t *cluster, const conf_line_t *line,
		       int number, const ht_problems_t *problems,
		       ht_error_t *error)
{
	hostlist_t list = { 0 };
	const char *unknown = NULL;
	int status = hostlist_expand(&list, conf_value(line, "Nodes"), error);

	for (size_t i = 0; !status && (i < list.count); i++) {
		int index = ht_cluster_find_node(cluster, list.names[i]);

		if (index < 0)
			unknown = list.names[i];
		else if (cluster->nodes[index].leaf_switch < 0)
			cluster->nodes[index].leaf_switch = number;
	}
	if (unknown)
		ht_problem(problems,
			   "%s:%u: nodes that slurm.conf lacks, such as %s, "
			   "are ignored",
			   line->path, line->number, unknown);
	hostlist_free(&list);
	return status ? CONF_FAIL(error, line, "%s", error->text) : 0;
}

/* A leaf is a switch or a block that lists nodes. */
static int _load_topology(ht_cluster_t *cluster, const char *path,
			  const ht_problems_t *problems, ht_error_t *error)
{
	conf_t conf = { 0 };
	int status = conf_read(&conf, path, problems, error), leaves = 0;

	for (size_t i = 0; !status && (i < conf.count); i++)
		if (conf_value(&conf.lines[i], "Nodes"))
			status = _add_switch(cluster, &conf.lines[i], leaves++,
					     problems, error);
	conf_free(&conf);
	return status;
}

int site_from_conf(site_t *site, const conf_t *conf,
		   const ht_problems_t *problems, ht_error_t *error)
{
	char *topology = conf_beside(conf->files->path, "topology.conf");
	int status = _fill(site, conf, conf->files->path, problems, error);

	if (!status && !access(topology, F_OK))
		status = _load_topology(&site->cluster, topology, problems,
					error);
	free(topology);
	return status;
}

int site_load_conf(site_t *site, const char *path,
		   const ht_problems_t *problems, ht_error_t *error)
{
	conf_t conf = { 0 };
	int status = conf_read(&conf, path, problems, error);

	if (!status)
		status = site_from_conf(site, &conf, problems, error);
	conf_free(&conf);
	return status;
}

int site_parse_conf(site_t *site, const char *text, size_t size,
		    const ht_problems_t *problems, ht_error_t *error)
{
	conf_t conf = { 0 };
	int status = conf_parse(&conf, "slurm.conf", text, size, error);

	if (!status)
		status = _fill(site, &conf, "slurm.conf", problems, error);
	conf_free(&conf);
	return status;
}
