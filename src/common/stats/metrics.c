/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tally in Prometheus's text format. Each scope has metric names of its own,
 * so that sum() over a metric never counts a job twice.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/stats/group.h"

#define PREFIX "slurm_hetero_"

/* A metric, and the group whose series are being written. */
typedef struct {
	FILE *out;
	char name[128];
	const char *scope_label; /* NULL if there is none */
	const char *group;
} metric_family_t;

/* The values are printable already. */
static void _print_label(FILE *out, char before, const char *label,
			 const char *value)
{
	fprintf(out, "%c%s=\"", before, label);
	for (; *value; value++) {
		if ((*value == '"') || (*value == '\\'))
			fputc('\\', out);
		fputc(*value, out);
	}
	fputc('"', out);
}

static void _print_series(const metric_family_t *family, const char *suffix,
			  const char *label, const char *label_value,
			  double value)
{
	FILE *out = family->out;

	fprintf(out, "%s%s", family->name, suffix);
	if (family->scope_label)
		_print_label(out, '{', family->scope_label, family->group);
	if (label)
		_print_label(out, family->scope_label ? ',' : '{', label,
			     label_value);
	fputs((family->scope_label || label) ? "} " : " ", out);
	if (isnan(value))
		fputs("NaN\n", out);
	else /* with the stored digits, or a restart could look like a reset */
		fprintf(out, "%.13g\n", value);
}

static metric_family_t _start_family(FILE *out, ht_scope_t scope,
				     const char *name, const char *type,
				     const char *help)
{
	const char *label = ht_scopes[scope].label;
	metric_family_t family = { .out = out, .scope_label = label };

	snprintf(family.name, sizeof(family.name), PREFIX "%s%s%s%s",
		 label ? label : "", label ? "_" : "", name,
		 strcmp(type, "counter") ? "" : "_total");
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", family.name, help,
		family.name, type);
	return family;
}

static void _print_buckets(const metric_family_t *family,
			   ht_distribution_id_t id,
			   const ht_distribution_t *distribution)
{
	ht_bucket_t buckets[HT_MAX_BUCKETS];
	int count = ht_figure_buckets(id, distribution, buckets);

	for (int i = 0; i < count; i++) {
		char bound[32] = "+Inf";

		if (isfinite(buckets[i].bound))
			snprintf(bound, sizeof(bound), "%g", buckets[i].bound);
		_print_series(family, "_bucket", "le", bound, buckets[i].count);
	}
}

static void _print_quantiles(const metric_family_t *family,
			     const ht_distribution_t *distribution)
{
	static const double shares[] = { 0.5, 0.95, 0.99 };

	for (size_t i = 0; i < HT_COUNT(shares); i++) {
		char share[32];

		snprintf(share, sizeof(share), "%g", shares[i]);
		_print_series(
			family, "", "quantile", share,
			ht_distribution_quantile(distribution, shares[i]));
	}
}

static void _print_distribution(FILE *out, const ht_map_t *groups,
				ht_scope_t scope, ht_distribution_id_t id)
{
	const ht_figure_t *figure = &ht_distributions[id];
	bool is_time = figure->highest_bound > 0;
	metric_family_t family =
		_start_family(out, scope, figure->key,
			      is_time ? "histogram" : "summary", figure->help);

	HT_MAP_EACH(groups, entry) {
		const ht_group_t *group = ht_map_value(entry);
		const ht_distribution_t *values = &group->distributions[id];

		family.group = ht_map_key(entry);
		if (is_time)
			_print_buckets(&family, id, values);
		else
			_print_quantiles(&family, values);
		_print_series(&family, "_sum", NULL, NULL, values->sum);
		_print_series(&family, "_count", NULL, NULL, values->count);
	}
}

static void _print_sum(FILE *out, const ht_map_t *groups, ht_scope_t scope,
		       ht_sum_id_t id)
{
	metric_family_t family = _start_family(out, scope, ht_sums[id].key,
					       "counter", ht_sums[id].help);

	HT_MAP_EACH(groups, entry) {
		const ht_group_t *group = ht_map_value(entry);

		family.group = ht_map_key(entry);
		_print_series(&family, "", NULL, NULL, group->sums[id]);
	}
}

static void _print_counter(FILE *out, const ht_map_t *groups, ht_scope_t scope,
			   ht_counter_id_t id)
{
	const ht_figure_t *figure = &ht_counters[id];
	metric_family_t family = _start_family(
		out, scope, figure->metric ? figure->metric : figure->key,
		"counter", figure->help);

	HT_MAP_EACH(groups, entry) {
		const ht_group_t *group = ht_map_value(entry);

		family.group = ht_map_key(entry);
		HT_MAP_EACH(&group->counters[id], name)
			_print_series(&family, "", figure->label,
				      ht_map_key(name),
				      *(const uint64_t *) ht_map_value(name));
	}
}

static void _print_scope(FILE *out, const ht_map_t *groups, ht_scope_t scope)
{
	for (int i = 0; i < HT_COUNTER_COUNT; i++)
		if (ht_figure_applies(&ht_counters[i], scope))
			_print_counter(out, groups, scope, i);
	for (int i = 0; i < HT_SUM_COUNT; i++)
		if (ht_figure_applies(&ht_sums[i], scope))
			_print_sum(out, groups, scope, i);
	/* Users are many, so each gets one histogram. */
	for (int i = 0; i < HT_DISTRIBUTION_COUNT; i++)
		if (ht_figure_applies(&ht_distributions[i], scope) &&
		    ((scope != HT_BY_USER) || (i == HT_WAIT)))
			_print_distribution(out, groups, scope, i);
}

static void _print_classes(FILE *out, const ht_map_t *classes)
{
	static const char *const gauges[][2] = {
		{ "factor", "The speed of one of the class's CPUs." },
		{ "nodes", "Nodes in the class." },
		{ "cpus", "CPUs in the class." },
	};

	for (size_t i = 0; i < HT_COUNT(gauges); i++) {
		metric_family_t family = _start_family(
			out, HT_BY_CLASS, gauges[i][0], "gauge", gauges[i][1]);

		HT_MAP_EACH(classes, entry) {
			const ht_group_t *group = ht_map_value(entry);
			double values[] = { group->factor, group->nodes,
					    group->cpus };

			family.group = ht_map_key(entry);
			if (group->nodes)
				_print_series(&family, "", NULL, NULL,
					      values[i]);
		}
	}
}

static void _print_gauge(FILE *out, const char *name, const char *help,
			 const char *mode, double value)
{
	metric_family_t family =
		_start_family(out, HT_OVERALL, name, "gauge", help);

	_print_series(&family, "", mode ? "mode" : NULL, mode, value);
}

char *ht_tally_metrics(const ht_tally_t *tally, const char *mode, double now)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	_print_gauge(out, "format_version", "The version of these metrics.",
		     NULL, HT_STATS_VERSION);
	_print_gauge(out, "info", "The plugin's hetero_mode.", mode, 1);
	_print_gauge(out, "export_timestamp_seconds",
		     "When these metrics were written.", NULL, now);
	_print_gauge(out, "heterogeneity",
		     "H: the fastest factor over the slowest.", NULL,
		     tally->heterogeneity);
	_print_classes(out, &tally->groups[HT_BY_CLASS]);
	for (int scope = 0; scope < HT_SCOPE_COUNT; scope++)
		if (ht_tally_shows(tally, scope) && tally->groups[scope].head)
			_print_scope(out, &tally->groups[scope], scope);
	if (fclose(out)) {
		free(text);
		return NULL;
	}
	return text;
}
