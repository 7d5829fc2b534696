/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/model/job_spec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"
#include "src/shetero/formats/hostlist.h"

#define MAX_MINUTES 1e9
#define MAX_BRACKETS 32

bool job_spec_set_time(job_spec_t *spec, const char *text)
{
	double seconds;

	if (!ht_parse_duration(text, 60, &seconds) || (seconds <= 0) ||
	    (seconds > (MAX_MINUTES * 60)))
		return false;
	spec->minutes = (uint32_t) ceil(seconds / 60);
	return true;
}

void job_spec_override(job_spec_t *spec, const job_spec_t *over)
{
	ht_request_override(&spec->request, &over->request);
	if (over->minutes)
		spec->minutes = over->minutes;
	if (over->partition)
		spec->partition = over->partition;
}

bool job_spec_same_partition(const job_spec_t *a, const job_spec_t *b)
{
	if (!a->partition || !b->partition)
		return a->partition == b->partition;
	return !strcmp(a->partition, b->partition);
}

bool job_spec_names(const job_spec_t *spec, const ht_cluster_t *cluster,
		    size_t partition)
{
	if (spec->partition)
		return ht_list_has(spec->partition, ',',
				   cluster->partitions[partition].name);
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].is_default)
			return i == partition;
	return true;
}

/*
 * As in Slurm, & and | bind alike, from the left. Counts and square brackets
 * say how a job's nodes relate, so one node needs only some of what they list.
 */
static bool _has_features(const ht_node_t *node, const char *constraint)
{
	struct {
		bool value, or_next, square;
	} levels[MAX_BRACKETS] = { { .value = true } }, *level = levels;

	for (const char *at = constraint; *at;) {
		size_t length = strcspn(at, "&,|()[]");
		bool value;

		if (length) {
			char *name = ht_strndup(
				at, HT_MIN(length, strcspn(at, "*")));

			value = node->features &&
				ht_list_has(node->features, ',', name);
			free(name);
			at += length;
			if (at[-(ptrdiff_t) length] == '*')
				continue;
		} else if (strchr(")]", *at++) && (level > levels)) {
			value = level->value;
			level--;
		} else {
			if (strchr("([", at[-1]) &&
			    (level < &levels[MAX_BRACKETS - 1])) {
				level++;
				level->value = true;
				level->or_next = false;
				level->square = (at[-1] == '[');
			} else {
				level->or_next =
					level->square || (at[-1] == '|');
			}
			continue;
		}
		level->value = level->or_next ? (level->value || value)
					      : (level->value && value);
	}
	return levels[0].value;
}

static void _mark(const ht_cluster_t *cluster, const char *names, bool *nodes,
		  bool value)
{
	hostlist_t list = { 0 };
	ht_error_t ignored;

	if (names)
		hostlist_expand(&list, names, &ignored);
	for (size_t i = 0; i < list.count; i++) {
		int node = ht_cluster_find_node(cluster, list.names[i]);

		if (node >= 0)
			nodes[node] = value;
	}
	hostlist_free(&list);
}

static const char *_or_empty(const char *text)
{
	return text ? text : "";
}

const bool *job_spec_reach(const job_spec_t *spec, const ht_cluster_t *cluster,
			   ht_map_t *cache)
{
	bool *reach;
	char *key;

	if (!spec->constraint && !spec->nodelist && !spec->exclude)
		return NULL;
	key = ht_format("%s\n%s\n%s", _or_empty(spec->constraint),
			_or_empty(spec->nodelist), _or_empty(spec->exclude));
	if (!(reach = ht_map_get(cache, HT_TEXT_KEY(key)))) {
		reach = ht_alloc(cluster->node_count, sizeof(*reach));
		memset(reach, !spec->nodelist, cluster->node_count);
		_mark(cluster, spec->nodelist, reach, true);
		_mark(cluster, spec->exclude, reach, false);
		for (size_t i = 0;
		     spec->constraint && (i < cluster->node_count); i++)
			reach[i] &= _has_features(&cluster->nodes[i],
						  spec->constraint);
		ht_map_put(cache, HT_TEXT_KEY(key), reach);
	}
	free(key);
	return reach;
}

static bool _is_too_long(const job_spec_t *spec,
			 const ht_partition_t *partition)
{
	return partition->max_time &&
	       (spec->minutes * 60.0 > partition->max_time);
}

const ht_select_rules_t *job_spec_rules_on(const job_spec_t *spec,
					   const ht_cluster_t *cluster,
					   const bool *reach, uint32_t node)
{
	for (size_t i = 0;
	     (!reach || reach[node]) && (i < cluster->partition_count); i++) {
		const ht_partition_t *partition = &cluster->partitions[i];

		if (partition->has_node[node] &&
		    job_spec_names(spec, cluster, i) &&
		    !_is_too_long(spec, partition))
			return &partition->rules;
	}
	return NULL;
}

static void _explain_no_node(const job_spec_t *spec,
			     const ht_cluster_t *cluster, ht_error_t *reason)
{
	job_spec_t untimed = *spec;
	bool is_named = false, is_admitted = false;

	untimed.minutes = 0;
	for (uint32_t i = 0; i < cluster->node_count; i++) {
		is_named |= !!job_spec_rules_on(&untimed, cluster, NULL, i);
		is_admitted |= !!job_spec_rules_on(spec, cluster, NULL, i);
	}
	if (!is_named)
		ht_error_set(reason, "there is no node");
	else if (!is_admitted)
		ht_error_set(reason, "%u minutes are more than MaxTime",
			     spec->minutes);
	else if (spec->constraint)
		ht_error_set(reason, "no allowed node has the feature \"%s\"",
			     spec->constraint);
	else
		ht_error_set(reason, "--nodelist and --exclude leave no node");
}

/* It names what the node that comes nearest lacks. */
static void _explain(const job_spec_t *spec, const ht_cluster_t *cluster,
		     const bool *reach, ht_error_t *reason)
{
	const ht_request_t *request = &spec->request;
	ht_job_part_t part = ht_least_part(request);
	int nearest = -1;

	for (uint32_t i = 0; i < cluster->node_count; i++) {
		const ht_select_rules_t *rules =
			job_spec_rules_on(spec, cluster, reach, i);
		ht_resources_t idle = ht_node_capacity(&cluster->nodes[i]),
			       holds;
		int shortage = rules ? (int) ht_grant(rules, request, part,
						      &cluster->nodes[i], &idle,
						      &holds)
				     : -1;

		nearest = HT_MAX(nearest, shortage);
	}
	if (nearest < 0)
		_explain_no_node(spec, cluster, reason);
	else if (nearest == HT_LACKS_GPUS)
		ht_error_set(reason, "no allowed node has %u %sof %s",
			     request->gpus, request->shards ? "shards " : "",
			     request->gpu);
	else if (nearest == HT_LACKS_CPUS)
		ht_error_set(reason, "no suitable node has %.0f CPUs",
			     ceil(ht_request_cpus(request) * part.tasks /
				  ht_request_tasks(request)));
	else if ((nearest == HT_LACKS_MEMORY) &&
		 (request->memory_per == HT_PER_NODE))
		ht_error_set(reason, "no suitable node has %ju MB",
			     (uintmax_t) request->memory_mb);
	else if (nearest == HT_LACKS_MEMORY)
		ht_error_set(reason, "no suitable node has enough memory");
	else
		ht_error_set(
			reason,
			"it needs %u node%s and %.0f CPUs or more, and the "
			"suitable nodes are too few",
			ht_request_nodes(request),
			(ht_request_nodes(request) == 1) ? "" : "s",
			ht_request_cpus(request));
	if (spec->partition)
		ht_error_set(reason, "%s in partition %s", reason->text,
			     spec->partition);
}

uint32_t job_spec_check(const job_spec_t *spec, const ht_cluster_t *cluster,
			const bool *reach, ht_error_t *reason)
{
	ht_allocation_t allocation = { 0 };
	uint32_t nodes = 0;
	uint32_t *usable =
		ht_realloc(NULL, cluster->node_count, sizeof(*usable));

	for (size_t i = 0; !nodes && (i < cluster->partition_count); i++) {
		const ht_partition_t *partition = &cluster->partitions[i];
		size_t count = 0;

		if (!job_spec_names(spec, cluster, i) ||
		    _is_too_long(spec, partition))
			continue;
		for (uint32_t node = 0; node < cluster->node_count; node++)
			if (partition->has_node[node] &&
			    (!reach || reach[node]))
				usable[count++] = node;
		ht_allocation_begin(&allocation, &partition->rules,
				    &spec->request);
		if (ht_allocation_on_idle(&allocation, cluster, usable, count))
			nodes = allocation.count;
	}
	ht_allocation_free(&allocation);
	free(usable);
	if (!nodes && reason)
		_explain(spec, cluster, reach, reason);
	return nodes;
}
