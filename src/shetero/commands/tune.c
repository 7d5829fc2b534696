/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero tune: the weights that suit a site's own jobs. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/report/table.h"
#include "src/shetero/simulator/input.h"
#include "src/shetero/simulator/search.h"

#define FORMAT_VERSION 1
#define JOULES_PER_KWH 3.6e6

static const char help[] =
	"Usage: shetero tune [OPTION]... TRACE...\n"
	"   or: shetero tune [OPTION]... --stream N WORKFLOW...\n"
	"\n"
	"Searches hetero's weights on the earlier jobs, checks the best on the "
	"later\n"
	"ones, and prints the line for slurm.conf.\n"
	"\n"
	"      --objective WHAT turnaround (the default), wait or energy\n"
	"      --max-harm X     the most that any user's mean turnaround may "
	"be,\n"
	"                       over that under stock Slurm (1.1)\n"
	"      --holdout X      the share of the jobs that is kept for the "
	"check (0.3)\n"
	"      --reorder-users  also try hetero_queue=work\n"
	"      --threads N      default: one for each CPU\n"
	"      --json           print everything as JSON\n" INPUT_HELP;

static const char *const objectives[] = { "turnaround", "wait", "energy",
					  NULL };

enum {
	OPTION_OBJECTIVE = INPUT_OPTIONS_END,
	OPTION_MAX_HARM,
	OPTION_HOLDOUT,
	OPTION_REORDER,
	OPTION_THREADS,
	OPTION_JSON
};

static const struct option long_options[] = {
	{ "objective", required_argument, NULL, OPTION_OBJECTIVE },
	{ "max-harm", required_argument, NULL, OPTION_MAX_HARM },
	{ "holdout", required_argument, NULL, OPTION_HOLDOUT },
	{ "reorder-users", no_argument, NULL, OPTION_REORDER },
	{ "threads", required_argument, NULL, OPTION_THREADS },
	{ "json", no_argument, NULL, OPTION_JSON },
	INPUT_OPTIONS,
	{ 0 },
};

/* Gives whether JSON is wanted. */
static bool _parse_options(weight_search_t *search, input_t *input, int argc,
			   char **argv)
{
	bool json = false;
	int option;

	while ((option = cli_option(argc, argv, "", long_options, help)) !=
	       -1) {
		if (option == OPTION_OBJECTIVE)
			search->objective =
				cli_choice("--objective", optarg, objectives);
		else if (option == OPTION_MAX_HARM)
			search->max_harm =
				cli_number("--max-harm", optarg, 1, 1000);
		else if (option == OPTION_HOLDOUT)
			search->held_out =
				cli_number("--holdout", optarg, 0.05, 0.95);
		else if (option == OPTION_REORDER)
			search->may_reorder_users = true;
		else if (option == OPTION_THREADS)
			search->threads =
				cli_integer("--threads", optarg, 1, 1024);
		else if (option == OPTION_JSON)
			json = true;
		else
			input_option(input, option, optarg);
	}
	return json;
}

static const char *_worst_user(const trace_t *trace, const score_t *score)
{
	return (score->worst_user < trace->user_count)
		       ? trace->users[score->worst_user]
		       : "(occasional users)";
}

static void _add_row(table_t *table, const weight_search_t *search,
		     const char *name, const score_t *scores)
{
	table_cell(table, "%s", name);
	for (int part = 0; part < PART_COUNT; part++) {
		double value = scores[part].objective;

		if (search->objective == OBJECTIVE_ENERGY)
			table_cell(table, "%.4g kWh", value / JOULES_PER_KWH);
		else
			table_cell(table, "%s", ht_duration_text(value).text);
		table_cell(table, "%.2f", scores[part].harm);
	}
}

static void _print_verdict(const weight_search_t *search,
			   const tuning_t *tuning)
{
	const trace_t *trace = search->replay.trace;

	if (tuning->confirmed) {
		char *line =
			site_merge_parameters(trace->site, tuning->changes);

		printf("SchedulerParameters=%s\n", line);
		free(line);
		return;
	}
	if (*tuning->changes)
		printf("The best found, %s, did not pass the check.\n",
		       tuning->changes);
	for (int part = 0; part < PART_COUNT; part++) {
		const score_t *present = &tuning->present[part];
		char *user;

		if (present->harm <= search->max_harm)
			continue;
		user = ht_strdup(_worst_user(trace, present));
		printf("No change is recommended, but the present settings "
		       "exceed --max-harm: %.2f for %s.\n",
		       present->harm, ht_make_printable(user));
		free(user);
		return;
	}
	puts("The present settings (the defaults, where the site sets none) "
	     "are as good.");
}

static void _print_text(const weight_search_t *search, const tuning_t *tuning)
{
	table_t *table = table_create(
		"Settings,>Tuning,>WorstUser,>Check,>WorstUser", NULL);

	printf("Objective: %s. Tried %zu settings on the first %zu jobs, and "
	       "checked on the last %zu.\n\n",
	       objectives[search->objective], tuning->trials,
	       tuning->jobs[PART_TUNED], tuning->jobs[PART_HELD_OUT]);
	_add_row(table, search, "stock Slurm", tuning->stock);
	_add_row(table, search, "present", tuning->present);
	if (*tuning->changes)
		_add_row(table, search, "best found", tuning->best);
	table_print(table);
	putchar('\n');
	_print_verdict(search, tuning);
}

static void _add_score(json_object *part, const char *key, const trace_t *trace,
		       const score_t *score)
{
	json_object *json = ht_json_add_object(part, key);

	ht_json_set_number(json, "objective", score->objective);
	ht_json_set_number(json, "harm", score->harm);
	ht_json_set_text(json, "worst_user", _worst_user(trace, score));
	ht_json_set_number(json, "timeouts", score->timeouts);
}

static void _print_json(const input_t *input, const weight_search_t *search,
			const tuning_t *tuning)
{
	static const char *const parts[] = { "tuning", "check" };
	json_object *json = json_object_new_object();
	char *line = tuning->confirmed ? site_merge_parameters(&input->site,
							       tuning->changes)
				       : NULL;

	ht_json_set_text(json, "format", "hetero-tuning");
	ht_json_set_integer(json, "version", FORMAT_VERSION);
	input_describe(input, json);
	ht_json_set_text(json, "objective", objectives[search->objective]);
	ht_json_set_number(json, "max_harm", search->max_harm);
	ht_json_set_integer(json, "trials", (int64_t) tuning->trials);
	for (int i = 0; i < PART_COUNT; i++) {
		json_object *part = ht_json_add_object(json, parts[i]);

		ht_json_set_integer(part, "jobs", (int64_t) tuning->jobs[i]);
		_add_score(part, "stock", &input->trace, &tuning->stock[i]);
		_add_score(part, "present", &input->trace, &tuning->present[i]);
		_add_score(part, "best", &input->trace, &tuning->best[i]);
	}
	ht_json_set_text(json, "best_changes", tuning->changes);
	ht_json_set_text(json, "scheduler_parameters", line);
	cli_print_json(json);
	free(line);
}

static unsigned _usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

int command_tune(int argc, char **argv)
{
	weight_search_t search = { .max_harm = 1.1,
				   .held_out = 0.3,
				   .threads = _usable_cpus() };
	tuning_t tuning;
	ht_error_t error;
	input_t input;
	bool json;

	input_begin(&input);
	json = _parse_options(&search, &input, argc, argv);
	input_load(&input, argv + optind, argc - optind);
	search.replay = input.replay;
	if (search_run(&search, &tuning, &error))
		cli_die("%s", error.text);
	if (json)
		_print_json(&input, &search, &tuning);
	else
		_print_text(&search, &tuning);
	input_free(&input);
	return EXIT_SUCCESS;
}
