/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero simulate: one trace under stock Slurm, tuned stock and hetero. */
#include <ctype.h>
#include <stdlib.h>

#include "src/shetero/check/placement.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/simulator/compare.h"
#include "src/shetero/simulator/input.h"

#define FORMAT_VERSION 1
#define SHOWN_USERS 10

static const char help[] =
	"Usage: shetero simulate [OPTION]... TRACE...\n"
	"   or: shetero simulate [OPTION]... WORKFLOW...\n"
	"\n"
	"Replays jobs under stock Slurm, stock with the fastest nodes "
	"lightest, and\n"
	"hetero, and shows who gains and who loses.\n"
	"\n"
	"      --by user        list only the users, and all of "
	"them\n" TABLE_HELP "      --json           print everything as JSON\n"
	"      --html FILE      write one page with plots; - is standard "
	"output\n" INPUT_HELP;

enum {
	OPTION_BY = INPUT_OPTIONS_END,
	OPTION_JSON,
	OPTION_HTML
};

static const struct option long_options[] = {
	{ "by", required_argument, NULL, OPTION_BY },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "html", required_argument, NULL, OPTION_HTML },
	INPUT_OPTIONS,
	TABLE_OPTIONS,
	{ 0 },
};

typedef struct {
	table_style_t style;
	bool by_user;
	bool json;
	const char *html;
} simulate_options_t;

static void _parse_options(simulate_options_t *options, input_t *input,
			   int argc, char **argv)
{
	static const char *const scopes[] = { "user", NULL };
	int option;

	while ((option = cli_option(argc, argv, TABLE_LETTERS, long_options,
				    help)) != -1) {
		if (option == OPTION_BY)
			options->by_user = !cli_choice("--by", optarg, scopes);
		else if (option == OPTION_JSON)
			options->json = true;
		else if (option == OPTION_HTML)
			options->html = optarg;
		else if (!input_option(input, option, optarg))
			table_option(&options->style, option, optarg);
	}
	if (options->json && options->html && !strcmp(options->html, "-"))
		cli_usage_error("--json and --html - would share the output");
}

static void _print_tables(const simulate_options_t *options,
			  const comparison_t *comparison)
{
	const table_style_t *style = &options->style;
	const trace_t *trace = comparison->trace;

	if (options->by_user) {
		comparison_print_users(comparison, style, SIZE_MAX);
		return;
	}
	if (style->no_header || style->parsable || style->format) {
		comparison_print_overall(comparison, style);
		return;
	}
	printf("Jobs replayed: %zu. Rows skipped: %zu. Nodes: %zu.\n",
	       trace->job_count, trace_skipped(trace),
	       trace->site->cluster.node_count);
	for (size_t i = 0; i < trace->site->cluster.partition_count; i++) {
		char *text = partition_verdict_text(trace->site, i);

		printf("%c%s.\n", toupper(*text), text + 1);
		free(text);
	}
	putchar('\n');
	comparison_print_overall(comparison, style);
	printf("\nMean turnaround of each user's workflows and single jobs, "
	       "worst hit first%s\n\n",
	       (trace->user_count > SHOWN_USERS) ? " (--by user lists all)"
						 : "");
	comparison_print_users(comparison, style, SHOWN_USERS);
}

static void _print_json(const input_t *input, const comparison_t *comparison)
{
	json_object *json = json_object_new_object();

	ht_json_set_text(json, "format", "hetero-simulation");
	ht_json_set_integer(json, "version", FORMAT_VERSION);
	input_describe(input, json);
	partition_verdicts_describe(&input->site, json);
	comparison_describe(comparison, json);
	cli_print_json(json);
}

static void _write_page(const char *path, const comparison_t *comparison)
{
	FILE *out = cli_create(path);

	comparison_write_page(comparison, out);
	cli_close(out, path);
}

int command_simulate(int argc, char **argv)
{
	simulate_options_t options = { 0 };
	comparison_t comparison;
	input_t input;

	input_begin(&input);
	_parse_options(&options, &input, argc, argv);
	input_load(&input, argv + optind, argc - optind);
	comparison = comparison_run(&input.replay);
	if (options.json)
		_print_json(&input, &comparison);
	else if (!options.html || (strcmp(options.html, "-") != 0))
		_print_tables(&options, &comparison);
	if (options.html)
		_write_page(options.html, &comparison);
	comparison_free(&comparison);
	input_free(&input);
	return EXIT_SUCCESS;
}
