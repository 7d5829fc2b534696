/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fills a site from what scontrol prints. The nodes and partitions are first
 * put as lines of a slurm.conf, so that one reader serves both.
 */
#include "src/shetero/slurm/site_live.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/config/conf_nodes.h"
#include "src/shetero/formats/config/select_rules.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/slurm/command.h"

#define NODE_KEYS \
	"NodeName,CPUTot,Sockets,CoresPerSocket,ThreadsPerCore,CoreSpecCount," \
	"CPUSpecList,RealMemory,MemSpecLimit,Weight,AvailableFeatures,Gres"
#define PARTITION_KEYS \
	"PartitionName,Default,MaxTime,PriorityTier,TRESBillingWeights," \
	"OverSubscribe,Exclusive,LLN,SelectTypeParameters,DefMemPerCPU," \
	"DefMemPerNode,MaxMemPerCPU,JobDefaults"
#define CLUSTER_KEYS \
	"SelectType,SelectTypeParameters,DefMemPerCPU,DefMemPerNode," \
	"MaxMemPerCPU,JobDefaults"

static void _read_values(site_t *site, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		char *key = strsep(&line, "=");
		const char *value = line ? ht_trim(line) : "(null)";

		if (strcmp(value, "(null)") != 0)
			site_set_value(site, ht_trim(key), value);
	}
}

/* The first KEY=VALUE, so that a node's Reason cannot pose as one. Free it. */
static char *_field(const char *line, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = line; (at = strstr(at, key)); at++)
		if (((at == line) || (at[-1] == ' ')) && (at[length] == '='))
			return ht_strndup(at + length + 1,
					  strcspn(at + length + 1, " "));
	return NULL;
}

static void _write_pair(FILE *out, const char *key, const char *value)
{
	if (!value || !*value || !strcmp(value, "(null)"))
		return;
	/* JobDefaults is a list of slurm.conf's own pairs. */
	if (!strcmp(key, "CPUTot"))
		fputs(" CPUs=", out);
	else if (!strcmp(key, "AvailableFeatures"))
		fputs(" Features=", out);
	else if (!strcmp(key, "JobDefaults"))
		fputc(' ', out);
	else
		fprintf(out, " %s=", key);
	for (; *value; value++) {
		if (strchr("#\\", *value))
			fputc('\\', out);
		fputc(((*value == ',') && !strcmp(key, "JobDefaults")) ? ' '
								       : *value,
		      out);
	}
}

/* With no line, the values are the site's. */
static void _write_line(FILE *out, const site_t *site, const char *line,
			const char *keys)
{
	char *copy = ht_strdup(keys), *rest = copy;

	for (const char *key; (key = strsep(&rest, ","));) {
		char *value = line ? _field(line, key)
				   : ht_strdup(site_value(site, key));

		_write_pair(out, key, value);
		free(value);
	}
	fputc('\n', out);
	free(copy);
}

typedef struct {
	char **lines;
	size_t count;
} record_lines_t;

static record_lines_t _split_records(char *text, const char *start)
{
	record_lines_t records = { 0 };

	for (char *line; (line = strsep(&text, "\n"));)
		if (ht_after_prefix(line, start))
			HT_PUSH(records.lines, records.count, line);
	return records;
}

/*
 * A partition's own list can name nodes that are hidden, so a node's is used.
 */
static void _read_node_state(ht_cluster_t *cluster, const char *line)
{
	char *name = _field(line, "NodeName"), *state = _field(line, "State"),
	     *partitions = _field(line, "Partitions"), *rest = partitions;
	int node = name ? ht_cluster_find_node(cluster, name) : -1;

	for (const char *item; (node >= 0) && (item = strsep(&rest, ","));) {
		int partition = ht_cluster_find_partition(cluster, item);

		if (partition >= 0)
			cluster->partitions[partition].has_node[node] = true;
	}
	if ((node >= 0) && state)
		cluster->nodes[node].unavailable =
			ht_after_prefix(state, "DOWN") ||
			strstr(state, "DRAIN") || strstr(state, "FAIL") ||
			strstr(state, "MAINT");
	free(name);
	free(state);
	free(partitions);
}

static int _read_cluster(site_t *site, char *node_text, char *partition_text,
			 ht_error_t *error)
{
	record_lines_t nodes = _split_records(node_text, "NodeName="),
		       partitions =
			       _split_records(partition_text, "PartitionName=");
	conf_t conf = { 0 };
	draft_t draft;
	FILE *out = draft_open(&draft);
	int status;

	fputs("ClusterName=live", out);
	_write_line(out, site, NULL, CLUSTER_KEYS);
	for (size_t i = 0; i < nodes.count; i++)
		_write_line(out, site, nodes.lines[i], NODE_KEYS);
	for (size_t i = 0; i < partitions.count; i++)
		_write_line(out, site, partitions.lines[i], PARTITION_KEYS);
	draft_close(&draft);
	site->cluster.rules = SELECT_RULES_UNSTATED;
	status = conf_parse(&conf, "scontrol's output", draft.text,
			    strlen(draft.text), error) ||
		 select_rules_read(&site->cluster.rules, conf.lines, error) ||
		 conf_add_nodes(&site->cluster, &conf, &site->settings, NULL,
				error);
	for (size_t i = 0; !status && (i < nodes.count); i++)
		_read_node_state(&site->cluster, nodes.lines[i]);
	conf_free(&conf);
	free(draft.text);
	free(nodes.lines);
	free(partitions.lines);
	return -status;
}

int site_parse_live(site_t *site, char *config, char *nodes, char *partitions,
		    const ht_problems_t *problems, ht_error_t *error)
{
	int status;

	_read_values(site, config);
	ht_settings_parse(&site->settings,
			  site_value(site, "SchedulerParameters"), problems);
	status = _read_cluster(site, nodes, partitions, error);
	ht_cluster_classify(&site->cluster, &site->settings, problems);
	return status;
}

static char *_show(const char *what, ht_error_t *error)
{
	return command_output(
		COMMAND("scontrol", "--all", "--oneliner", "show", what), NULL,
		error);
}

int site_load_live(site_t *site, const ht_problems_t *problems,
		   ht_error_t *error)
{
	char *config = command_output(COMMAND("scontrol", "show", "config"),
				      NULL, error);
	char *nodes = config ? _show("nodes", error) : NULL,
	     *partitions = nodes ? _show("partitions", error) : NULL;
	int status = partitions ? 0 : -1;

	/* "shetero check" uses the settings even without the nodes. */
	if (config &&
	    site_parse_live(site, config, nodes, partitions, problems, error))
		status = -1;
	free(config);
	free(nodes);
	free(partitions);
	return status;
}
