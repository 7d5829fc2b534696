/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills a forecast from what squeue and sinfo print. */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/common/model/hint.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/formats/workflow/job_spec.h"
#include "src/shetero/slurm/command.h"
#include "src/shetero/submit/forecast.h"

/* For a job that has neither a hint nor a time limit. */
#define UNKNOWN_SECONDS 3600
#define QUEUE_FORMAT \
	"reason:|,numcpus:|,numnodes:|,tres-per-node:|,tres-per-job:|," \
	"partition:|,nodelist:|,timelimit:|,timeused:|,comment:"
enum {
	REASON,
	CPUS,
	NODES,
	PER_NODE,
	PER_JOB,
	PARTITION,
	NODE_LIST,
	LIMIT,
	USED,
	COMMENT,
	FIELDS
};

typedef struct {
	char *field[FIELDS];
	job_spec_t request; /* for one of its nodes */
	size_t nodes;
	double limit;
	double estimate;
} queued_t;

/* Finds "gres:gpu:a100:2" or "gres/gpu:a100=2" in a list. */
static bool _read_gpus(job_spec_t *request, char *list, pool_t *pool)
{
	char *gpus = strstr(list, "gpu"), *equals;

	if (!gpus)
		return false;
	gpus[strcspn(gpus, ",")] = '\0';
	if ((equals = strchr(gpus, '=')))
		*equals = ':';
	return request_set_gpus(request, gpus, pool);
}

static bool _read_row(queued_t *job, char *line, pool_t *pool)
{
	job_spec_t *request = &job->request;
	size_t nodes;

	*job = (queued_t){ 0 };
	for (int i = 0; i < COMMENT; i++)
		job->field[i] = strsep(&line, "|");
	if (!line)
		return false;
	nodes = strtoul(job->field[NODES], NULL, 10);
	job->nodes = nodes = HT_MAX(nodes, 1);
	request->cpus = request_recorded_cpus(strtod(job->field[CPUS], NULL) /
					      (double) nodes);
	request->partition = job->field[PARTITION];
	if (!_read_gpus(request, job->field[PER_NODE], pool) &&
	    _read_gpus(request, job->field[PER_JOB], pool))
		request->gpus = (request->gpus + nodes - 1) / nodes;
	if (!parse_duration(job->field[LIMIT], 60, &job->limit))
		job->limit = INFINITY;
	job->estimate = ht_hint_parse(line).estimate;
	return true;
}

/* A job that is past its estimate needs half its elapsed time again. */
static double _time_left(const queued_t *job, const ht_cluster_t *cluster,
			 const ht_node_t *node)
{
	double factor = ht_class_factor(&cluster->classes[node->class_index],
					job->request.gpu_type);
	double used = 0, left;

	parse_duration(job->field[USED], 60, &used);
	if (!job->estimate || !factor)
		return isinf(job->limit) ? fmax(used, UNKNOWN_SECONDS)
					 : fmax(job->limit - used, 0);
	left = (job->estimate / factor) - used;
	return fmin((left > 0) ? left : (used / 2), fmax(job->limit - used, 0));
}

static void _book_running(forecast_t *forecast, const queued_t *job)
{
	const ht_cluster_t *cluster = forecast->cluster;
	forecast_job_t rest = { .request = &job->request };
	hostlist_t list = { 0 };
	ht_error_t ignored;

	hostlist_expand(&list, job->field[NODE_LIST], &ignored);
	for (size_t i = 0; i < list.count; i++) {
		int node = ht_cluster_find_node(cluster, list.names[i]);

		if (node < 0)
			continue;
		rest.seconds = _time_left(job, cluster, &cluster->nodes[node]);
		forecast_book(forecast, &job->request,
			      forecast_try(forecast, &rest, node));
	}
	hostlist_free(&list);
}

static void _book_pending(forecast_t *forecast, const queued_t *job)
{
	static const char *const not_eligible[] = { "Dependency", "JobHeld",
						    "BeginTime", "Partition",
						    "BadConstraints" };
	forecast_job_t wanted = { .request = &job->request,
				  .seconds = job->estimate,
				  .scales = true };

	for (size_t i = 0; i < HT_COUNT(not_eligible); i++)
		if (ht_after_prefix(job->field[REASON], not_eligible[i]))
			return;
	if (!job->estimate || (job->estimate > job->limit)) {
		wanted.seconds =
			isinf(job->limit) ? UNKNOWN_SECONDS : job->limit;
		wanted.scales = false;
	}
	for (size_t i = 0;
	     i < HT_MIN(job->nodes, forecast->cluster->node_count); i++)
		forecast_book(forecast, &job->request,
			      forecast_best(forecast, &wanted));
}

static int _book_jobs(forecast_t *forecast, const char *states,
		      void (*book)(forecast_t *, const queued_t *),
		      ht_error_t *error)
{
	static const char format[] = QUEUE_FORMAT;
	char *text = command_output(
		COMMAND("squeue", "--all", "--array", "--noheader",
			"--sort=-p,i", "--states", states, "--Format", format),
		NULL, error);
	char *rest = text;
	pool_t pool = NULL;
	queued_t job;

	if (!text)
		return -1;
	for (char *line; (line = strsep(&rest, "\n"));)
		if (_read_row(&job, line, &pool))
			book(forecast, &job);
	pool_free(&pool);
	free(text);
	return 0;
}

static int _shut_nodes(forecast_t *forecast, ht_error_t *error)
{
	char *text = command_output(COMMAND("sinfo", "--all", "--Node",
					    "--noheader", "--format=%N",
					    "--states=down,drain,fail,maint"),
				    NULL, error);
	char *rest = text;

	if (!text)
		return -1;
	for (const char *name; (name = strsep(&rest, "\n"));) {
		int node = ht_cluster_find_node(forecast->cluster, name);

		if (node >= 0)
			forecast_shut(forecast, node);
	}
	free(text);
	return 0;
}

int forecast_load_queue(forecast_t *forecast, ht_error_t *error)
{
	if (_shut_nodes(forecast, error) ||
	    _book_jobs(forecast, "running,configuring", _book_running, error))
		return -1;
	return _book_jobs(forecast, "pending", _book_pending, error);
}
