/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/calibrate/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/calibrate/factors.h"
#include "src/shetero/cli.h"
#include "src/shetero/slurm/command.h"

#define JSON_VERSION 1
/* Keeps scontrol's argument within the system's limit. */
#define NODES_PER_LINE 1000

typedef struct {
	char *text;
	double spread;
} line_t;

typedef struct {
	line_t *lines;
	size_t line_count;
} result_t;

/* Frees "names". */
static void _add_node_line(result_t *result, char *names, const char *features,
			   double spread)
{
	ht_error_t error;
	char *ranges = command_output(
		COMMAND("scontrol", "show", "hostlist", names), NULL, &error);

	HT_PUSH(result->lines, result->line_count,
		(line_t){ ht_format("NodeName=%s Features=%s",
				    ranges ? ht_trim(ranges) : names, features),
			  spread });
	free(ranges);
	free(names);
}

static void _add_node_lines(result_t *result, const calibrate_group_t *group)
{
	ht_map_t names = { 0 }; /* by features */

	for (size_t i = 0; i < group->count; i++) {
		const calibrate_target_t *target = group->members[i];
		char *features = ht_features_with_perf(target->node->features,
						       target->factor),
		     *list = ht_map_get(&names, HT_TEXT_KEY(features));

		ht_append_item(&list, ",", "%s", target->name);
		ht_map_put(&names, HT_TEXT_KEY(features), list);
		free(features);
		if ((i + 1 < group->count) && ((i + 1) % NODES_PER_LINE))
			continue;
		HT_MAP_EACH(&names, entry)
			_add_node_line(result, ht_map_value(entry),
				       ht_map_key(entry), group->spread);
		ht_map_clear(&names, NULL);
	}
}

static void _add_gres_line(result_t *result, const calibration_t *calibration)
{
	char *items = NULL;
	double spread = 0;

	for (size_t i = 0; i < calibration->target_count; i++) {
		const calibrate_target_t *target = &calibration->targets[i];

		if (target->failure)
			continue;
		ht_append_item(&items, ",", "hetero_gres=%s:%.10g",
			       target->name, target->factor);
		spread = fmax(spread, target->spread);
	}
	if (items)
		HT_PUSH(result->lines, result->line_count,
			(line_t){ ht_format("SchedulerParameters=%s", items),
				  spread });
	free(items);
}

static json_object *_target_json(const calibrate_target_t *target,
				 unsigned runs)
{
	json_object *json = json_object_new_object(), *seconds;

	ht_json_set_text(json, "name", target->name);
	ht_json_set_text(json, "node", target->node->name);
	ht_json_set_number(json, "configured", target->configured);
	if (target->failure) {
		ht_json_set_text(json, "error", target->failure);
		return json;
	}
	ht_json_set_number(json, "factor", target->factor);
	ht_json_set_number(json, "median_seconds", target->median);
	ht_json_set_number(json, "spread", target->spread);
	seconds = ht_json_add_array(json, "seconds");
	for (unsigned run = 0; run < runs; run++)
		json_object_array_add(seconds,
				      ht_json_number(target->seconds[run]));
	return json;
}

static void _print_json(const result_t *result,
			const calibration_t *calibration)
{
	json_object *json = json_object_new_object(), *list;

	ht_json_set_integer(json, "version", JSON_VERSION);
	list = ht_json_add_array(json, "targets");
	for (size_t i = 0; i < calibration->target_count; i++)
		json_object_array_add(list,
				      _target_json(&calibration->targets[i],
						   calibration->options.runs));
	list = ht_json_add_array(json, "lines");
	for (size_t i = 0; i < result->line_count; i++)
		json_object_array_add(list,
				      ht_json_text(result->lines[i].text));
	cli_print_json(json);
}

table_t *calibrate_table(const table_style_t *style)
{
	return table_create("Name,>Seconds,>Spread,>Factor,>Configured", style);
}

static void _print_table(const calibration_t *calibration, table_t *table)
{
	for (size_t i = 0; i < calibration->target_count; i++) {
		const calibrate_target_t *target = &calibration->targets[i];

		if (target->failure)
			continue;
		table_cell(table, "%s", target->name);
		table_cell(table, "%.3f", target->median);
		table_cell(table, "%.1f%%", 100 * target->spread);
		table_cell(table, "%.10g", target->factor);
		table_cell(table, "%.10g", target->configured);
	}
	table_print(table);
}

static void _print_lines(const result_t *result,
			 const calibration_t *calibration)
{
	const calibrate_target_t *reference = calibration->reference;

	printf("\n# Merge into slurm.conf. Relative to %s = %.10g.\n",
	       reference ? reference->name : "the slowest",
	       reference ? reference->configured : 1);
	for (size_t i = 0; i < result->line_count; i++)
		printf("%s  # spread %.1f%%\n",
		       ht_make_printable(result->lines[i].text),
		       100 * result->lines[i].spread);
}

void calibrate_report(calibration_t *calibration, table_t *table,
		      bool with_lines)
{
	calibrate_groups_t groups = calibrate_find_factors(calibration);
	result_t result = { 0 };

	if (calibration->options.gres)
		_add_gres_line(&result, calibration);
	else
		for (size_t g = 0; g < groups.count; g++)
			_add_node_lines(&result, &groups.groups[g]);

	if (!table) {
		_print_json(&result, calibration);
	} else {
		_print_table(calibration, table);
		if (with_lines && result.line_count)
			_print_lines(&result, calibration);
	}
	for (size_t i = 0; i < result.line_count; i++)
		free(result.lines[i].text);
	free(result.lines);
	free(groups.groups);
	free(groups.sorted);
}
