/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/speeds.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/cli.h"
#include "src/shetero/stats/files.h"

typedef struct {
	const ht_cluster_t *cluster;
	const ht_subject_t *kind;
	char *user;
	ht_estimate_t estimate;
} learned_kind_t;

static int _by_user_and_kind(const void *left, const void *right)
{
	const ht_subject_t *a = left, *b = right;
	int order = (a->uid != b->uid) ? HT_COMPARE(a->uid, b->uid)
				       : strcmp(a->kind, b->kind);

	if (!order)
		order = HT_COMPARE(!!a->gpu, !!b->gpu);
	return order ? order : HT_COMPARE(a->size, b->size);
}

static void _add_rows(table_t *table, const learned_kind_t *learned)
{
	const ht_subject_t *kind = learned->kind;

	HT_EACH_CLASS(ht_classes_for(learned->cluster, kind->gpu), c) {
		const ht_class_t *class = &learned->cluster->classes[c];

		table_cell(table, "%s", learned->user);
		table_cell(table, "%s", kind->kind);
		table_cell(table, "%s=%u", kind->gpu ? "gpu" : "cpu",
			   kind->size);
		table_cell(table, "%u", learned->estimate.samples);
		table_cell(table, "%s", class->name);
		table_cell(table, "%.3g", ht_class_factor(class, kind->gpu));
		table_cell(table, "%.3g", learned->estimate.speed[c]);
	}
}

static json_object *_to_json(const learned_kind_t *learned)
{
	const ht_subject_t *kind = learned->kind;
	json_object *json = json_object_new_object(), *classes;

	ht_json_set_text(json, "user", learned->user);
	ht_json_set_text(json, "kind", kind->kind);
	ht_json_set_integer(json, kind->gpu ? "gpus" : "cpus", kind->size);
	ht_json_set_integer(json, "runs", learned->estimate.samples);
	ht_json_set_number(json, "work", learned->estimate.work);
	classes = ht_json_add_object(json, "classes");
	HT_EACH_CLASS(ht_classes_for(learned->cluster, kind->gpu), c) {
		const ht_class_t *class = &learned->cluster->classes[c];
		json_object *entry = ht_json_add_object(classes, class->name);

		ht_json_set_number(entry, "factor",
				   ht_class_factor(class, kind->gpu));
		ht_json_set_number(entry, "speed", learned->estimate.speed[c]);
	}
	return json;
}

void speeds_print(const char *directory, const stats_filter_t *filter,
		  const table_style_t *style)
{
	table_t *table =
		style ? table_create(
				"User,Kind,Size,>Runs,Class,>Factor,>Speed",
				style)
		      : NULL;
	json_object *json = json_object_new_object(), *list;
	ht_history_t *history;
	ht_subject_t *kinds;
	site_t site = { 0 };
	ht_error_t error;
	size_t count;

	if (stats_load_site(&site, &error) ||
	    !(history = stats_read_history(&site, directory, &error)))
		cli_die("%s", error.text);
	if ((count = ht_history_kinds(history, &kinds)))
		qsort(kinds, count, sizeof(*kinds), _by_user_and_kind);
	ht_json_set_integer(json, "version", 1);
	list = ht_json_add_array(json, "kinds");
	for (size_t i = 0; i < count; i++) {
		learned_kind_t learned = { .cluster = &site.cluster,
					   .kind = &kinds[i] };

		if (filter->uids.head &&
		    !ht_map_get(&filter->uids, HT_KEY(kinds[i].uid)))
			continue;
		learned.user = stats_user_name(kinds[i].uid);
		ht_history_estimate(history, &site.cluster, &kinds[i],
				    &learned.estimate);
		if (table)
			_add_rows(table, &learned);
		else
			json_object_array_add(list, _to_json(&learned));
		free(learned.user);
	}
	if (table)
		table_print(table);
	else
		puts(ht_json_pretty(json));
	json_object_put(json);
	free(kinds);
	ht_history_destroy(history);
	site_free(&site);
}
