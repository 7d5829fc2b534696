/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/split/sizes.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/runner/lines.h"
#include "src/shetero/runner/split/shares.h"

#define MAX_SIZE 1e18
#define MAX_SIZES 10000000

typedef struct {
	double *sizes;
	size_t count;
} size_reader_t;

static int _read_size(void *context, char *text, size_t number,
		      ht_error_t *error)
{
	size_reader_t *reader = context;
	size_t length;
	double size;

	(void) number;
	text = ht_trim(strsep(&text, "#"));
	if (!(length = strlen(text)))
		return 0;
	/* As a spreadsheet may save it. */
	if ((length > 2) && (*text == '"') && (text[length - 1] == '"')) {
		text[length - 1] = '\0';
		text++;
	}
	if (!ht_parse_number(text, &size) || (size < 0) || (size > MAX_SIZE))
		return HT_FAIL(error,
			       "expected one size from 0 to %g, such as 12.5, "
			       "not \"%.40s\"",
			       MAX_SIZE, text);
	if (reader->count == MAX_SIZES)
		return HT_FAIL(error, "a list may have at most %d sizes",
			       MAX_SIZES);
	HT_PUSH(reader->sizes, reader->count, size);
	return 0;
}

int split_read_sizes(FILE *file, const char *name, double **sizes,
		     size_t *count, ht_error_t *error)
{
	size_reader_t reader = { 0 };
	int rc = lines_read(file, name, _read_size, &reader, error);

	*sizes = reader.sizes;
	*count = reader.count;
	return rc;
}

static ht_balance_t _solve(const ht_balance_problem_t *problem,
			   ht_balance_quality_t *quality)
{
	ht_balance_t result;
	ht_error_t error;

	if (ht_balance(problem, &result, &error))
		cli_die("%s", error.text);
	*quality = ht_balance_quality(problem->speeds, result.loads,
				      problem->node_count);
	return result;
}

static void _print_json(const split_t *split,
			const ht_balance_problem_t *problem,
			const ht_balance_t *result,
			const ht_balance_quality_t *quality,
			const ht_balance_quality_t *equal)
{
	json_object *json = json_object_new_object(), *array;

	ht_json_set_integer(json, "version", 1);
	ht_balance_quality_json(json, quality);
	ht_balance_quality_json(ht_json_add_object(json, "equal_shares"),
				equal);
	array = ht_json_add_array(json, split->by_rank ? "ranks" : "nodes");
	for (size_t i = 0; i < problem->node_count; i++)
		ht_json_set_number(split_member_json(split, i, array),
				   "seconds", result->loads[i]);
	array = ht_json_add_array(json, "assignment");
	for (size_t i = 0; i < problem->task_count; i++)
		json_object_array_add(
			array, json_object_new_int64(result->assignment[i]));
	cli_print_json(json);
}

static void _print_table(const split_t *split,
			 const ht_balance_problem_t *problem,
			 const ht_balance_t *result)
{
	char *columns =
		ht_format(">Task,>Size,%s", split_member_columns(split));
	table_t *table = table_create(columns, &split->style);

	for (size_t i = 0; i < problem->task_count; i++) {
		table_cell(table, "%zu", i);
		table_cell(table, "%.10g", problem->sizes[i]);
		split_member_cells(split, result->assignment[i], table);
	}
	table_print(table);
	free(columns);
}

void split_print_assignment(const split_t *split)
{
	ht_balance_problem_t problem = {
		.speeds = split->members.speeds,
		.node_count = split->members.count,
		.method = HT_BALANCE_EQUAL,
		.weights = ht_relation_weights(&split->settings),
		.unrefined = split->unrefined,
	};
	FILE *file = lines_open(split->sizes);
	ht_balance_quality_t quality, equal;
	ht_balance_t result;
	ht_error_t error;
	double *sizes;

	if (split_read_sizes(file, lines_name(split->sizes), &sizes,
			     &problem.task_count, &error))
		cli_die("%s", error.text);
	if (!problem.task_count)
		cli_warn("%s has no sizes", lines_name(split->sizes));
	fclose(file);
	problem.sizes = sizes;
	result = _solve(&problem, &equal);
	ht_balance_free(&result);
	problem.method = split->method;
	result = _solve(&problem, &quality);
	if (split->json)
		_print_json(split, &problem, &result, &quality, &equal);
	else
		_print_table(split, &problem, &result);
	if (!split->json && !split->style.parsable && !split->style.no_header)
		printf("\nMakespan %.6g, efficiency %.2f%%. With equal shares: "
		       "%.6g, %.2f%%.\n",
		       quality.makespan, 100 * quality.efficiency,
		       equal.makespan, 100 * equal.efficiency);
	ht_balance_free(&result);
	free(sizes);
}
