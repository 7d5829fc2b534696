/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/spanning.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/advise/node_uses.h"
#include "src/shetero/check/placement.h"

/*
 * Keys that follow from the hardware. Partitions that differ in any other are
 * for other jobs.
 */
static const char *const hardware_keys[] = {
	"PartitionName",    "Nodes",
	"Default",	    "TRESBillingWeights",
	"DefMemPerCPU",	    "DefMemPerNode",
	"DefMemPerGPU",	    "DefCpuPerGPU",
	"MaxMemPerCPU",	    "MaxMemPerNode",
	"PriorityJobFactor"
};

typedef struct {
	size_t line;
	size_t defaults; /* how many DEFAULT lines come before */
	const ht_node_t *example; /* NULL unless it is open, and has one use and
				     one speed */
	node_use_t use;
} partition_facts_t;

typedef struct {
	proposal_t *proposal;
	const ht_cluster_t *cluster;
	partition_facts_t *facts;
	size_t *members; /* partitions that one could span, the slowest first */
	size_t member_count;
	unsigned added;
} spanner_t;

static const conf_line_t *_line(const spanner_t *spanner, size_t partition)
{
	return &spanner->proposal->edit.conf
			->lines[spanner->facts[partition].line];
}

static const ht_node_t *_example(const ht_cluster_t *cluster,
				 const ht_partition_t *partition,
				 const node_use_t *uses)
{
	const ht_node_t *first = NULL;

	for (size_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];

		if (!partition->has_node[i])
			continue;
		first = first ? first : node;
		if ((uses[i] != uses[first - cluster->nodes]) ||
		    node_is_faster(cluster, node, first) ||
		    node_is_faster(cluster, first, node))
			return NULL;
	}
	return first;
}

static void _read_facts(spanner_t *spanner)
{
	const conf_t *conf = spanner->proposal->edit.conf;
	node_use_t *uses = node_uses(spanner->cluster);
	size_t defaults = 0;

	for (size_t i = 0; i < conf->count; i++) {
		const conf_line_t *line = &conf->lines[i];
		const char *name = conf_subject(line, "PartitionName"),
			   *state = conf_value(line, "State");
		int index =
			name ? ht_cluster_find_partition(spanner->cluster, name)
			     : -1;
		partition_facts_t facts = { .line = i, .defaults = defaults };

		defaults += name && (index < 0);
		if (index < 0)
			continue;
		if (!conf_is_yes(conf_value(line, "Hidden")) &&
		    (!state || conf_is_yes(state)) &&
		    (facts.example = _example(
			     spanner->cluster,
			     &spanner->cluster->partitions[index], uses)))
			facts.use =
				uses[facts.example - spanner->cluster->nodes];
		spanner->facts[index] = facts;
	}
	free(uses);
}

static bool _has_policy_of(const conf_line_t *line, const conf_line_t *other)
{
	for (size_t i = 0; i < other->count; i++) {
		const char *key = other->pairs[i].key,
			   *value = conf_value(line, key);
		bool is_policy = true;

		for (size_t k = 0; k < HT_COUNT(hardware_keys); k++)
			is_policy &= (strcasecmp(key, hardware_keys[k]) != 0);
		if (is_policy &&
		    (!value ||
		     (strcasecmp(value, conf_value(other, key)) != 0)))
			return false;
	}
	return true;
}

static bool _have_one_policy(const spanner_t *spanner, size_t a, size_t b)
{
	return (spanner->facts[a].defaults == spanner->facts[b].defaults) &&
	       _has_policy_of(_line(spanner, a), _line(spanner, b)) &&
	       _has_policy_of(_line(spanner, b), _line(spanner, a));
}

/* Gives whether they differ in speed. */
static bool _gather_members(spanner_t *spanner, size_t first)
{
	const partition_facts_t *facts = spanner->facts;
	bool differ = false;

	spanner->member_count = 0;
	for (size_t i = first; i < spanner->cluster->partition_count; i++) {
		if (!facts[i].example || (facts[i].use != facts[first].use) ||
		    !_have_one_policy(spanner, first, i))
			continue;
		spanner->members[spanner->member_count++] = i;
		differ |= node_is_faster(spanner->cluster, facts[i].example,
					 facts[*spanner->members].example);
		if (node_is_faster(spanner->cluster,
				   facts[*spanner->members].example,
				   facts[i].example)) {
			spanner->members[spanner->member_count - 1] =
				*spanner->members;
			*spanner->members = i;
			differ = true;
		}
	}
	return differ;
}

static bool _covers_members(const spanner_t *spanner,
			    const ht_partition_t *partition)
{
	for (size_t m = 0; m < spanner->member_count; m++)
		for (size_t i = 0; i < spanner->cluster->node_count; i++)
			if (spanner->cluster->partitions[spanner->members[m]]
				    .has_node[i] &&
			    !partition->has_node[i])
				return false;
	return true;
}

/*
 * The slowest partition's rates, and the others' for their own GPU types. Free
 * it; it may be NULL.
 */
static char *_billing_weights(const spanner_t *spanner)
{
	char *weights =
		ht_strdup(spanner->cluster->partitions[*spanner->members]
				  .billing_weights);

	for (size_t m = 1; weights && (m < spanner->member_count); m++) {
		char *own = ht_strdup(
			     spanner->cluster->partitions[spanner->members[m]]
				     .billing_weights),
		     *rest = own;

		for (const char *item; (item = strsep(&rest, ","));) {
			char *key = ht_strndup(item, strcspn(item, "=") + 1);

			if (strchr(key, ':') && !strcasestr(weights, key))
				ht_append_item(&weights, ",", "%s", item);
			free(key);
		}
		free(own);
	}
	return weights;
}

/* Gives its name, which the caller frees. */
static char *_add_partition(spanner_t *spanner, bool is_default,
			    const char *reason)
{
	const conf_line_t *model = _line(spanner, *spanner->members);
	char *name = NULL, *nodes = NULL, *weights = _billing_weights(spanner),
	     *text = NULL;
	size_t last = 0;

	do {
		free(name);
		name = spanner->added++ ? ht_format("any%u", spanner->added)
					: ht_strdup("any");
	} while (ht_cluster_find_partition(spanner->cluster, name) >= 0);
	for (size_t m = 0; m < spanner->member_count; m++) {
		const char *own = conf_value(
			_line(spanner, spanner->members[m]), "Nodes");

		ht_append_item(&nodes, ",", "%s", own ? own : "ALL");
		last = HT_MAX(last, spanner->facts[spanner->members[m]].line);
	}
	conf_append_pair(&text, "PartitionName", name);
	conf_append_pair(&text, "Nodes", nodes);
	for (size_t i = 1; i < model->count; i++)
		if (!strcasestr(" Nodes Default TRESBillingWeights",
				model->pairs[i].key))
			conf_append_pair(&text, model->pairs[i].key,
					 model->pairs[i].value);
	if (weights)
		conf_append_pair(&text, "TRESBillingWeights", weights);
	if (is_default)
		conf_append_pair(&text, "Default", "YES");
	conf_edit_add(&spanner->proposal->edit, last, text, reason);
	free(nodes);
	free(weights);
	free(text);
	return name;
}

static void _span_members(spanner_t *spanner)
{
	const ht_partition_t *partitions = spanner->cluster->partitions;
	size_t spanning = SIZE_MAX, old_default = SIZE_MAX;
	char *names, *reason, *name;

	for (size_t i = 0; i < spanner->cluster->partition_count; i++) {
		if (!_covers_members(spanner, &partitions[i]))
			continue;
		/*
		 * Beside a default that spans them, they are for those who ask,
		 * such as their owners.
		 */
		if (partitions[i].is_default)
			return;
		spanning = _have_one_policy(spanner, i, *spanner->members)
				   ? i
				   : spanning;
	}
	names = ht_strdup(partitions[*spanner->members].name);
	for (size_t m = 1; m < spanner->member_count; m++)
		ht_append_item(&names, ", ", "%s",
			       partitions[spanner->members[m]].name);
	for (size_t m = 0; m < spanner->member_count; m++)
		if (partitions[spanner->members[m]].is_default)
			old_default = spanner->members[m];
	reason = ht_format(
		"The partitions %s have one speed each, which leaves nothing "
		"to choose. Jobs should go to one that spans them.",
		names);
	name = (spanning == SIZE_MAX)
		       ? _add_partition(spanner, old_default != SIZE_MAX,
					reason)
		       : ht_strdup(partitions[spanning].name);
	if (old_default != SIZE_MAX)
		conf_edit_set(&spanner->proposal->edit,
			      spanner->facts[old_default].line, "Default", "NO",
			      reason);
	if ((old_default != SIZE_MAX) && (spanning != SIZE_MAX))
		conf_edit_set(&spanner->proposal->edit,
			      spanner->facts[spanning].line, "Default", "YES",
			      reason);
	for (size_t m = 0; m < spanner->member_count; m++)
		spanner->proposal->moves[spanner->members[m]] = ht_strdup(name);
	free(names);
	free(reason);
	free(name);
}

void spanning_propose(proposal_t *proposal)
{
	const ht_cluster_t *cluster = &proposal->present.cluster;
	spanner_t spanner = { .proposal = proposal,
			      .cluster = cluster,
			      .facts = ht_alloc(cluster->partition_count,
						sizeof(partition_facts_t)),
			      .members = ht_alloc(cluster->partition_count,
						  sizeof(size_t)) };

	_read_facts(&spanner);
	for (size_t i = 0; i < cluster->partition_count; i++) {
		if (!spanner.facts[i].example)
			continue;
		if (_gather_members(&spanner, i))
			_span_members(&spanner);
		for (size_t m = 0; m < spanner.member_count; m++)
			spanner.facts[spanner.members[m]].example = NULL;
	}
	free(spanner.facts);
	free(spanner.members);
}
