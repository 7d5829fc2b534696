/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero submit: a workflow file as ordinary jobs, all or nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/slurm/site_live.h"
#include "src/shetero/submit/choose.h"
#include "src/shetero/submit/deadline.h"
#include "src/shetero/submit/fit.h"
#include "src/shetero/submit/resume.h"
#include "src/shetero/submit/send.h"
#include "src/shetero/submit/watch.h"

static const char help[] =
	"Usage: shetero submit [OPTION]... FILE [-- SBATCH OPTION...]\n"
	"\n"
	"Submits a workflow (YAML, JSON, Pegasus DAX or WfFormat; \"-\" is "
	"standard\n"
	"input) as ordinary jobs with dependencies: all of them, or none.\n"
	"sbatch options apply to every job, and win over the file's.\n"
	"\n"
	"      --wait          wait for the end; name what failed, and exit "
	"with 1\n"
	"      --resume        leave out what has succeeded since the last\n"
	"                      submit of FILE from here, and cancel its dead "
	"jobs\n"
	"      --command CMD   run CMD in place of every command. Each job "
	"has\n"
	"                      HETERO_TASK (the id) and HETERO_WORK (the "
	"estimate)\n"
	"      --scale F       multiply every estimate by F\n"
	"      --no-hints      keep estimates and sizes out of the jobs' "
	"comments\n"
	"      --choose WHEN   when a task's variant is chosen: now, from the "
	"live queue;\n"
	"                      ready, by the plugin; auto (default), ready if "
	"allowed\n"
	"      --variant NAME  take this variant in every task that has it\n"
	"      --deadline TIME end within TIME (seconds, 90m, 1:30:00) on the "
	"least\n"
	"                      energy, which is modelled, not metered\n"
	"  -P, --parsable      print \"TASK-ID JOB-ID\" for each job\n"
	"      --dry-run       print the sbatch calls as a script, and submit "
	"nothing\n";

enum {
	OPTION_COMMAND = 256,
	OPTION_SCALE,
	OPTION_NO_HINTS,
	OPTION_CHOOSE,
	OPTION_VARIANT,
	OPTION_DEADLINE,
	OPTION_DRY_RUN,
	OPTION_WAIT,
	OPTION_RESUME
};

typedef struct {
	const char *path;
	choose_when_t when;
	const char *variant;
	double deadline; /* seconds; 0 if none */
	bool parsable;
	bool dry_run;
	bool wait;
	bool resume;
} arguments_t;

/* Gives the number of arguments before "--". */
static int _split_arguments(int argc, char **argv, workflow_words_t *rest)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			*rest = (workflow_words_t){ argv + i + 1,
						    argc - i - 1 };
			return i;
		}
	}
	return argc;
}

static double _duration(const char *option, const char *text)
{
	double seconds;

	if (!ht_parse_duration(text, 1, &seconds) || (seconds <= 0))
		cli_usage_error("%s: expected a time such as 600, 90m or "
				"1:30:00, not \"%s\"",
				option, text);
	return seconds;
}

static void _parse(int argc, char **argv, arguments_t *arguments,
		   submission_t *submission)
{
	static const struct option options[] = {
		{ "command", required_argument, NULL, OPTION_COMMAND },
		{ "scale", required_argument, NULL, OPTION_SCALE },
		{ "no-hints", no_argument, NULL, OPTION_NO_HINTS },
		{ "choose", required_argument, NULL, OPTION_CHOOSE },
		{ "variant", required_argument, NULL, OPTION_VARIANT },
		{ "deadline", required_argument, NULL, OPTION_DEADLINE },
		{ "parsable", no_argument, NULL, 'P' },
		{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
		{ "wait", no_argument, NULL, OPTION_WAIT },
		{ "resume", no_argument, NULL, OPTION_RESUME },
		{ 0 }
	};
	static const char *const whens[] = { "auto", "now", "ready", NULL };
	int option;

	argc = _split_arguments(argc, argv, &submission->arguments);
	while ((option = cli_option(argc, argv, "P", options, help)) != -1) {
		if (option == OPTION_COMMAND)
			submission->command = optarg;
		else if (option == OPTION_SCALE)
			submission->scale =
				cli_number("--scale", optarg, 1e-9, 1e9);
		else if (option == OPTION_NO_HINTS)
			submission->hints = false;
		else if (option == OPTION_CHOOSE)
			arguments->when = cli_choice("--choose", optarg, whens);
		else if (option == OPTION_VARIANT)
			arguments->variant = optarg;
		else if (option == OPTION_DEADLINE)
			arguments->deadline = _duration("--deadline", optarg);
		else if (option == 'P')
			arguments->parsable = true;
		else if (option == OPTION_DRY_RUN)
			arguments->dry_run = true;
		arguments->wait |= (option == OPTION_WAIT);
		arguments->resume |= (option == OPTION_RESUME);
	}
	if (optind != (argc - 1))
		cli_usage_error("submit takes one workflow file");
	if (arguments->deadline && (arguments->when != CHOOSE_AUTO))
		cli_usage_error("--deadline chooses the variants, so it takes "
				"no --choose");
	if (arguments->dry_run && arguments->wait)
		cli_usage_error("--dry-run leaves nothing to --wait for");
	arguments->path = argv[optind];
}

/* A dry run asks the cluster only for what would change the calls. */
static bool _needs_cluster(const arguments_t *arguments,
			   const submission_t *submission)
{
	return !arguments->dry_run || arguments->deadline ||
	       ((arguments->when != CHOOSE_READY) &&
		choose_is_needed(submission));
}

static int _meet_deadline(submission_t *submission, const site_t *site,
			  double seconds, ht_error_t *error)
{
	deadline_plan_t plan;

	if (submit_meet_deadline(submission, site, seconds, &plan, error))
		return -1;
	fprintf(stderr,
		"Planned for idle nodes: %s, a %.0f%% risk of missing the "
		"deadline, and %.3g kJ against the fastest plan's %.3g kJ "
		"(modelled, not metered)\n",
		ht_duration_text(plan.makespan).text, 100 * plan.risk,
		plan.joules / 1000, plan.fastest_joules / 1000);
	return 0;
}

static int _submit(const arguments_t *arguments, submission_t *submission,
		   site_t *site, ht_error_t *error)
{
	if (workflow_read(&submission->workflow, arguments->path, &cli_warnings,
			  error) ||
	    (arguments->variant &&
	     choose_by_name(submission, arguments->variant, error)) ||
	    submission_prepare(submission, error))
		return -1;
	record_init(&submission->record, &submission->workflow);
	if (arguments->resume && resume_submission(submission, error))
		return -1;
	if (_needs_cluster(arguments, submission) &&
	    site_load_live(site, NULL, error))
		return -1;
	/* PrivateData may hide every node. */
	if (site->cluster.node_count && fit_submission(submission, site, error))
		return -1;
	if (arguments->deadline
		    ? _meet_deadline(submission, site, arguments->deadline,
				     error)
		    : choose_variants(submission, site, arguments->when, error))
		return -1;
	if (arguments->dry_run)
		return send_dry_run(submission, error);
	return send_jobs(submission, site, arguments->parsable, error);
}

int command_submit(int argc, char **argv)
{
	submission_t submission = { .scale = 1, .hints = true };
	arguments_t arguments = { 0 };
	job_selection_t selection = { .uid = getuid() };
	site_t site = { 0 };
	pool_t pool = NULL;
	ht_error_t error;
	int status;

	_parse(argc, argv, &arguments, &submission);
	if (options_read(&submission.arguments, &submission.options,
			 &submission.spec, &pool, &error))
		cli_usage_error("%s", error.text);
	status = _submit(&arguments, &submission, &site, &error);
	selection.record = submission.record;
	workflow_free(&submission.workflow);
	free(submission.stale_jobs);
	site_free(&site);
	pool_free(&pool);
	if (!status && arguments.wait)
		status = watch_jobs(&selection, &error);
	selection_free(&selection);
	if (status)
		cli_die("%s", error.text);
	return EXIT_SUCCESS;
}
