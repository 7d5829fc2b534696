/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero steps: places a job's plain srun steps. See contribs/steps. */
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/runner/plain/place.h"
#include "src/shetero/runner/process.h"

static const char help[] =
	"Usage: eval \"$(shetero steps)\"\n"
	"\n"
	"After this line in a job script, an srun step that names no nodes "
	"goes to the\n"
	"fastest of the job's nodes that have room for it. "
	"SHETERO_STEPS=off in srun's\n"
	"environment leaves a step to Slurm.\n"
	"\n"
	"      --place PID  print the nodes for the srun with this process "
	"id, whose\n"
	"                   command line is on standard input, as in "
	"/proc/PID/cmdline\n";

static const struct option options[] = {
	{ "place", required_argument, NULL, 'p' },
	{ 0 },
};

static void _place(pid_t srun)
{
	char **words = NULL, *word = NULL, *nodes;
	size_t count = 0, size = 0;
	ht_error_t error;

	while (getdelim(&word, &size, '\0', stdin) > 0)
		HT_PUSH(words, count, ht_strdup(word));
	HT_PUSH(words, count, NULL);
	if (place_step(srun, (int) count - 1, words, &nodes, &error))
		cli_die("%s", error.text);
	if (nodes)
		puts(nodes);
	while (count)
		free(words[--count]);
	free(words);
	free(word);
	free(nodes);
}

/* Where our srun is once installed, or in the build. Free it. */
static char *_find_directory(const char *program)
{
	static const char *const places[] = { "../share/slurm-hetero",
					      "steps" };
	char *copy = ht_strdup(program), *found = NULL;
	const char *directory = dirname(copy);

	for (size_t i = 0; !found && (i < HT_COUNT(places)); i++) {
		char *path = ht_format("%s/%s/srun", directory, places[i]);

		if (!access(path, X_OK))
			found = realpath(dirname(path), NULL);
		free(path);
	}
	if (!found)
		cli_die("%s/%s/srun is not installed", directory, places[0]);
	free(copy);
	return found;
}

/* PATH, unlike a shell function, also reaches xargs, make and Python. */
static void _print_setup(void)
{
	char *program = process_own_path(),
	     *directory = _find_directory(program);

	fputs("export SHETERO_PROGRAM=", stdout);
	shell_quote(stdout, program);
	fputs(" PATH=", stdout);
	shell_quote(stdout, directory);
	puts(":\"$PATH\"");
	free(directory);
	free(program);
}

int command_steps(int argc, char **argv)
{
	pid_t srun = 0;

	while (cli_option(argc, argv, "", options, help) != -1)
		srun = (pid_t) cli_integer("--place", optarg, 1, INT32_MAX);
	if (optind < argc)
		cli_usage_error("unexpected argument \"%s\"", argv[optind]);
	if (srun)
		_place(srun);
	else
		_print_setup();
	return EXIT_SUCCESS;
}
