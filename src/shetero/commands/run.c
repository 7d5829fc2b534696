/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero run: a list of commands, across the current allocation. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/runner/lines.h"
#include "src/shetero/runner/loop.h"
#include "src/shetero/runner/srun.h"
#include "src/shetero/runner/summary.h"
#include "src/shetero/runner/worker.h"

static const char help[] =
	"Usage: shetero run [OPTION]... [FILE]\n"
	"\n"
	"Runs one shell command a line, from FILE or standard input, across "
	"the\n"
	"current allocation, so that nodes of mixed speed end together. A line "
	"may\n"
	"end in a comment with the task's size and needs:\n"
	"\n"
	"  ./align a.fa   # hetero:size=30,cpus=4\n"
	"  ./train 1      # hetero:size=90,gpus=a100:1\n"
	"  ./solver       # hetero:step,nodes=2,ntasks-per-node=8\n"
	"\n"
	"  -c, --cpus N         CPUs of a task that names none (default: 1)\n"
	"  -G, --gpus [TYPE:]N  GPUs of a task that names none (default: 0)\n"
	"      --step           run every task as an srun step of its own\n"
	"      --method NAME    performance (default) or relation\n"
	"      --retries N      run a task that fails up to N more times\n"
	"      --no-requeue     fail, do not repeat, the tasks of a node that "
	"dies\n"
	"      --node-timeout S give a silent node up after S seconds "
	"(default: 30)\n"
	"      --output-dir DIR write DIR/LINE.out and DIR/LINE.err; without "
	"it, each\n"
	"                       task's output is printed whole when it ends\n"
	"      --log LOG        where to log each task (default: FILE.runlog)\n"
	"      --no-log         keep no log\n"
	"      --resume         skip the tasks that the log shows as done\n"
	"      --json           print the closing report as JSON, on standard "
	"output\n"
	"  -Q, --quiet          no progress bar and no closing report\n"
	"\n"
	"The exit code is 0 if every task succeeded, else 1, or 128 + the "
	"signal that\n"
	"stopped the run.\n";

enum {
	STEP = 256,
	METHOD,
	RETRIES,
	NO_REQUEUE,
	NODE_TIMEOUT,
	OUTPUT_DIR,
	LOG,
	NO_LOG,
	RESUME,
	JSON,
	WORKER
};

static const struct option options[] = {
	{ "cpus", required_argument, NULL, 'c' },
	{ "gpus", required_argument, NULL, 'G' },
	{ "step", no_argument, NULL, STEP },
	{ "method", required_argument, NULL, METHOD },
	{ "retries", required_argument, NULL, RETRIES },
	{ "no-requeue", no_argument, NULL, NO_REQUEUE },
	{ "node-timeout", required_argument, NULL, NODE_TIMEOUT },
	{ "output-dir", required_argument, NULL, OUTPUT_DIR },
	{ "log", required_argument, NULL, LOG },
	{ "no-log", no_argument, NULL, NO_LOG },
	{ "resume", no_argument, NULL, RESUME },
	{ "json", no_argument, NULL, JSON },
	{ "quiet", no_argument, NULL, 'Q' },
	{ "worker", required_argument, NULL, WORKER },
	{ 0 },
};

typedef struct {
	session_options_t session;
	shape_t usual;
	const char *path;
	const char *log;
	bool no_log;
	bool resume;
	bool json;
	uint32_t worker_cpus;
} run_options_t;

static void _take_option(run_options_t *request, int option)
{
	static const char *const methods[] = { "performance", "relation",
					       NULL };
	session_options_t *session = &request->session;
	ht_error_t error;

	if (((option == 'c') || (option == 'G')) &&
	    shape_set(&request->usual, (option == 'c') ? "cpus" : "gpus",
		      optarg, &error))
		cli_usage_error("--%s", error.text);
	else if (option == METHOD)
		session->method = cli_choice("--method", optarg, methods);
	else if (option == RETRIES)
		session->retries = cli_integer("--retries", optarg, 0, 1000);
	else if (option == NODE_TIMEOUT)
		session->node_timeout =
			cli_number("--node-timeout", optarg, 3, 1e6);
	else if (option == OUTPUT_DIR)
		session->output_dir = optarg;
	else if (option == LOG)
		request->log = optarg;
	else if (option == WORKER)
		request->worker_cpus =
			cli_integer("--worker", optarg, 1, 65536);
	request->usual.step |= (option == STEP);
	session->no_requeue |= (option == NO_REQUEUE);
	session->quiet |= (option == 'Q');
	request->no_log |= (option == NO_LOG);
	request->resume |= (option == RESUME);
	request->json |= (option == JSON);
}

static run_options_t _read_arguments(int argc, char **argv)
{
	run_options_t request = { .session.node_timeout = 30,
				  .usual = shape_default() };

	for (int option;
	     (option = cli_option(argc, argv, "c:G:Q", options, help)) != -1;)
		_take_option(&request, option);
	if (argc - optind > 1)
		cli_usage_error("expected one file of commands, not %d",
				argc - optind);
	request.path = (optind < argc) ? argv[optind] : "-";
	request.session.name = lines_name(request.path);
	if (request.no_log && (request.log || request.resume))
		cli_usage_error("--no-log excludes --log and --resume");
	return request;
}

static void _read_tasks(const run_options_t *request, task_list_t *list)
{
	FILE *file = lines_open(request->path);
	ht_error_t error;

	if (tasks_read(list, file, request->session.name, &request->usual,
		       &error))
		cli_die("%s", error.text);
	if (!list->count)
		cli_warn("%s has no commands", request->session.name);
	if (file != stdin)
		fclose(file);
}

static bool _is_file(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdin") ||
	    ht_after_prefix(path, "/dev/fd/"))
		return false;
	return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* Gives the log's default path, which the caller frees, or NULL. */
static char *_open_log(const run_options_t *request, session_t *session)
{
	const char *path = request->log;
	char *usual = NULL;
	ht_error_t error;

	if (!path && !request->no_log && _is_file(request->path))
		path = usual = ht_format("%s.runlog", request->path);
	if (!path && request->resume)
		cli_usage_error(
			"--resume needs --log unless the list is a file");
	if (path && runlog_open(&session->runlog, path, request->resume,
				session->nodes.list, &error)) {
		if (request->log || request->resume)
			cli_die("%s", error.text);
		cli_warn("%s; going on without a log", error.text);
	}
	return usual;
}

static void _make_directory(const char *path)
{
	struct stat status;

	if (mkdir(path, 0777) && ((errno != EEXIST) || stat(path, &status) ||
				  !S_ISDIR(status.st_mode)))
		cli_die("cannot create the directory %s: %s", path,
			strerror(errno));
}

int command_run(int argc, char **argv)
{
	run_options_t request = _read_arguments(argc, argv);
	session_t session = { .options = request.session, .runlog.fd = -1 };
	allocation_t allocation = { 0 };
	task_list_t list = { 0 };
	ht_error_t error;
	char *log_path;
	int exit_code;

	if (request.worker_cpus)
		return worker_main(request.worker_cpus,
				   request.session.output_dir);
	srun_refuse_copies();
	/* A mistake in a file shows before one has queued for an allocation. */
	if (allocation_exists() || (strcmp(request.path, "-") != 0))
		_read_tasks(&request, &list);
	if (allocation_load(&allocation, &cli_warnings, &error))
		cli_die("%s", error.text);
	run_nodes_init(&session.nodes, &allocation, &list);
	session_check_needs(&session);
	if (session.options.output_dir)
		_make_directory(session.options.output_dir);
	log_path = _open_log(&request, &session);

	session_run(&session);
	if (request.json)
		cli_print_json(summary_json(&session));
	else if (!session.options.quiet)
		summary_print(&session);
	exit_code = session_exit_code(&session);

	runlog_close(&session.runlog);
	free(log_path);
	run_nodes_free(&session.nodes);
	tasks_free(&list);
	allocation_free(&allocation);
	return exit_code;
}
