/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/figures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/stats/group.h"

#define JOULES_PER_KWH 3.6e6

const stats_figure_t stats_figures[] = {
	{ "Jobs", "Jobs", "jobs", NULL, UNIT_COUNT, true },
	{ "Failed", "Jobs failed", "states", "failed", UNIT_COUNT, false },
	{ "Cancelled", "Jobs cancelled", "states", "cancelled", UNIT_COUNT,
	  false },
	{ "Timeout", "Jobs timed out", "states", "timeout", UNIT_COUNT, false },
	{ "Wait", "Wait, mean", "wait_seconds", "mean", UNIT_SECONDS, true },
	{ "Median", "Wait, median", "wait_seconds", "median", UNIT_SECONDS,
	  true },
	{ "P95", "Wait, p95", "wait_seconds", "p95", UNIT_SECONDS, true },
	{ "P99", "Wait, p99", "wait_seconds", "p99", UNIT_SECONDS, false },
	{ "MaxWait", "Wait, longest", "wait_seconds", "max", UNIT_SECONDS,
	  false },
	{ "Blocked", "Blocked on dependencies, mean", "blocked_seconds", "mean",
	  UNIT_SECONDS, false },
	{ "Run", "Run time, mean", "run_seconds", "mean", UNIT_SECONDS, false },
	{ "Turnaround", "Turnaround, mean", "turnaround_seconds", "mean",
	  UNIT_SECONDS, false },
	{ "Slowdown", "Bounded slowdown", "bounded_slowdown", "mean",
	  UNIT_RATIO, true },
	{ "Workflows", "Workflows", "workflows", NULL, UNIT_COUNT, false },
	{ "Makespan", "Makespan, mean", "workflow_makespan_seconds", "mean",
	  UNIT_SECONDS, true },
	{ "WorkflowTurnaround", "Workflow turnaround, mean",
	  "workflow_turnaround_seconds", "mean", UNIT_SECONDS, false },
	{ "Efficiency", "Scheduling efficiency", "scheduling_efficiency",
	  "mean", UNIT_SHARE, false },
	{ "Util", "Utilisation by speed", "utilisation", NULL, UNIT_SHARE,
	  true },
	{ "Allocation", "Allocation quality", "allocation_quality", NULL,
	  UNIT_SHARE, false },
	{ "Variance", "Load variance", "load_variance", NULL, UNIT_RATIO,
	  false },
	{ "Balance", "Balance efficiency", "balance_efficiency", "mean",
	  UNIT_SHARE, false },
	{ "Error", "Prediction error, median", "prediction_error", "median",
	  UNIT_SHARE, false },
	{ "Energy", "Energy, modelled", "modelled_energy_joules", NULL,
	  UNIT_JOULES, false },
	{ "H", "H (fastest / slowest)", "heterogeneity", NULL, UNIT_RATIO,
	  false },
	{ "LockP99", "Hold of Slurm's locks, p99", "lock_seconds", "p99",
	  UNIT_SECONDS, false },
	{ "LockMax", "Hold of Slurm's locks, longest", "lock_seconds", "max",
	  UNIT_SECONDS, false },
	{ 0 },
};

static int _by_name(const void *left, const void *right)
{
	return strverscmp(((const stats_group_t *) left)->name,
			  ((const stats_group_t *) right)->name);
}

void stats_add_groups(stats_group_t **groups, size_t *count,
		      const json_object *summary, const char *scope)
{
	json_object *members = NULL;
	size_t before = *count;
	json_object_iter member;

	for (int i = HT_BY_PARTITION; i < HT_SCOPE_COUNT; i++)
		if (!strcmp(scope, ht_scopes[i].label))
			members = ht_json_member(summary, ht_scopes[i].key,
						 json_type_object);
	if (!members)
		return;
	json_object_object_foreachC(members, member)
	{
		const char *name = ht_json_get_text(member.val, "name");

		HT_PUSH(*groups, *count,
			(stats_group_t){ name ? name : member.key, member.val,
					 scope });
	}
	if ((*count > before) && !strcmp(scope, "size"))
		qsort(*groups + before, *count - before, sizeof(**groups),
		      _by_name);
}

double stats_value(const stats_group_t *group, const stats_figure_t *figure)
{
	const json_object *parts;
	double value;

	if (figure->part) {
		parts = ht_json_member(group->json, figure->key,
				       json_type_object);
		/* A count that is left out is 0. */
		return ht_json_get_number(
			parts, figure->part,
			(parts && (figure->unit == UNIT_COUNT)) ? 0 : NAN);
	}
	value = ht_json_get_number(group->json, figure->key, NAN);
	/* 0 joules means that no node has a watts: feature. */
	return ((figure->unit == UNIT_JOULES) && (value == 0)) ? NAN : value;
}

bool stats_any_value(const stats_group_t *groups, size_t count,
		     const stats_figure_t *figure)
{
	for (size_t i = 0; i < count; i++)
		if (!isnan(stats_value(&groups[i], figure)))
			return true;
	return false;
}

ht_short_text_t stats_text(const stats_group_t *group,
			   const stats_figure_t *figure, bool raw)
{
	double value = stats_value(group, figure);
	ht_short_text_t out;
	size_t size = sizeof(out.text);

	if (isnan(value))
		snprintf(out.text, size, "%s", raw ? "" : "-");
	else if (figure->unit == UNIT_COUNT)
		snprintf(out.text, size, "%.0f", value);
	else if (raw)
		snprintf(out.text, size, "%.10g", value);
	else if (figure->unit == UNIT_RATIO)
		snprintf(out.text, size, "%.*f", (value < 1) ? 3 : 2, value);
	else if (figure->unit == UNIT_SHARE)
		snprintf(out.text, size, "%.1f%%", 100 * value);
	else if ((figure->unit == UNIT_JOULES) && (value < JOULES_PER_KWH))
		snprintf(out.text, size, "%.2f Wh",
			 1000 * value / JOULES_PER_KWH);
	else if (figure->unit == UNIT_JOULES)
		snprintf(out.text, size, "%.1f kWh", value / JOULES_PER_KWH);
	else if ((value > 0) && (value < 0.1))
		snprintf(out.text, size, "%.*f ms", (value < 0.01) ? 2 : 0,
			 1000 * value);
	else
		out = ht_duration_text(value);
	return out;
}

static void _add_counts(stats_figure_t **figures, size_t *figure_count,
			const stats_group_t *groups, size_t count,
			const char *key, const char *label)
{
	ht_map_t seen = { 0 };

	for (size_t i = 0; i < count; i++) {
		json_object *names =
			ht_json_member(groups[i].json, key, json_type_object);
		json_object_iter name;

		if (!names)
			continue;
		json_object_object_foreachC(names, name)
		{
			if (ht_map_get(&seen, HT_TEXT_KEY(name.key)))
				continue;
			ht_map_put(&seen, HT_TEXT_KEY(name.key), names);
			HT_PUSH(*figures, *figure_count,
				(stats_figure_t){ .label = ht_format("%s: %s",
								     label,
								     name.key),
						  .key = key,
						  .part = name.key,
						  .unit = UNIT_COUNT });
		}
	}
	ht_map_clear(&seen, NULL);
}

stats_figure_t *stats_known_figures(const stats_group_t *groups, size_t count,
				    size_t *figure_count)
{
	stats_figure_t *figures = NULL;

	*figure_count = 0;
	for (const stats_figure_t *each = stats_figures; each->column; each++)
		if (stats_any_value(groups, count, each))
			HT_PUSH(figures, *figure_count, *each);
	_add_counts(&figures, figure_count, groups, count, "placements",
		    "Placement");
	_add_counts(&figures, figure_count, groups, count, "decisions",
		    "Decision");
	return figures;
}

void stats_free_figures(stats_figure_t *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!figures[i].column)
			free((char *) figures[i].label);
	free(figures);
}
