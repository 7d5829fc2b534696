/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "queue", command_queue,
	  "workflows, their progress and predicted end" },
	{ "why", command_why, "why a job waits, or runs where it does" },
	{ "plan", command_plan, "plan a workflow file" },
	{ "submit", command_submit, "submit a workflow file as ordinary jobs" },
	{ "wait", command_wait, "wait for a workflow, and name what failed" },
	{ "cancel", command_cancel, "cancel a workflow's jobs" },
	{ "run", command_run, "run a list of commands across an allocation" },
	{ "split", command_split, "share work among nodes or ranks by speed" },
	{ "steps", command_steps,
	  "send plain srun steps to the fastest nodes" },
	{ "advise", command_advise,
	  "what hetero would give a site, and what to change" },
	{ "check", command_check,
	  "is the plugin loaded, and are its settings sound" },
	{ "stats", command_stats, "waiting times and efficiency" },
	{ "calibrate", command_calibrate, "measure the nodes' speed factors" },
	{ "simulate", command_simulate,
	  "replay a job history under each policy" },
	{ "tune", command_tune,
	  "search for the weights that suit a job history" },
};

static void _print_help(FILE *out)
{
	fputs("Usage: shetero COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < HT_COUNT(commands); i++)
		fprintf(out, "  %-10s %s\n", commands[i].name,
			commands[i].summary);
	fputs("\n\"shetero COMMAND --help\" lists a command's options.\n", out);
}

static int _run(int argc, char **argv)
{
	const char *name = argv[0];

	if (!strcmp(name, "-h") || !strcmp(name, "--help") ||
	    !strcmp(name, "help")) {
		_print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(name, "-V") || !strcmp(name, "--version")) {
		puts("shetero " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < HT_COUNT(commands); i++)
		if (!strcmp(name, commands[i].name))
			return commands[i].run(argc, argv);
	cli_usage_error("unknown command \"%s\"", name);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2) {
		_print_help(stderr);
		return EXIT_USAGE;
	}
	status = _run(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		cli_die("cannot write the output: %s", strerror(errno));
	return status;
}
