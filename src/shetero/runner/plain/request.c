/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/plain/request.h"

#include <getopt.h>
#include <stdlib.h>

#include "src/common/base/text.h"

#define LETTERS "+N:n:c:G:D:e:i:J:o:t:W:K::k::lQuvX"

enum {
	RESOURCE = 256,
	EXACT,
	HARMLESS,
};

/* Any other option, such as one of a later release, leaves the step alone. */
static const struct option options[] = {
	{ "nodes", required_argument, NULL, 'N' },
	{ "ntasks", required_argument, NULL, 'n' },
	{ "cpus-per-task", required_argument, NULL, 'c' },
	{ "gpus", required_argument, NULL, 'G' },
	{ "gpus-per-node", required_argument, NULL, RESOURCE },
	{ "gpus-per-task", required_argument, NULL, RESOURCE },
	{ "gres", required_argument, NULL, RESOURCE },
	{ "mem", required_argument, NULL, RESOURCE },
	{ "mem-per-cpu", required_argument, NULL, RESOURCE },
	{ "ntasks-per-node", required_argument, NULL, RESOURCE },
	{ "exact", no_argument, NULL, EXACT },
	{ "exclusive", no_argument, NULL, EXACT },
	{ "cpu-bind", required_argument, NULL, RESOURCE },
	{ "chdir", required_argument, NULL, HARMLESS },
	{ "disable-status", no_argument, NULL, HARMLESS },
	{ "error", required_argument, NULL, HARMLESS },
	{ "export", required_argument, NULL, HARMLESS },
	{ "input", required_argument, NULL, HARMLESS },
	{ "job-name", required_argument, NULL, HARMLESS },
	{ "kill-on-bad-exit", optional_argument, NULL, HARMLESS },
	{ "label", no_argument, NULL, HARMLESS },
	{ "mpi", required_argument, NULL, HARMLESS },
	{ "no-kill", optional_argument, NULL, HARMLESS },
	{ "open-mode", required_argument, NULL, HARMLESS },
	{ "output", required_argument, NULL, HARMLESS },
	{ "quiet", no_argument, NULL, HARMLESS },
	{ "time", required_argument, NULL, HARMLESS },
	{ "unbuffered", no_argument, NULL, HARMLESS },
	{ "verbose", no_argument, NULL, HARMLESS },
	{ "wait", required_argument, NULL, HARMLESS },
	{ 0 },
};

/* Those that bear on a step's nodes. One without an option leaves it alone. */
static const struct {
	const char *name;
	const char *option;
} variables[] = {
	{ "SLURM_NPROCS", "ntasks" },
	{ "SLURM_NTASKS", "ntasks" },
	{ "SLURM_NTASKS_PER_NODE", "ntasks-per-node" },
	{ "SLURM_CPUS_PER_TASK", "cpus-per-task" },
	{ "SRUN_CPUS_PER_TASK", "cpus-per-task" },
	{ "SLURM_TRES_PER_TASK", "tres-per-task" },
	{ "SLURM_MEM_PER_CPU", "mem-per-cpu" },
	{ "SLURM_MEM_PER_NODE", "mem" },
	{ "SLURM_GPUS", "gpus" },
	{ "SLURM_GPUS_PER_NODE", "gpus-per-node" },
	{ "SLURM_GPUS_PER_TASK", "gpus-per-task" },
	{ "SLURM_GRES", "gres" },
	{ "SLURM_STEP_GRES", "gres" },
	{ "SLURM_CPU_BIND", "cpu-bind" },
	{ "SLURM_ARBITRARY_NODELIST", NULL },
	{ "SLURM_CLUSTERS", NULL },
	{ "SLURM_CONSTRAINT", NULL },
	{ "SLURM_CPUS_PER_GPU", NULL },
	{ "SLURM_DISTRIBUTION", NULL },
	{ "SLURM_EXTERNAL_LAUNCHER", NULL },
	{ "SLURM_GPUS_PER_SOCKET", NULL },
	{ "SLURM_HET_SIZE", NULL },
	{ "SLURM_HINT", NULL },
	{ "SLURM_HOSTFILE", NULL },
	{ "SLURM_MEM_PER_GPU", NULL },
	{ "SLURM_NCORES_PER_SOCKET", NULL },
	{ "SLURM_NSOCKETS_PER_NODE", NULL },
	{ "SLURM_NTASKS_PER_CORE", NULL },
	{ "SLURM_NTASKS_PER_GPU", NULL },
	{ "SLURM_NTASKS_PER_TRES", NULL },
	{ "SLURM_OVERCOMMIT", NULL },
	{ "SLURM_OVERLAP", NULL },
	{ "SLURM_THREADS_PER_CORE", NULL },
};

static bool _set_task_tres(ht_request_t *asks, const char *list)
{
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres)) {
		const char *option = strcmp(tres.name, "cpu") ? "gpus-per-task"
							      : "cpus-per-task";

		if (!ht_list_has("cpu,gpu", ',', tres.typed_name) ||
		    (ht_request_set(asks, option, tres.count, NULL) !=
		     HT_OPTION_SET))
			return false;
	}
	return true;
}

static bool _set(step_request_t *request, const char *option, const char *value)
{
	ht_request_t *asks = &request->asks;

	/* A map or a mask of CPUs may suit some nodes only. */
	if (!strcmp(option, "cpu-bind"))
		return !strchr(value, ':');
	if (!strcmp(option, "tres-per-task"))
		return _set_task_tres(asks, value);
	if (!strcmp(option, "gres")) {
		request->without_gres = !strcasecmp(value, "none");
		if (request->without_gres)
			return true;
		if (!ht_after_prefix(value, "gpu:") || strchr(value, ','))
			return false;
	}
	return (ht_request_set(asks, option, value, NULL) == HT_OPTION_SET) &&
	       (!asks->gpus || !strcmp(asks->gpu, "gpu"));
}

static bool _read_variables(step_request_t *request)
{
	for (size_t i = 0; i < HT_COUNT(variables); i++) {
		const char *value = getenv(variables[i].name);

		if (value && (!variables[i].option ||
			      !_set(request, variables[i].option, value)))
			return false;
	}
	return true;
}

static const char *_long_name(int letter)
{
	const struct option *option = options;

	while (option->name && (option->val != letter))
		option++;
	return option->name;
}

/* Sets "tasks_given" if the command line has a count of tasks. */
static bool _read_options(step_request_t *request, int argc, char **argv,
			  bool *tasks_given)
{
	int option, index;

	optind = opterr = 0;
	while ((option = getopt_long(argc, argv, LETTERS, options, &index)) !=
	       -1) {
		const char *name = (option < RESOURCE) ? _long_name(option)
						       : options[index].name;

		if (option == '?')
			return false;
		request->exact |= (option == EXACT) || (option == 'c');
		*tasks_given |= option == 'n';
		if (name && (option <= RESOURCE) &&
		    !_set(request, name, optarg))
			return false;
	}
	for (int i = optind; i < argc; i++)
		if (!strcmp(argv[i], ":"))
			return false;
	return optind < argc;
}

bool step_request_read(step_request_t *request, int argc, char **argv)
{
	const ht_request_t *asks = &request->asks;
	bool tasks_given = false;
	uint32_t node_tasks;

	*request = (step_request_t){ 0 };
	if (!_read_variables(request) ||
	    !_read_options(request, argc, argv, &tasks_given))
		return false;
	/* Otherwise the count of nodes depends on the release and the site. */
	request->nodes = (tasks_given && (asks->tasks == 1)) ? 1 : asks->nodes;
	if (!request->nodes || (asks->max_nodes > request->nodes) ||
	    (asks->tasks && (asks->tasks < request->nodes)))
		return false;
	node_tasks =
		(HT_MAX(asks->tasks, 1) + request->nodes - 1) / request->nodes;
	if (!tasks_given)
		node_tasks = HT_MAX(node_tasks, asks->tasks_per_node);
	request->node_cpus =
		HT_MIN((uint64_t) node_tasks * HT_MAX(asks->cpus_per_task, 1),
		       INT32_MAX);
	return true;
}
