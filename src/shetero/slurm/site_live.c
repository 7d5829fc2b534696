/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills a site from what scontrol and sinfo print. */
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/slurm/command.h"
#include "src/shetero/slurm/site.h"

/* sinfo prints a line for each node in each of its partitions. */
#define NODE_FORMAT "%N|%c|%m|%w|%G|%P|%p|%l|%f"
enum {
	NAME,
	CPUS,
	MEMORY,
	WEIGHT,
	GRES,
	PARTITION,
	TIER,
	MAX_TIME,
	FEATURES,
	FIELDS
};

typedef struct {
	char *field[FIELDS];
} row_t;

static void _read_values(site_t *site, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		char *key = strsep(&line, "=");
		const char *value = line ? ht_trim(line) : "(null)";

		if (strcmp(value, "(null)") != 0)
			site_set_value(site, ht_trim(key), value);
	}
}

double site_seconds(char *text)
{
	double days = strchr(text, '-') ? strtod(strsep(&text, "-"), NULL) : 0;
	double seconds = 0;

	for (const char *part; (part = strsep(&text, ":"));)
		seconds = (seconds * 60) + (double) strtoul(part, NULL, 10);
	return (days * 86400) + seconds;
}

static void _add_node(site_t *site, const row_t *row)
{
	const char *features = row->field[FEATURES];
	ht_node_t *node;

	if (ht_cluster_find_node(&site->cluster, row->field[NAME]) >= 0)
		return;
	node = ht_cluster_add_node(&site->cluster, row->field[NAME],
				   strcmp(features, "(null)") ? features
							      : NULL);
	node->cpus = strtoul(row->field[CPUS], NULL, 10);
	node->memory_mb = strtoull(row->field[MEMORY], NULL, 10);
	node->weight = strtoul(row->field[WEIGHT], NULL, 10);
	ht_node_add_gres(node, row->field[GRES], &site->settings);
}

static void _add_to_partition(ht_cluster_t *cluster, row_t *row)
{
	char *star = row->field[PARTITION];
	const char *name = strsep(&star, "*");
	int index = ht_cluster_find_partition(cluster, name);
	ht_partition_t *partition =
		(index < 0) ? ht_cluster_add_partition(cluster, name)
			    : &cluster->partitions[index];

	partition->is_default = (star != NULL);
	partition->tier = strtoul(row->field[TIER], NULL, 10);
	partition->max_time = site_seconds(row->field[MAX_TIME]);
	partition->has_node[ht_cluster_find_node(cluster, row->field[NAME])] =
		true;
}

static void _read_nodes(site_t *site, char *text)
{
	row_t *rows = NULL;
	size_t count = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		row_t row;

		for (int i = 0; i < FIELDS; i++)
			row.field[i] = strsep(&line, "|");
		if (row.field[FEATURES])
			HT_PUSH(rows, count, row);
	}
	for (size_t i = 0; i < count; i++)
		_add_node(site, &rows[i]);
	for (size_t i = 0; i < count; i++)
		_add_to_partition(&site->cluster, &rows[i]);
	free(rows);
}

void site_parse_live(site_t *site, char *config, char *nodes,
		     const ht_problems_t *problems)
{
	_read_values(site, config);
	ht_settings_parse(&site->settings,
			  site_value(site, "SchedulerParameters"), problems);
	_read_nodes(site, nodes);
	ht_cluster_classify(&site->cluster, &site->settings, problems);
}

int site_load_live(site_t *site, const ht_problems_t *problems,
		   ht_error_t *error)
{
	char *config = command_output(COMMAND("scontrol", "show", "config"),
				      NULL, error);
	char *nodes;
	int status;

	if (!config)
		return -1;
	nodes = command_output(COMMAND("sinfo", "--all", "--Node", "--noheader",
				       "--format", NODE_FORMAT),
			       NULL, error);
	status = nodes ? 0 : -1;
	/* "shetero check" uses the settings even without the nodes. */
	site_parse_live(site, config, nodes, problems);
	free(config);
	free(nodes);
	return status;
}
