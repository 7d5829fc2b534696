/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero split: shares for programs that divide their own work. */
#include <fnmatch.h>
#include <stdlib.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/runner/split/deadline.h"
#include "src/shetero/runner/split/launch.h"
#include "src/shetero/runner/split/shares.h"
#include "src/shetero/runner/split/sizes.h"

static const char help[] =
	"Usage: shetero split [OPTION]... [--total N]           each node's "
	"share\n"
	"       shetero split [OPTION]... --sizes FILE          each task's "
	"node\n"
	"       shetero split [OPTION]... --hostfile RANKS      for srun -m "
	"arbitrary\n"
	"       shetero split [OPTION]... [--total N] PROGRAM [ARGUMENT]...\n"
	"       shetero split [OPTION]... --deadline S --total S --watts "
	"CPU,GPU\n"
	"\n"
	"Shares work by speed among the nodes or ranks of the current "
	"allocation.\n"
	"A PROGRAM is started under srun. Each rank finds its part in "
	"SHETERO_SHARE,\n"
	"SHETERO_FROM and SHETERO_TO, and with --total its items in "
	"SHETERO_FIRST,\n"
	"SHETERO_COUNT and SHETERO_END.\n"
	"\n"
	"      --perf LIST      these speeds, not an allocation's: 1,1,4 or "
	"1*2,4\n"
	"                       or n1=1,n2=4\n"
	"      --per node|rank  default: rank for a PROGRAM, else node\n"
	"      --gpus           share by the GPUs' factors, not the CPUs'\n"
	"      --total N        divide N equal items, numbered from 0\n"
	"      --srun OPTIONS   for a PROGRAM's srun, as in '--mpi=pmix -l'\n"
	"      --sizes FILE     assign tasks, one size a line; - is standard "
	"input\n"
	"      --method NAME    performance (default), relation or equal\n"
	"      --no-refine      leave out the final moves and swaps\n"
	"      --hostfile RANKS print a node for each of so many equal ranks\n"
	"      --deadline S     the CPU and GPU shares and frequencies of "
	"least\n"
	"                       energy, which is modelled, not metered. "
	"--total is\n"
	"                       seconds at speed 1, and --perf is CPU,GPU\n"
	"      --watts CPU,GPU  power at the top frequency\n"
	"      --idle-watts CPU,GPU\n"
	"                       power without work (default: 0,0)\n"
	"      --conf FILE      take weights and frequency levels from this "
	"slurm.conf\n"
	"      --param LIST     override them, as in hetero_capacity=0.5\n"
	"      --json           print JSON\n" TABLE_HELP;

enum {
	PERF = 256,
	PER,
	GPUS,
	TOTAL,
	SRUN,
	SIZES,
	METHOD,
	NO_REFINE,
	HOSTFILE,
	DEADLINE,
	WATTS,
	IDLE_WATTS,
	CONF,
	PARAM,
	JSON
};

static const struct option options[] = {
	{ "perf", required_argument, NULL, PERF },
	{ "per", required_argument, NULL, PER },
	{ "gpus", no_argument, NULL, GPUS },
	{ "total", required_argument, NULL, TOTAL },
	{ "srun", required_argument, NULL, SRUN },
	{ "sizes", required_argument, NULL, SIZES },
	{ "method", required_argument, NULL, METHOD },
	{ "no-refine", no_argument, NULL, NO_REFINE },
	{ "hostfile", required_argument, NULL, HOSTFILE },
	{ "deadline", required_argument, NULL, DEADLINE },
	{ "watts", required_argument, NULL, WATTS },
	{ "idle-watts", required_argument, NULL, IDLE_WATTS },
	{ "conf", required_argument, NULL, CONF },
	{ "param", required_argument, NULL, PARAM },
	{ "json", no_argument, NULL, JSON },
	TABLE_OPTIONS,
	{ 0 },
};

/* The shares hold only for split's own layout, and travel in variables. */
static void _take_srun_options(workflow_words_t *words, const char *text)
{
	static const char *const own[] = {
		"-[nNwxmrF]*", "--nt*",	 "--node*", "--exclud*", "--dist*",
		"--rel*",      "--het*", "--mu*",   "--exp*",	 ":"
	};
	ht_error_t error;

	if (shell_split(words, text, &error))
		cli_usage_error("--srun: %s", error.text);
	for (size_t i = 0; i < words->count; i++)
		for (size_t n = 0; n < HT_COUNT(own); n++)
			if (!fnmatch(own[n], words->items[i], 0))
				cli_usage_error("--srun cannot take \"%s\": "
						"split sets the ranks, their "
						"nodes and their environment",
						words->items[i]);
}

static void _take_option(split_t *split, int option)
{
	static const char *const methods[] = { "performance", "relation",
					       "equal", NULL };

	if (option == PERF)
		split->perf = optarg;
	else if (option == TOTAL)
		split->total = optarg;
	else if (option == SRUN)
		_take_srun_options(&split->srun_options, optarg);
	else if (option == SIZES)
		split->sizes = optarg;
	else if (option == WATTS)
		split->watts = optarg;
	else if (option == IDLE_WATTS)
		split->idle_watts = optarg;
	else if (option == CONF)
		split->conf = optarg;
	else if (option == PARAM)
		split->parameters = optarg;
	else if (option == METHOD)
		split->method = cli_choice("--method", optarg, methods);
	else if (option == HOSTFILE)
		split->hostfile_ranks =
			cli_integer("--hostfile", optarg, 1, MEMBERS_MAX);
	else if (option == DEADLINE)
		split->deadline = cli_number("--deadline", optarg, 1e-6, 1e12);
	else
		table_option(&split->style, option, optarg);
	split->gpus |= (option == GPUS);
	split->unrefined |= (option == NO_REFINE);
	split->json |= (option == JSON);
}

static void _check_form(const split_t *split)
{
	if (!!split->sizes + !!split->hostfile_ranks + !!split->deadline +
		    !!split->program >
	    1)
		cli_usage_error("give only one of --sizes, --hostfile, "
				"--deadline and a program");
	if (split->total && (split->sizes || split->hostfile_ranks))
		cli_usage_error("--total excludes --sizes and --hostfile");
	if (split->json && (split->program || split->hostfile_ranks))
		cli_usage_error("--json excludes --hostfile and a program");
	if ((split->watts || split->idle_watts) && !split->deadline)
		cli_usage_error("--watts and --idle-watts need --deadline");
	if (split->srun_options.count && !split->program)
		cli_usage_error("--srun needs a program");
	if (split->perf && split->program)
		cli_usage_error("--perf excludes a program such as \"%s\"; a "
				"file of sizes goes after --sizes",
				*split->program);
	if (!split->perf && !allocation_exists())
		cli_die("not inside a Slurm allocation: give the speeds with "
			"--perf, or " ALLOCATION_HELP);
}

static void _read_arguments(split_t *split, int argc, char **argv)
{
	static const char *const units[] = { "node", "rank", NULL };
	int per = -1, option;

	while ((option = cli_option(argc, argv, "+" TABLE_LETTERS, options,
				    help)) != -1) {
		if (option == PER)
			per = cli_choice("--per", optarg, units);
		else
			_take_option(split, option);
	}
	split->program = (optind < argc) ? &argv[optind] : NULL;
	split->by_rank = (per < 0) ? (split->program != NULL) : per;
	_check_form(split);
}

int command_split(int argc, char **argv)
{
	split_t split = { 0 };

	if ((argc > 1) && !strcmp(argv[1], "--as-rank"))
		split_become_rank(&argv[2]);
	_read_arguments(&split, argc, argv);
	split_load(&split);
	if (split.program)
		split_launch(&split);
	else if (split.sizes)
		split_print_assignment(&split);
	else if (split.hostfile_ranks)
		split_print_hostfile(&split);
	else if (split.deadline)
		split_print_energy(&split);
	else
		split_print_shares(&split);
	split_free(&split);
	return EXIT_SUCCESS;
}
