/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From run times to factors, a table and slurm.conf lines. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/calibrate/calibrate.h"
#include "src/shetero/cli.h"
#include "src/shetero/slurm/command.h"

#define JSON_VERSION 1
#define NOISY_SPREAD 0.1
/* Keeps scontrol's argument within the system's limit. */
#define NODES_PER_LINE 1000

/* Targets of nearly one speed share a factor, so that classes stay few. */
typedef struct {
	calibrate_target_t **members;
	size_t count;
	double seconds;
	double spread;
} group_t;

typedef struct {
	char *text;
	double spread;
} line_t;

typedef struct {
	calibrate_target_t **sorted; /* those measured, slowest first */
	group_t *groups;
	size_t group_count;
	line_t *lines;
	size_t line_count;
} result_t;

static int _rising(const void *left, const void *right)
{
	return HT_COMPARE(*(const double *) left, *(const double *) right);
}

static int _slowest_first(const void *left, const void *right)
{
	const calibrate_target_t *a = *(calibrate_target_t *const *) left,
				 *b = *(calibrate_target_t *const *) right;

	return HT_COMPARE(b->median, a->median);
}

static int _in_node_order(const void *left, const void *right)
{
	return HT_COMPARE(*(calibrate_target_t *const *) left,
			  *(calibrate_target_t *const *) right);
}

/* The standard deviation of all the runs, over their mean. */
static double _spread(calibrate_target_t *const *targets, size_t count,
		      unsigned runs)
{
	double sum = 0, squares = 0, n = (double) count * runs;

	for (size_t i = 0; i < count; i++) {
		for (unsigned run = 0; run < runs; run++) {
			sum += targets[i]->seconds[run];
			squares += pow(targets[i]->seconds[run], 2);
		}
	}
	return sqrt(fmax(0, squares - (sum * sum / n)) / fmax(n - 1, 1)) /
	       (sum / n);
}

static void _summarise(calibrate_target_t *target, unsigned runs)
{
	double sorted[CALIBRATE_MAX_RUNS];

	memcpy(sorted, target->seconds, sizeof(sorted));
	qsort(sorted, runs, sizeof(*sorted), _rising);
	target->median = (sorted[(runs - 1) / 2] + sorted[runs / 2]) / 2;
	target->spread = _spread(&target, 1, runs);
	if (target->spread > NOISY_SPREAD)
		cli_warn("%s: the runs differ by %.0f%%; repeat them with more "
			 "--runs on a quiet node",
			 target->name, 100 * target->spread);
}

static void _form_groups(result_t *result, calibration_t *calibration)
{
	const calibrate_options_t *options = &calibration->options;
	calibrate_target_t **sorted =
		ht_alloc(calibration->target_count, sizeof(*sorted));
	size_t count = 0;

	for (size_t i = 0; i < calibration->target_count; i++) {
		if (calibration->targets[i].failure)
			continue;
		sorted[count] = &calibration->targets[i];
		_summarise(sorted[count++], options->runs);
	}
	qsort(sorted, count, sizeof(*sorted), _slowest_first);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while ((end < count) &&
		       (sorted[first]->median <=
			sorted[end]->median * (1 + options->tolerance)))
			end++;
		HT_PUSH(result->groups, result->group_count,
			(group_t){ sorted + first, end - first,
				   sorted[(first + end) / 2]->median,
				   _spread(sorted + first, end - first,
					   options->runs) });
		qsort(sorted + first, end - first, sizeof(*sorted),
		      _in_node_order);
	}
	result->sorted = sorted;
}

static double _three_digits(double factor)
{
	double unit = pow(10, floor(log10(factor)) - 2);

	return fmin(HT_MAX_FACTOR,
		    fmax(HT_MIN_FACTOR, round(factor / unit) * unit));
}

static void _set_factors(const result_t *result,
			 const calibrate_target_t *reference)
{
	double seconds = result->group_count ? result->groups[0].seconds : 1;
	double scale = reference ? reference->configured : 1;

	for (size_t g = 0; g < result->group_count; g++)
		for (size_t i = 0; i < result->groups[g].count; i++)
			if (reference &&
			    (result->groups[g].members[i] == reference))
				seconds = result->groups[g].seconds;
	for (size_t g = 0; g < result->group_count; g++) {
		const group_t *group = &result->groups[g];
		double factor = scale * seconds / group->seconds;

		if (group->seconds != seconds)
			factor = _three_digits(factor);
		for (size_t i = 0; i < group->count; i++)
			group->members[i]->factor = factor;
	}
}

/* Frees "list", which may be NULL. */
static char *_with_item(char *list, const char *item)
{
	char *longer = list ? ht_format("%s,%s", list, item) : ht_strdup(item);

	free(list);
	return longer;
}

/* The node's features, with the new factor in place of the old. */
static char *_features(const calibrate_target_t *target)
{
	char *old = ht_strdup(target->node->features), *rest = old;
	char *features = NULL, perf[32];

	for (const char *item; (item = strsep(&rest, ","));)
		if (*item && !ht_after_prefix(item, "perf:"))
			features = _with_item(features, item);
	free(old);
	snprintf(perf, sizeof(perf), "perf:%.10g", target->factor);
	return _with_item(features, perf);
}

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

static void _add_node_lines(result_t *result, const group_t *group)
{
	ht_map_t names = { 0 }; /* by features */

	for (size_t i = 0; i < group->count; i++) {
		char *features = _features(group->members[i]);

		ht_map_put(&names, HT_TEXT_KEY(features),
			   _with_item(ht_map_get(&names, HT_TEXT_KEY(features)),
				      group->members[i]->name));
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
		char item[HT_GPU_TYPE_SIZE + 64];

		if (target->failure)
			continue;
		snprintf(item, sizeof(item), "hetero_gres=%s:%.10g",
			 target->name, target->factor);
		items = _with_item(items, item);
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
	result_t result = { 0 };

	_form_groups(&result, calibration);
	_set_factors(&result, calibration->reference);
	if (calibration->options.gres)
		_add_gres_line(&result, calibration);
	else
		for (size_t g = 0; g < result.group_count; g++)
			_add_node_lines(&result, &result.groups[g]);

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
	free(result.groups);
	free(result.sorted);
}
