/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero submit: a workflow file as ordinary jobs, all or nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands.h"
#include "src/shetero/formats/options.h"
#include "src/shetero/submit/fit.h"
#include "src/shetero/submit/send.h"

static const char help[] =
	"Usage: shetero submit [OPTION]... FILE [-- SBATCH OPTION...]\n"
	"\n"
	"Submits a workflow (YAML, JSON, Pegasus DAX or WfFormat; \"-\" is standard\n"
	"input) as ordinary jobs with dependencies: all of them, or none.\n"
	"sbatch options apply to every job, and win over the file's.\n"
	"\n"
	"      --command CMD   run CMD in place of every command. Each job has\n"
	"                      HETERO_TASK (the id) and HETERO_WORK (the estimate)\n"
	"      --scale F       multiply every estimate by F\n"
	"      --no-hints      keep estimates and sizes out of the jobs' comments\n"
	"  -P, --parsable      print \"TASK-ID JOB-ID\" for each job\n"
	"      --dry-run       print the sbatch calls as a script, and submit nothing\n";

enum {
	OPTION_COMMAND = 256,
	OPTION_SCALE,
	OPTION_NO_HINTS,
	OPTION_DRY_RUN
};

typedef struct {
	const char *path;
	workflow_words_t for_sbatch;
	bool parsable;
	bool dry_run;
} arguments_t;

/* Gives the number of arguments before "--". */
static int _split_arguments(int argc, char **argv, workflow_words_t *rest)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			*rest = (workflow_words_t){ argv + i + 1, argc - i - 1 };
			return i;
		}
	}
	return argc;
}

static void _parse(int argc, char **argv, arguments_t *arguments,
		   submission_t *submission)
{
	static const struct option options[] = {
		{ "command", required_argument, NULL, OPTION_COMMAND },
		{ "scale", required_argument, NULL, OPTION_SCALE },
		{ "no-hints", no_argument, NULL, OPTION_NO_HINTS },
		{ "parsable", no_argument, NULL, 'P' },
		{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
		{ 0 }
	};
	int option;

	argc = _split_arguments(argc, argv, &arguments->for_sbatch);
	while ((option = cli_option(argc, argv, "P", options, help)) != -1) {
		if (option == OPTION_COMMAND)
			submission->command = optarg;
		else if (option == OPTION_SCALE)
			submission->scale =
				cli_number("--scale", optarg, 1e-9, 1e9);
		else if (option == OPTION_NO_HINTS)
			submission->hints = false;
		else if (option == 'P')
			arguments->parsable = true;
		else if (option == OPTION_DRY_RUN)
			arguments->dry_run = true;
	}
	if (optind != (argc - 1))
		cli_usage_error("submit takes one workflow file");
	arguments->path = argv[optind];
}

static int _submit(const arguments_t *arguments, submission_t *submission,
		   site_t *site, ht_error_t *error)
{
	if (workflow_read(&submission->workflow, arguments->path, &cli_warnings,
			  error) ||
	    submission_prepare(submission, error))
		return -1;
	if (arguments->dry_run)
		return send_dry_run(submission, error);
	if (site_load_live(site, NULL, error) ||
	    (site->cluster.node_count &&
	     fit_submission(submission, &site->cluster, error)))
		return -1;
	return send_jobs(submission, site, arguments->parsable, error);
}

int command_submit(int argc, char **argv)
{
	submission_t submission = { .scale = 1, .hints = true };
	arguments_t arguments = { 0 };
	site_t site = { 0 };
	pool_t pool = NULL;
	ht_error_t error;
	int status;

	_parse(argc, argv, &arguments, &submission);
	if (options_read(&arguments.for_sbatch, &submission.options,
			 &submission.request, &pool, &error))
		cli_usage_error("%s", error.text);
	status = _submit(&arguments, &submission, &site, &error);
	workflow_free(&submission.workflow);
	site_free(&site);
	pool_free(&pool);
	if (status)
		cli_die("%s", error.text);
	return EXIT_SUCCESS;
}
