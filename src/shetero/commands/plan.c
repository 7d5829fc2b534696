/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero plan: where and when each task of some workflows should run. */
#include <errno.h>
#include <stdlib.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/report/plan/report.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/slurm/site_live.h"

#define MAX_SECONDS 1e12

/* clang-format off */
static const char help[] =
"Usage: shetero plan [OPTION]... FILE...\n"
"Plan a workflow (YAML, JSON, Pegasus DAX or WfFormat), or a queue of them, on\n"
"an idle cluster. Nothing is submitted.\n\n"
"      --conf FILE      read the cluster from a slurm.conf, not the controller\n"
"  -p, --partition A,B  for tasks that name none (default: the cluster's)\n"
"  -m, --method NAME    best (the default), hcmms, heft, peft, umda or ga\n"
"      --no-prefetch    a task reads no input until the last one is written\n"
"      --seed N         for the searches of best, umda and ga (default 1)\n"
"      --time-limit S   the most seconds for a search (default 10)\n\n"
"      --deadline TIME  least energy (modelled, not metered) within TIME:\n"
"                       seconds, 90m, 1:30:00, or 1.5x the shortest plan\n"
"      --risk SHARE     the accepted chance of missing it (default 0.1)\n"
"      --overhead SHARE also cut the energy of late runs to this share of\n"
"                       what it is with no margin\n"
"      --spread SIGMA   lognormal error of the estimates (default 0.2)\n"
"      --margin SHARE   leave at least this much of it unplanned (default 0)\n"
"      --no-catch-up    a task keeps its frequency even if it starts late\n\n"
"      --json           print the whole plan as JSON\n"
"      --svg FILE       draw the Gantt chart; - is standard output\n"
"      --dot FILE       write the graph for Graphviz; - is standard output\n"
"      --tasks          list the tasks; so do these three:\n" TABLE_HELP;
/* clang-format on */

enum {
	OPTION_CONF = 256,
	OPTION_NO_PREFETCH,
	OPTION_SEED,
	OPTION_TIME_LIMIT,
	OPTION_DEADLINE,
	OPTION_RISK,
	OPTION_OVERHEAD,
	OPTION_SPREAD,
	OPTION_MARGIN,
	OPTION_NO_CATCH_UP,
	OPTION_JSON,
	OPTION_SVG,
	OPTION_DOT,
	OPTION_TASKS,
};

static const struct option long_options[] = {
	{ "conf", required_argument, NULL, OPTION_CONF },
	{ "partition", required_argument, NULL, 'p' },
	{ "method", required_argument, NULL, 'm' },
	{ "no-prefetch", no_argument, NULL, OPTION_NO_PREFETCH },
	{ "seed", required_argument, NULL, OPTION_SEED },
	{ "time-limit", required_argument, NULL, OPTION_TIME_LIMIT },
	{ "deadline", required_argument, NULL, OPTION_DEADLINE },
	{ "risk", required_argument, NULL, OPTION_RISK },
	{ "overhead", required_argument, NULL, OPTION_OVERHEAD },
	{ "spread", required_argument, NULL, OPTION_SPREAD },
	{ "margin", required_argument, NULL, OPTION_MARGIN },
	{ "no-catch-up", no_argument, NULL, OPTION_NO_CATCH_UP },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "svg", required_argument, NULL, OPTION_SVG },
	{ "dot", required_argument, NULL, OPTION_DOT },
	{ "tasks", no_argument, NULL, OPTION_TASKS },
	TABLE_OPTIONS,
	{ 0 },
};

typedef struct {
	const char *conf;
	const char *partition;
	const char *svg;
	const char *dot;
	bool no_prefetch;
	bool json;
	bool tasks;
	bool relative_deadline;
	bool tunes_goal;
	ht_planning_t planning;
	ht_goal_t goal;
	table_style_t style;
} plan_options_t;

static bool _goal_option(plan_options_t *options, int option)
{
	ht_goal_t *goal = &options->goal;

	if (option == OPTION_RISK) {
		goal->risk = cli_number("--risk", optarg, 0, 1);
	} else if (option == OPTION_OVERHEAD) {
		goal->overhead = cli_number("--overhead", optarg, 0.01, 1);
	} else if (option == OPTION_SPREAD) {
		goal->spread = cli_number("--spread", optarg, 0, 3);
	} else if (option == OPTION_MARGIN) {
		goal->margin = cli_number("--margin", optarg, 0, 1);
	} else if (option == OPTION_NO_CATCH_UP) {
		goal->catch_up = false;
	} else {
		return false;
	}
	return true;
}

static void _read_deadline(plan_options_t *options, const char *text)
{
	size_t length = strlen(text);
	double *deadline = &options->goal.deadline;
	char *copy;
	bool good;

	options->relative_deadline = length && (text[length - 1] == 'x');
	copy = ht_strndup(text, length - options->relative_deadline);
	good = options->relative_deadline
		       ? ht_parse_number(copy, deadline)
		       : ht_parse_duration(copy, 1, deadline);
	free(copy);
	if (!good || (*deadline <= 0) || (*deadline > MAX_SECONDS))
		cli_usage_error(
			"--deadline: expected a time such as 600, 90m or "
			"1:30:00, or a multiple such as 1.5x, not \"%s\"",
			text);
}

static void _read_option(plan_options_t *options, int option)
{
	ht_planning_t *planning = &options->planning;

	if (table_option(&options->style, option, optarg) ||
	    (option == OPTION_TASKS))
		options->tasks = true;
	else if (_goal_option(options, option))
		options->tunes_goal = true;
	else if (option == OPTION_DEADLINE)
		_read_deadline(options, optarg);
	else if (option == OPTION_CONF)
		options->conf = optarg;
	else if (option == 'p')
		options->partition = optarg;
	else if (option == 'm')
		planning->method =
			cli_choice("--method", optarg, ht_method_names);
	else if (option == OPTION_NO_PREFETCH)
		options->no_prefetch = true;
	else if (option == OPTION_SEED)
		planning->seed = cli_integer("--seed", optarg, 0, UINT64_MAX);
	else if (option == OPTION_TIME_LIMIT)
		planning->time_limit =
			cli_number("--time-limit", optarg, 0, MAX_SECONDS);
	else if (option == OPTION_JSON)
		options->json = true;
	else if (option == OPTION_SVG)
		options->svg = optarg;
	else if (option == OPTION_DOT)
		options->dot = optarg;
}

static bool _is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

static void _show_progress(const char *label, double done)
{
	progress_show(label, done, 1);
}

static plan_options_t _read_options(int argc, char **argv)
{
	plan_options_t options = { .planning = HT_PLANNING_DEFAULTS,
				   .goal = HT_GOAL_DEFAULTS };
	int option;

	options.planning.progress = _show_progress;
	while ((option = cli_option(argc, argv, "p:m:" TABLE_LETTERS,
				    long_options, help)) != -1)
		_read_option(&options, option);
	if (optind == argc)
		cli_usage_error("name a workflow file");
	if (options.tunes_goal && !options.goal.deadline)
		cli_usage_error("--risk, --overhead, --spread, --margin and "
				"--no-catch-up need --deadline");
	if (options.json + options.tasks + _is_stdout(options.svg) +
		    _is_stdout(options.dot) >
	    1)
		cli_usage_error("only one of --json, --tasks, --svg - and "
				"--dot - can use standard output");
	return options;
}

static void _load_site(site_t *site, const char *conf)
{
	ht_error_t error;

	if (conf && site_load_conf(site, conf, &cli_warnings, &error))
		cli_die("%s", error.text);
	if (!conf && site_load_live(site, &cli_warnings, &error))
		cli_die("%s; to plan without a running cluster, add --conf "
			"slurm.conf",
			error.text);
}

static void _warn_over_progress(void *context, const char *message)
{
	(void) context;
	progress_clear();
	cli_warn("%s", message);
}

static void _meet_deadline(report_t *report, model_t *model, ht_plan_t *plan,
			   const plan_options_t *options)
{
	const ht_problems_t warnings = { _warn_over_progress, NULL };
	energy_deadline_t deadline = { .goal = options->goal,
				       .relative = options->relative_deadline };
	const ht_goal_t *goal = &deadline.goal;
	ht_error_t error;

	if (model_meet_deadline(model, plan, &deadline, &options->planning,
				&warnings, &error))
		cli_die("%s", error.text);
	report->goal = deadline.goal;
	report->energy = deadline.energy;
	report->fastest_energy = deadline.fastest_energy;
	report->fastest_makespan = deadline.fastest_makespan;
	progress_clear();
	if (report->fastest_energy.risk > goal->risk)
		cli_warn("even the fastest plan has a risk of %.1f%% of "
			 "missing the deadline",
			 100 * report->fastest_energy.risk);
	if (report->fastest_makespan > goal->deadline * (1 - goal->margin))
		cli_warn("even the fastest plan leaves less than that margin");
}

static void _write_picture(const report_t *report, const char *path,
			   void (*draw)(const report_t *report, FILE *out))
{
	FILE *out;

	if (!path)
		return;
	out = _is_stdout(path) ? stdout : fopen(path, "we");
	if (!out)
		cli_die("cannot write %s: %s", path, strerror(errno));
	draw(report, out);
	if (fflush(out) || ferror(out) || ((out != stdout) && fclose(out)))
		cli_die("cannot write %s: %s", path, strerror(errno));
}

static void _print(const report_t *report, const plan_options_t *options)
{
	_write_picture(report, options->svg, report_svg);
	_write_picture(report, options->dot, report_dot);
	if (options->json) {
		report_json(report);
	} else if (options->tasks) {
		report_tasks(report, &options->style);
	} else if (!_is_stdout(options->svg) && !_is_stdout(options->dot)) {
		report_summary(report);
		putchar('\n');
		if (report->model->workflow_count > 1) {
			report_workflows(report, NULL);
			putchar('\n');
		}
		report_gantt(report);
	}
}

static void _plan(model_t *model, const plan_options_t *options)
{
	ht_plan_t plan = ht_plan_create(&model->dag, &model->machine,
					!options->no_prefetch);
	report_t report = { .model = model,
			    .plan = &plan,
			    .method = ht_method_names[options->planning.method],
			    .goal = options->goal };
	bool cut_short = ht_plan_make(&plan, &options->planning);
	ht_error_t error;

	progress_clear();
	if (cut_short)
		cli_warn("the time limit of %g s cut the search short; a "
			 "longer --time-limit may find a shorter plan",
			 options->planning.time_limit);
	if (options->goal.deadline > 0)
		_meet_deadline(&report, model, &plan, options);
	if (ht_plan_validate(&plan, &error))
		cli_die("the plan is not valid, which is a bug: %s",
			error.text);
	report.measures = ht_plan_measure(&plan, ht_plan_tasks(&plan));
	_print(&report, options);
	ht_measures_free(&report.measures);
	ht_plan_free(&plan);
}

int command_plan(int argc, char **argv)
{
	plan_options_t options = _read_options(argc, argv);
	size_t count = argc - optind;
	workflow_t *workflows = ht_alloc(count, sizeof(*workflows));
	site_t site = { 0 };
	model_t model = { .workflows = workflows,
			  .workflow_count = count,
			  .site = &site,
			  .partition = options.partition };
	ht_error_t error;

	for (size_t i = 0; i < count; i++)
		if (workflow_read(&workflows[i], argv[optind + i],
				  &cli_warnings, &error))
			cli_die("%s", error.text);
	_load_site(&site, options.conf);
	options.planning.alpha = site.settings.alpha;
	if (model_build(&model, &cli_warnings, &error))
		cli_die("%s", error.text);
	_plan(&model, &options);

	model_free(&model);
	site_free(&site);
	for (size_t i = 0; i < count; i++)
		workflow_free(&workflows[i]);
	free(workflows);
	return EXIT_SUCCESS;
}
