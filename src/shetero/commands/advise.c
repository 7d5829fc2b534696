/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * shetero advise: from a site's job history and slurm.conf to what hetero would
 * give it.
 */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/shetero/advise/report.h"
#include "src/shetero/advise/warm_start.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/simulator/input.h"

#define FORMAT_VERSION 1

static const char help[] =
	"Usage: shetero advise [OPTION]... --conf slurm.conf HISTORY...\n"
	"\n"
	"Finds the nodes' speeds in a job history, proposes a slurm.conf, and "
	"says what\n"
	"hetero would gain with it. It needs no plugin and no controller.\n"
	"\n"
	"      --conf FILE          the present slurm.conf\n"
	"      --output FILE        write the proposed one, whole\n"
	"      --diff FILE          write the changes, for patch -p0\n"
	"      --warm-start FILE    write the learned run times, for the "
	"plugin\n"
	"      --html FILE          write one page with plots\n"
	"      --json               print everything as JSON\n"
	"      --plugin-dir DIR     where hetero's plugins are, or will be\n"
	"      --time-limit SECONDS for the replays (80)\n"
	"      --seed N             for all that is random (1)\n"
	"\n"
	"A HISTORY is the output of sacct, an SWF file or a jobs.jsonl; it may "
	"be gzipped.\n"
	"For a FILE, - is standard output, and then nothing else is printed.\n";

typedef enum {
	FILE_OUTPUT,
	FILE_DIFF,
	FILE_WARM_START,
	FILE_HTML,
	ADVISE_FILES
} advise_file_t;

typedef struct {
	const char *conf;
	const char *files[ADVISE_FILES];
	const char *plugins;
	bool json;
	bool prints_file;
	gain_request_t request;
} advise_options_t;

static bool _is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) &&
	       (first.st_dev == second.st_dev) &&
	       (first.st_ino == second.st_ino);
}

static void _parse_options(advise_options_t *options, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, '0' + FILE_OUTPUT },
		{ "diff", required_argument, NULL, '0' + FILE_DIFF },
		{ "warm-start", required_argument, NULL,
		  '0' + FILE_WARM_START },
		{ "html", required_argument, NULL, '0' + FILE_HTML },
		{ "conf", required_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{ "plugin-dir", required_argument, NULL, 'p' },
		{ "time-limit", required_argument, NULL, 't' },
		{ "seed", required_argument, NULL, 's' },
		{ 0 },
	};
	int on_stdout = 0;

	for (int option;
	     (option = cli_option(argc, argv, "", long_options, help)) != -1;) {
		if (option == 'c')
			options->conf = optarg;
		else if (option == 'j')
			options->json = true;
		else if (option == 'p')
			options->plugins = optarg;
		else if (option == 't')
			options->request.seconds =
				cli_number("--time-limit", optarg, 1, 1e6);
		else if (option == 's')
			options->request.seed =
				cli_integer("--seed", optarg, 0, UINT32_MAX);
		else
			options->files[option - '0'] = optarg;
	}
	if (!options->conf || (optind == argc))
		cli_usage_error("name a job history, and the present "
				"slurm.conf with --conf");
	for (advise_file_t file = 0; file < ADVISE_FILES; file++)
		on_stdout += options->files[file] &&
			     !strcmp(options->files[file], "-");
	if (on_stdout + options->json > 1)
		cli_usage_error("only one thing can go to standard output");
	options->prints_file = on_stdout;
}

static void _refuse_overwriting(const advise_options_t *options,
				const char *input)
{
	for (advise_file_t file = 0; file < ADVISE_FILES; file++)
		if (options->files[file] &&
		    _is_same_file(options->files[file], input))
			cli_die("%s is an input, and is not overwritten",
				options->files[file]);
}

static void _write_conf(const conf_edit_t *edit, const char *path)
{
	char *here = conf_beside(edit->conf->files->path, "."),
	     *there = conf_beside(path, ".");
	char *text = conf_edit_whole(edit, (strcmp(path, "-") != 0) &&
						   !_is_same_file(here, there));
	FILE *out = cli_create(path);

	fputs(text, out);
	cli_close(out, path);
	free(text);
	free(here);
	free(there);
}

static void _write_files(const advise_options_t *options,
			 const site_advice_t *advice)
{
	const char *const *files = options->files;
	FILE *out;

	if (files[FILE_OUTPUT])
		_write_conf(&advice->proposal.edit, files[FILE_OUTPUT]);
	if (files[FILE_DIFF]) {
		conf_edit_write_diff(&advice->proposal.edit,
				     out = cli_create(files[FILE_DIFF]));
		cli_close(out, files[FILE_DIFF]);
	}
	if ((files[FILE_OUTPUT] || files[FILE_DIFF]) &&
	    advice->proposal.lacks_plugin)
		cli_warn("%s is not on this host, so the proposed PluginDir is "
			 "only a comment",
			 options->plugins);
	if (files[FILE_WARM_START])
		warm_start_write(files[FILE_WARM_START], advice->trace,
				 &advice->proposal.proposed.cluster);
	if (files[FILE_HTML]) {
		advice_write_page(advice, out = cli_create(files[FILE_HTML]));
		cli_close(out, files[FILE_HTML]);
	}
}

static void _print_json(const input_t *input, const site_advice_t *advice)
{
	json_object *json = json_object_new_object();

	ht_json_set_text(json, "format", "hetero-advice");
	ht_json_set_integer(json, "version", FORMAT_VERSION);
	advice_describe(advice, json);
	input_describe(input, json);
	cli_print_json(json);
}

static void _advise(const advise_options_t *options, const input_t *input,
		    const conf_t *conf)
{
	site_advice_t advice = {
		.trace = &input->trace,
		.hardware = { generations_of_cpus(&input->trace, conf),
			      generations_of_gpus(&input->trace) }
	};
	gain_request_t request = options->request;

	proposal_make(&advice.proposal, conf, &input->site, &advice.hardware[0],
		      &advice.hardware[1], options->plugins);
	request.trace = advice.trace;
	request.proposal = &advice.proposal;
	request.hardware[0] = &advice.hardware[0];
	request.hardware[1] = &advice.hardware[1];
	advice.gain = gain_estimate(&request);
	if (!advice.gain.runs)
		cli_die("no job could be replayed within --time-limit");
	_write_files(options, &advice);
	if ((options->json || options->prints_file) &&
	    advice_misses_gpus(&advice))
		cli_warn(ADVICE_ON_GPUS);
	if (options->json)
		_print_json(input, &advice);
	else if (!options->prints_file)
		advice_print(&advice);
	gain_free(&advice.gain);
	proposal_free(&advice.proposal);
	generations_free(&advice.hardware[0]);
	generations_free(&advice.hardware[1]);
}

int command_advise(int argc, char **argv)
{
	advise_options_t options = {
		.plugins = PLUGIN_DIRECTORY,
		.request = { .seconds = 80,
			     .seed = 1,
			     .threads =
				     HT_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) }
	};
	conf_t conf = { 0 };
	ht_error_t error;
	input_t input;

	_parse_options(&options, argc, argv);
	input_begin(&input);
	if (conf_read(&conf, options.conf, &cli_warnings, &error) ||
	    site_from_conf(&input.site, &conf, &cli_warnings, &error))
		cli_die("%s", error.text);
	for (size_t i = 0; i < conf.file_count; i++)
		_refuse_overwriting(&options, conf.files[i].path);
	for (int i = optind; i < argc; i++)
		_refuse_overwriting(&options, argv[i]);
	input.histories_only = true;
	input_load(&input, argv + optind, argc - optind);
	_advise(&options, &input, &conf);
	input_free(&input);
	conf_free(&conf);
	return EXIT_SUCCESS;
}
