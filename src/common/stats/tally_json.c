/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tally as JSON: summarised for people, or whole for a state file. */
#include <math.h>

#include "src/common/stats/group.h"

/* The largest count that a double holds exactly. */
#define MAX_COUNT 9007199254740992.0
#define MAX_STORED_USERS 65536

/* Gives the total. */
static uint64_t _add_counter(json_object *json, const ht_group_t *group,
			     ht_counter_id_t id)
{
	json_object *names = ht_json_add_object(json, ht_counters[id].key);
	uint64_t total = 0;

	HT_MAP_EACH(&group->counters[id], entry) {
		const uint64_t *count = ht_map_value(entry);

		ht_json_set_integer(names, ht_map_key(entry), *count);
		total += *count;
	}
	return total;
}

static void _add_histogram(json_object *json, const ht_distribution_t *waits)
{
	json_object *bins = ht_json_add_array(json, "histogram");
	ht_bucket_t buckets[HT_MAX_BUCKETS];
	int count = ht_figure_buckets(HT_WAIT, waits, buckets);

	for (int i = 0; i < count; i++) {
		json_object *bin = json_object_new_object();

		ht_json_set_number(bin, "up_to", buckets[i].bound);
		ht_json_set_integer(bin, "count",
				    buckets[i].count -
					    (i ? buckets[i - 1].count : 0));
		json_object_array_add(bins, bin);
	}
}

static void _set_ratio(json_object *json, const char *key,
		       const ht_group_t *group, ht_sum_id_t part,
		       ht_sum_id_t whole)
{
	ht_json_set_number(json, key,
			   (group->sums[whole] > 0)
				   ? (group->sums[part] / group->sums[whole])
				   : NAN);
}

static void _summarise(json_object *json, const ht_group_t *group,
		       ht_scope_t scope)
{
	/* A member keeps its first place when it is set again. */
	ht_json_set_integer(json, "jobs", 0);
	ht_json_set_integer(json, "jobs", _add_counter(json, group, HT_STATES));
	for (int i = HT_WORKFLOWS; i <= HT_JOULES; i++)
		if (ht_figure_applies(&ht_sums[i], scope))
			ht_json_set_number(json, ht_sums[i].key,
					   group->sums[i]);
	for (int i = 0; i < HT_DISTRIBUTION_COUNT; i++) {
		const ht_figure_t *figure = &ht_distributions[i];
		json_object *summary;

		if (!ht_figure_applies(figure, scope))
			continue;
		summary = ht_distribution_summary(&group->distributions[i]);
		if (i == HT_WAIT)
			_add_histogram(summary, &group->distributions[i]);
		json_object_object_add(json, figure->key, summary);
	}
	if (ht_figure_applies(&ht_sums[HT_BUSY_WORK], scope)) {
		_set_ratio(json, "utilisation", group, HT_BUSY_WORK,
			   HT_AVAILABLE_WORK);
		_set_ratio(json, "allocation_quality", group, HT_BUSY_CPU,
			   HT_AVAILABLE_CPU);
		_set_ratio(json, "load_variance", group, HT_VARIANCE_SECONDS,
			   HT_SAMPLED_SECONDS);
	}
	for (int i = HT_PLACEMENTS; i < HT_COUNTER_COUNT; i++)
		if (ht_figure_applies(&ht_counters[i], scope))
			_add_counter(json, group, i);
	if (group->nodes) {
		ht_json_set_number(json, "factor", group->factor);
		ht_json_set_integer(json, "nodes", group->nodes);
		ht_json_set_integer(json, "cpus", group->cpus);
	}
}

json_object *ht_tally_json(const ht_tally_t *tally)
{
	json_object *json = json_object_new_object();

	ht_json_set_text(json, "format", HT_STATS_FORMAT);
	ht_json_set_integer(json, "version", HT_STATS_VERSION);
	_summarise(json, ht_map_value(tally->groups[HT_OVERALL].head),
		   HT_OVERALL);
	ht_json_set_number(json, "heterogeneity", tally->heterogeneity);
	for (int scope = HT_BY_PARTITION; scope < HT_SCOPE_COUNT; scope++) {
		json_object *groups;

		if (!ht_tally_shows(tally, scope))
			continue;
		groups = ht_json_add_object(json, ht_scopes[scope].key);
		HT_MAP_EACH(&tally->groups[scope], entry)
			_summarise(
				ht_json_add_object(groups, ht_map_key(entry)),
				ht_map_value(entry), scope);
	}
	return json;
}

/* Figures that are still zero are left out. */
static void _encode_group(json_object *json, const ht_group_t *group)
{
	for (int i = 0; i < HT_DISTRIBUTION_COUNT; i++)
		if (group->distributions[i].count)
			json_object_object_add(
				json, ht_distributions[i].key,
				ht_distribution_encode(
					&group->distributions[i]));
	for (int i = 0; i < HT_SUM_COUNT; i++)
		if (group->sums[i] > 0)
			ht_json_set_number(json, ht_sums[i].key,
					   group->sums[i]);
	for (int i = 0; i < HT_COUNTER_COUNT; i++)
		if (group->counters[i].head)
			_add_counter(json, group, i);
}

json_object *ht_tally_encode(const ht_tally_t *tally)
{
	json_object *json = json_object_new_object();

	for (int scope = 0; scope < HT_SCOPE_COUNT; scope++) {
		json_object *groups =
			ht_json_add_object(json, ht_scopes[scope].key);

		HT_MAP_EACH(&tally->groups[scope], entry)
			_encode_group(
				ht_json_add_object(groups, ht_map_key(entry)),
				ht_map_value(entry));
	}
	return json;
}

static bool _decode_counter(ht_group_t *group, ht_counter_id_t id,
			    json_object *json)
{
	json_object_iter member;

	if (!json_object_is_type(json, json_type_object))
		return false;
	json_object_object_foreachC(json, member)
	{
		double count = ht_json_get_number(json, member.key, -1);

		if ((count < 0) || (count > MAX_COUNT))
			return false;
		ht_group_count(group, id, member.key, (uint64_t) count);
	}
	return true;
}

/* Gives the key of the first figure that is damaged, or NULL. */
static const char *_decode_group(ht_group_t *group, const json_object *json)
{
	json_object *member;

	if (!json_object_is_type(json, json_type_object))
		return "a group";
	for (int i = 0; i < HT_DISTRIBUTION_COUNT; i++) {
		const char *key = ht_distributions[i].key;

		ht_distribution_free(&group->distributions[i]);
		if (json_object_object_get_ex(json, key, &member) &&
		    !ht_distribution_decode(&group->distributions[i], member))
			return key;
	}
	for (int i = 0; i < HT_SUM_COUNT; i++) {
		const char *key = ht_sums[i].key;

		if (json_object_object_get_ex(json, key, NULL))
			group->sums[i] = ht_json_get_number(json, key, -1);
		if (group->sums[i] < 0)
			return key;
	}
	for (int i = 0; i < HT_COUNTER_COUNT; i++)
		if (json_object_object_get_ex(json, ht_counters[i].key,
					      &member) &&
		    !_decode_counter(group, i, member))
			return ht_counters[i].key;
	return NULL;
}

static int _decode_scope(ht_tally_t *tally, ht_scope_t scope,
			 const json_object *json, ht_error_t *error)
{
	const char *key = ht_scopes[scope].key;
	json_object *groups = ht_json_member(json, key, json_type_object);
	json_object_iter member;

	/* Release b302aa1 counted no sizes. */
	if (!groups && (scope == HT_BY_SIZE))
		return 0;
	if (!groups)
		return HT_FAIL(error, "\"%s\" is missing", key);
	json_object_object_foreachC(groups, member)
	{
		const char *name = (scope == HT_OVERALL) ? "" : member.key;
		const char *damaged = _decode_group(
			ht_tally_group(tally, scope, name), member.val);

		if (damaged)
			return HT_FAIL(error, "%s in \"%s\" is damaged",
				       damaged, key);
	}
	return 0;
}

ht_tally_t *ht_tally_decode(const json_object *json, ht_error_t *error)
{
	ht_tally_t *tally = ht_tally_create();

	tally->user_limit = MAX_STORED_USERS;
	for (int scope = 0; scope < HT_SCOPE_COUNT; scope++) {
		if (_decode_scope(tally, scope, json, error)) {
			ht_tally_free(tally);
			return NULL;
		}
	}
	tally->user_limit = 0;
	return tally;
}
