/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero calibrate: measures the nodes' speed factors through Slurm. */
#include <stdlib.h>

#include "src/shetero/calibrate/calibrate.h"
#include "src/shetero/calibrate/measure.h"
#include "src/shetero/calibrate/report.h"
#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"

static const char help[] =
	"Usage: shetero calibrate [OPTION]... [[--] COMMAND [ARGUMENT]...]\n"
	"\n"
	"Times a built-in CPU and memory benchmark, or COMMAND, in a job on "
	"each\n"
	"node, and prints the factors as slurm.conf lines. It changes "
	"nothing.\n"
	"shetero must be at the same path on the nodes.\n"
	"\n"
	"  -w, --nodelist LIST  only these nodes\n"
	"  -p, --partition A,B  only these partitions\n"
	"  -g, --gres           measure each GPU type instead; needs a "
	"COMMAND\n"
	"  -r, --runs N         runs in each job (default: 5)\n"
	"      --self-timed     COMMAND's last line is the seconds that it "
	"took\n"
	"      --reference NAME this node or type keeps its configured factor\n"
	"                       (default: the slowest get 1)\n"
	"      --tolerance X    speeds this near share a factor (default: "
	"0.05)\n"
	"  -t, --time MINUTES   each job's time limit (default: 10)\n"
	"      --wait SECONDS   give up on a node that stays busy (default: "
	"600)\n"
	"      --parallel N     jobs at a time (default: 32)\n"
	"      --shared         do not ask for whole nodes\n"
	"      --srun OPTION    pass this to srun; may repeat\n"
	"      --local          time the runs on this machine, without Slurm\n"
	"      --json           print JSON\n" TABLE_HELP;

enum {
	OPTION_SELF_TIMED = 256,
	OPTION_REFERENCE,
	OPTION_TOLERANCE,
	OPTION_WAIT,
	OPTION_PARALLEL,
	OPTION_SHARED,
	OPTION_SRUN,
	OPTION_LOCAL,
	OPTION_JSON,
};

static const struct option long_options[] = {
	{ "nodelist", required_argument, NULL, 'w' },
	{ "partition", required_argument, NULL, 'p' },
	{ "gres", no_argument, NULL, 'g' },
	{ "runs", required_argument, NULL, 'r' },
	{ "time", required_argument, NULL, 't' },
	{ "self-timed", no_argument, NULL, OPTION_SELF_TIMED },
	{ "reference", required_argument, NULL, OPTION_REFERENCE },
	{ "tolerance", required_argument, NULL, OPTION_TOLERANCE },
	{ "wait", required_argument, NULL, OPTION_WAIT },
	{ "parallel", required_argument, NULL, OPTION_PARALLEL },
	{ "shared", no_argument, NULL, OPTION_SHARED },
	{ "srun", required_argument, NULL, OPTION_SRUN },
	{ "local", no_argument, NULL, OPTION_LOCAL },
	{ "json", no_argument, NULL, OPTION_JSON },
	TABLE_OPTIONS,
	{ 0 },
};

static void _set_option(calibrate_options_t *options, int option)
{
	switch (option) {
	case 'w':
		options->nodelist = optarg;
		break;
	case 'p':
		options->partition = optarg;
		break;
	case 'r':
		options->runs =
			cli_integer("--runs", optarg, 1, CALIBRATE_MAX_RUNS);
		break;
	case 't':
		options->minutes = cli_integer("--time", optarg, 1, 10080);
		break;
	case OPTION_REFERENCE:
		options->reference = optarg;
		break;
	case OPTION_TOLERANCE:
		options->tolerance = cli_number("--tolerance", optarg, 0, 1);
		break;
	case OPTION_WAIT:
		options->wait_seconds =
			cli_integer("--wait", optarg, 2, 604800);
		break;
	case OPTION_PARALLEL:
		options->parallel = cli_integer("--parallel", optarg, 1, 256);
		break;
	case OPTION_SRUN:
		HT_PUSH(options->srun_options, options->srun_option_count,
			optarg);
		break;
	default:
		options->gres |= option == 'g';
		options->self_timed |= option == OPTION_SELF_TIMED;
		options->shared |= option == OPTION_SHARED;
	}
}

int command_calibrate(int argc, char **argv)
{
	calibration_t calibration = { .options = { .runs = 5,
						   .tolerance = 0.05,
						   .minutes = 10,
						   .wait_seconds = 600,
						   .parallel = 32 } };
	calibrate_options_t *options = &calibration.options;
	table_style_t style = { 0 };
	bool local = false, json = false;
	int option, status = EXIT_SUCCESS;

	while ((option = cli_option(argc, argv, "+w:p:gr:t:" TABLE_LETTERS,
				    long_options, help)) != -1) {
		local |= option == OPTION_LOCAL;
		json |= option == OPTION_JSON;
		if (!table_option(&style, option, optarg))
			_set_option(options, option);
	}
	if (optind < argc)
		options->command = argv + optind;
	else if (options->gres)
		cli_usage_error("--gres needs a command, as the built-in "
				"benchmark uses no GPU");
	else if (options->self_timed)
		cli_usage_error("--self-timed needs a command");
	if (local && json)
		cli_usage_error("--local has no JSON form");

	if (local)
		calibrate_here(options);
	else /* The table comes first: a bad --format must cost no jobs. */
		status = calibrate_run(&calibration,
				       json ? NULL : calibrate_table(&style),
				       !style.parsable && !style.no_header);
	free(options->srun_options);
	return status;
}
