/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/config/conf_nodes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"
#include "src/shetero/formats/config/select_rules.h"
#include "src/shetero/formats/hostlist.h"

/* The keys that DEFAULT lines can set, and that matter here. */
typedef enum {
	CPUS,
	PROCS,
	BOARDS,
	SOCKETS,
	SOCKETS_PER_BOARD,
	CORES,
	THREADS,
	MEMORY,
	WEIGHT,
	PRIORITY,
	TIER,
	SPECIAL_CORES,
	SPECIAL_MEMORY,
	NUMBERS,
	FEATURES = NUMBERS,
	GRES,
	STATE,
	NODES,
	IS_DEFAULT,
	MAX_TIME,
	BILLING,
	SPECIAL_CPUS,
	KEYS
} conf_key_t;

static const char *const names[KEYS] = { "CPUs",
					 "Procs",
					 "Boards",
					 "Sockets",
					 "SocketsPerBoard",
					 "CoresPerSocket",
					 "ThreadsPerCore",
					 "RealMemory",
					 "Weight",
					 "Priority",
					 "PriorityTier",
					 "CoreSpecCount",
					 "MemSpecLimit",
					 "Features",
					 "Gres",
					 "State",
					 "Nodes",
					 "Default",
					 "MaxTime",
					 "TRESBillingWeights",
					 "CpuSpecList" };

/* The node keys of Slurm 22.05 to 26.05 that do not matter here. */
static const char other_node_keys[] =
	",bcastaddr,cpubind,feature,gresconf"
	",nodeaddr,nodehostname,nodename,parameters,port,reason"
	",restrictedcorespergpu,tmpdisk,topology,tresweights,";

typedef struct {
	const char *text[KEYS]; /* NULL if unset */
	uint64_t number[NUMBERS];
	ht_select_rules_t rules; /* of a partition */
} values_t;

typedef struct {
	const char *name;
	const conf_line_t *line;
	const values_t *values;
} pending_t;

typedef struct {
	ht_cluster_t *cluster;
	const ht_problems_t *problems;
	ht_error_t *error;
	pool_t pool;
	pending_t *nodes;
	size_t node_count;
	ht_map_t future; /* the names of nodes that do not exist yet */
	ht_map_t sets; /* to an array of bool, by node */
} node_reader_t;

static int _read_values(node_reader_t *reader, const conf_line_t *line,
			values_t *values)
{
	for (conf_key_t key = 0; key < KEYS; key++) {
		const char *text = conf_value(line, names[key]);
		uint64_t most = ((key == MEMORY) || (key == SPECIAL_MEMORY))
					? ((uint64_t) 1 << 50)
				: (key == WEIGHT) ? UINT32_MAX
						  : UINT16_MAX;

		if ((key == FEATURES) && conf_value(line, "Feature"))
			text = conf_value(line, "Feature");
		if (!text)
			continue;
		values->text[key] = text;
		if ((key < NUMBERS) &&
		    !conf_parse_number(text, most, &values->number[key]))
			return CONF_FAIL(
				reader->error, line,
				"%s=%s is not a whole number from 0 to %ju",
				names[key], text, (uintmax_t) most);
	}
	return 0;
}

/* A misspelt Features would silently make a fast node slow. */
static void _warn_of_unknown_keys(node_reader_t *reader,
				  const conf_line_t *line)
{
	for (size_t i = 0; i < line->count; i++) {
		const char *key = line->pairs[i].key;
		char *item = ht_format(",%s,", key);
		bool known = strcasestr(other_node_keys, item);

		for (conf_key_t k = 0; !known && (k < KEYS); k++)
			known = !strcasecmp(key, names[k]);
		if (!known)
			ht_problem(reader->problems,
				   "%s:%u: unknown node key %s is ignored",
				   line->path, line->number, key);
		free(item);
	}
}

/* Slurm fills in what is missing, and overrules CPUs that fit no layout. */
static void _set_layout(ht_node_t *node, const values_t *values)
{
	const uint64_t *given = values->number;
	uint64_t cores = HT_MAX(given[CORES], 1);
	uint64_t per_socket = cores * HT_MAX(given[THREADS], 1);
	uint64_t cpus = given[values->text[CPUS] ? CPUS : PROCS];
	uint64_t sockets = HT_MAX(given[BOARDS], 1);

	if (given[SOCKETS_PER_BOARD])
		sockets *= given[SOCKETS_PER_BOARD];
	else if (given[SOCKETS])
		sockets = given[SOCKETS];
	else if (cpus && !(cpus % per_socket))
		sockets = cpus / per_socket;
	if ((cpus != sockets) && (cpus != (sockets * cores)))
		cpus = sockets * per_socket;
	node->cpus = HT_MAX(HT_MIN(cpus, UINT16_MAX), 1);
	node->sockets = HT_MIN(sockets, node->cpus);
	if (cpus == sockets * per_socket)
		node->threads = HT_MIN(per_socket / cores, node->cpus);
}

/* The CPUs of a list such as "0-3,8". */
static uint64_t _count_listed(const char *list)
{
	char *bracketed = ht_format("[%s]", list);
	hostlist_t ids = { 0 };
	ht_error_t ignored;
	uint64_t count;

	hostlist_expand(&ids, bracketed, &ignored);
	count = ids.count;
	hostlist_free(&ids);
	free(bracketed);
	return count;
}

/* Takes off what the node keeps for its own daemons. */
static void _specialise(ht_node_t *node, const values_t *values)
{
	uint64_t cores = values->number[SPECIAL_CORES];

	if (values->text[SPECIAL_CPUS])
		cores = (_count_listed(values->text[SPECIAL_CPUS]) +
			 node->threads - 1) /
			node->threads;
	if (cores * node->threads < node->cpus)
		node->cpus -= cores * node->threads;
	if (values->number[SPECIAL_MEMORY] < node->memory_mb)
		node->memory_mb -= values->number[SPECIAL_MEMORY];
}

static int _expand(node_reader_t *reader, const conf_line_t *line,
		   const char *text, hostlist_t *list)
{
	if (!hostlist_expand(list, text, reader->error))
		return 0;
	hostlist_free(list);
	return CONF_FAIL(reader->error, line, "%s", reader->error->text);
}

static int _read_node_line(node_reader_t *reader, const conf_line_t *line,
			   values_t *defaults)
{
	values_t *values = defaults;
	hostlist_t list = { 0 };
	bool too_many;

	_warn_of_unknown_keys(reader, line);
	if (strcasecmp(line->pairs[0].value, "DEFAULT") != 0)
		values = pool_copy(&reader->pool, defaults, 1, sizeof(*values));
	if (_read_values(reader, line, values))
		return -1;
	if (values == defaults)
		return 0;
	if (_expand(reader, line, line->pairs[0].value, &list))
		return -1;
	too_many = (reader->node_count + list.count) > CONF_MAX_NODES;
	for (size_t i = 0; !too_many && (i < list.count); i++)
		HT_PUSH(reader->nodes, reader->node_count,
			(pending_t){ pool_text(&reader->pool, list.names[i]),
				     line, values });
	hostlist_free(&list);
	if (too_many)
		return CONF_FAIL(reader->error, line,
				 "more than the limit of %d nodes",
				 CONF_MAX_NODES);
	return 0;
}

static int _compare_names(const void *left, const void *right)
{
	const pending_t *a = left, *b = right;
	int order = strverscmp(a->name, b->name);

	return order ? order : HT_COMPARE(a->line, b->line);
}

static int _add_nodes(node_reader_t *reader, const ht_settings_t *settings)
{
	if (!reader->nodes)
		return 0;
	qsort(reader->nodes, reader->node_count, sizeof(*reader->nodes),
	      _compare_names);
	for (size_t i = 0; i < reader->node_count; i++) {
		pending_t *next = &reader->nodes[i];
		const values_t *values = next->values;
		const char *state = values->text[STATE];
		ht_node_t *node;

		if (i && !strcmp(next->name, next[-1].name))
			return CONF_FAIL(reader->error, next->line,
					 "node %s is already defined at %s:%u",
					 next->name, next[-1].line->path,
					 next[-1].line->number);
		if (state && !strcasecmp(state, "FUTURE")) {
			ht_map_put(&reader->future, HT_TEXT_KEY(next->name),
				   next);
			continue;
		}
		node = ht_cluster_add_node(reader->cluster, next->name,
					   values->text[FEATURES]);
		_set_layout(node, values);
		node->memory_mb = HT_MAX(values->number[MEMORY], 1);
		_specialise(node, values);
		if (values->text[WEIGHT])
			node->weight = values->number[WEIGHT];
		ht_node_add_gres(node, values->text[GRES], settings);
	}
	return 0;
}

static void _mark_feature(const ht_cluster_t *cluster, const char *feature,
			  bool *has_node)
{
	for (size_t i = 0; feature && (i < cluster->node_count); i++)
		has_node[i] |=
			cluster->nodes[i].features &&
			ht_list_has(cluster->nodes[i].features, ',', feature);
}

/* A name in the list is a node, a node set, "feature{NAME}", or ALL. */
static int _mark_nodes(node_reader_t *reader, const conf_line_t *line,
		       const char *text, bool *has_node)
{
	const ht_cluster_t *cluster = reader->cluster;
	hostlist_t list = { 0 };
	int status = text ? _expand(reader, line, text, &list) : 0;

	for (size_t i = 0; !status && (i < list.count); i++) {
		char *name = list.names[i];
		const char *feature = ht_after_prefix(name, "feature{");
		const bool *set = ht_map_get(&reader->sets, HT_TEXT_KEY(name));
		int index = ht_cluster_find_node(cluster, name);

		if (feature && (name[strlen(name) - 1] == '}')) {
			name[strlen(name) - 1] = '\0';
			_mark_feature(cluster, feature, has_node);
			continue;
		}
		if (index >= 0)
			has_node[index] = true;
		else if (set || !strcasecmp(name, "ALL"))
			for (size_t k = 0; k < cluster->node_count; k++)
				has_node[k] |= !set || set[k];
		else if (!ht_map_get(&reader->future, HT_TEXT_KEY(name)))
			status = CONF_FAIL(reader->error, line,
					   "no NodeName line defines node %s",
					   name);
	}
	hostlist_free(&list);
	return status;
}

static int _add_set(node_reader_t *reader, const conf_line_t *line)
{
	const ht_cluster_t *cluster = reader->cluster;
	const char *feature = conf_value(line, "Feature");
	const char *name = line->pairs[0].value;
	bool *set = ht_map_get(&reader->sets, HT_TEXT_KEY(name));

	if (ht_map_count(&reader->sets) == CONF_MAX_GROUPS)
		return CONF_FAIL(reader->error, line,
				 "more than the limit of %d node sets",
				 CONF_MAX_GROUPS);
	if (!set)
		set = pool_alloc(&reader->pool, cluster->node_count + 1, 1);
	_mark_feature(cluster, feature, set);
	ht_map_put(&reader->sets, HT_TEXT_KEY(name), set);
	return _mark_nodes(reader, line, conf_value(line, "Nodes"), set);
}

static int _add_partition(node_reader_t *reader, const conf_line_t *line,
			  const values_t *values)
{
	ht_cluster_t *cluster = reader->cluster;
	const char *name = line->pairs[0].value,
		   *limit = values->text[MAX_TIME];
	ht_partition_t *partition;
	double seconds = 0;

	if (ht_cluster_find_partition(cluster, name) >= 0)
		return CONF_FAIL(reader->error, line,
				 "partition %s is defined twice", name);
	if (cluster->partition_count == CONF_MAX_GROUPS)
		return CONF_FAIL(reader->error, line,
				 "more than the limit of %d partitions",
				 CONF_MAX_GROUPS);
	if (limit && !conf_is_unlimited(limit) && (strcmp(limit, "-1") != 0) &&
	    !ht_parse_duration(limit, 60, &seconds))
		return CONF_FAIL(reader->error, line,
				 "MaxTime=%s is not a time such as 2-12:00:00",
				 limit);
	partition = ht_cluster_add_partition(cluster, name);
	partition->max_time = 60 * ceil(fmax(seconds, 0) / 60);
	partition->rules = values->rules;
	partition->billing_weights = ht_strdup(values->text[BILLING]);
	if (values->text[PRIORITY] || values->text[TIER])
		partition->tier =
			values->number[values->text[PRIORITY] ? PRIORITY
							      : TIER];
	if (conf_is_yes(values->text[IS_DEFAULT]))
		for (size_t i = 0; i < cluster->partition_count; i++)
			cluster->partitions[i].is_default =
				&cluster->partitions[i] == partition;
	return _mark_nodes(reader, line, values->text[NODES],
			   partition->has_node);
}

static int _read_partition_line(node_reader_t *reader, const conf_line_t *line,
				values_t *defaults)
{
	bool is_default = !strcasecmp(line->pairs[0].value, "DEFAULT");
	values_t own = *defaults, *values = is_default ? defaults : &own;

	if (_read_values(reader, line, values) ||
	    select_rules_read(&values->rules, line, reader->error))
		return -1;
	return is_default ? 0 : _add_partition(reader, line, values);
}

static int _read(node_reader_t *reader, const conf_t *conf,
		 const ht_settings_t *settings)
{
	values_t node_defaults = { 0 },
		 partition_defaults = { .rules = reader->cluster->rules };
	const conf_line_t *lines = conf->lines;

	for (size_t i = 0; i < conf->count; i++)
		if (conf_subject(&lines[i], "NodeName") &&
		    _read_node_line(reader, &lines[i], &node_defaults))
			return -1;
	if (_add_nodes(reader, settings))
		return -1;
	for (size_t i = 0; i < conf->count; i++)
		if (conf_subject(&lines[i], "NodeSet") &&
		    _add_set(reader, &lines[i]))
			return -1;
	for (size_t i = 0; i < conf->count; i++)
		if (conf_subject(&lines[i], "PartitionName") &&
		    _read_partition_line(reader, &lines[i],
					 &partition_defaults))
			return -1;
	return 0;
}

int conf_add_nodes(ht_cluster_t *cluster, const conf_t *conf,
		   const ht_settings_t *settings, const ht_problems_t *problems,
		   ht_error_t *error)
{
	node_reader_t reader = { .cluster = cluster,
				 .problems = problems,
				 .error = error };
	int status = _read(&reader, conf, settings);

	ht_map_clear(&reader.future, NULL);
	ht_map_clear(&reader.sets, NULL);
	free(reader.nodes);
	pool_free(&reader.pool);
	return status;
}
