/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/stream.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/shetero/simulator/workflow_trace.h"

/* Deviations of a logarithm. */
#define HINT_NOISE 0.5
#define SINGLE_JOB_SPREAD 1.0
/* A drawn workflow is up to this many times shorter or longer than its file. */
#define SIZE_RANGE 2.0
#define MOST_INFLATION 10.0

const char *const stream_estimate_names[] = { "exact", "noisy", "inflated",
					      "absent", NULL };

typedef struct {
	trace_t *trace;
	const stream_t *stream;
	ht_random_t jobs;
	ht_random_t errors;
	double slowest;
	workflow_trace_t *workflows; /* by file */
	uint32_t last_id;
} drawer_t;

static void _estimate(void *context, trace_job_t *job)
{
	drawer_t *drawer = context;
	estimates_t estimates = drawer->stream->estimates;

	if (job->timing == TIMING_GUESS)
		return;
	if (estimates == ESTIMATES_EXACT)
		job->hint = (float) job->work;
	if (estimates == ESTIMATES_NOISY)
		job->hint = (float) (job->work *
				     exp(HINT_NOISE *
					 ht_random_normal(&drawer->errors)));
	if (estimates == ESTIMATES_INFLATED) {
		double seconds =
			job->work / drawer->slowest *
			ht_random_between(&drawer->errors, 1, MOST_INFLATION);

		job->limit = (float) (60 * (floor(seconds / 60) + 1));
	}
}

static void _add_workflow(drawer_t *drawer, size_t file, uint32_t user,
			  double submit, double scale)
{
	workflow_trace_add(drawer->trace, &drawer->workflows[file],
			   &(workflow_submission_t){ user, submit, scale,
						     _estimate, drawer },
			   &drawer->last_id, NULL);
}

static uint32_t _user(trace_t *trace, size_t number)
{
	char name[32];

	snprintf(name, sizeof(name), "user%zu", number + 1);
	return trace_user(trace, name);
}

/* Single jobs as long as the files' mean task, which bring "work" in all. */
static void _add_singles(drawer_t *drawer, double span, double work,
			 double mean)
{
	const stream_t *stream = drawer->stream;
	double median = mean / exp(SINGLE_JOB_SPREAD * SINGLE_JOB_SPREAD / 2);

	for (size_t i = (size_t) lround(work / mean); i; i--) {
		size_t user = stream->users - 1 - (i % stream->single_users);
		double submit = ht_random_between(&drawer->jobs, 0, span);
		double size = exp(SINGLE_JOB_SPREAD *
				  ht_random_normal(&drawer->jobs));
		trace_job_t job = { .id = ++drawer->last_id,
				    .submit = submit,
				    .work = median * size,
				    .kind = "single",
				    .needs = trace_needs(
					    drawer->trace,
					    &(job_spec_t){ .minutes = 0 }),
				    .user = _user(drawer->trace, user),
				    .state = HT_COMPLETED };

		_estimate(drawer, &job);
		trace_add(drawer->trace, job, NULL, 0);
	}
}

static double _cluster_speed(const ht_cluster_t *cluster)
{
	double speed = 0;

	for (size_t i = 0; i < cluster->node_count; i++)
		speed += cluster->nodes[i].traits.perf * cluster->nodes[i].cpus;
	return speed;
}

/* Arrivals fall at random within the time that gives the load. */
static int _draw(drawer_t *drawer, ht_error_t *error)
{
	const stream_t *stream = drawer->stream;
	uint32_t owners = stream->users - stream->single_users;
	double draws = (double) stream->workflows / (double) stream->file_count,
	       mean_size =
		       (SIZE_RANGE - (1 / SIZE_RANGE)) / (2 * log(SIZE_RANGE)),
	       tasks = 0, work = 0, span;

	for (size_t f = 0; f < stream->file_count; f++) {
		tasks += draws * drawer->workflows[f].job_count;
		work += draws * mean_size * stream->scale *
			drawer->workflows[f].cpu_seconds;
	}
	if (tasks * stream->users / owners > TRACE_MAX_JOBS)
		return HT_FAIL(error, "the stream would have over %d jobs",
			       TRACE_MAX_JOBS);
	span = work * stream->users / owners / stream->load /
	       _cluster_speed(&drawer->trace->site->cluster);
	for (size_t i = 0; i < stream->workflows; i++) {
		size_t user = ht_random_below(&drawer->jobs, owners);
		double submit = ht_random_between(&drawer->jobs, 0, span);
		double size = pow(SIZE_RANGE,
				  ht_random_between(&drawer->jobs, -1, 1));

		_add_workflow(drawer, i % stream->file_count,
			      _user(drawer->trace, user), submit,
			      stream->scale * size);
	}
	if (stream->single_users && (work > 0))
		_add_singles(drawer, span, work * stream->single_users / owners,
			     work / tasks);
	return 0;
}

static int _prepare(drawer_t *drawer, const ht_problems_t *problems,
		    ht_error_t *error)
{
	const stream_t *stream = drawer->stream;
	task_jobs_t source = { .site = drawer->trace->site };
	double jobs = 0;
	int status = 0;

	for (size_t i = 0; !status && (i < stream->file_count); i++) {
		if ((status = task_jobs_check(&source, &stream->files[i],
					      problems, error)))
			break;
		drawer->workflows[i] = workflow_trace_prepare(
			drawer->trace, &source, &stream->files[i]);
		if ((jobs += drawer->workflows[i].job_count) > TRACE_MAX_JOBS)
			status = HT_FAIL(error,
					 "%s: the files have over %d jobs",
					 stream->files[i].path, TRACE_MAX_JOBS);
	}
	task_jobs_free(&source);
	return status;
}

int stream_generate(trace_t *trace, const stream_t *stream,
		    const ht_problems_t *problems, ht_error_t *error)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	drawer_t drawer = { .trace = trace,
			    .stream = stream,
			    .jobs = { stream->seed },
			    .errors = { ~stream->seed },
			    .slowest = INFINITY,
			    .workflows =
				    pool_alloc(&trace->pool, stream->file_count,
					       sizeof(workflow_trace_t)) };

	trace->format = "workflows";
	for (size_t i = 0; i < cluster->node_count; i++)
		drawer.slowest =
			fmin(drawer.slowest, cluster->nodes[i].traits.perf);
	if (_prepare(&drawer, problems, error))
		return -1;
	if (!stream->workflows) {
		for (size_t i = 0; i < stream->file_count; i++)
			_add_workflow(&drawer, i, _user(trace, i), 0,
				      stream->scale);
		return 0;
	}
	for (uint32_t i = 0; i < stream->users; i++)
		_user(trace, i);
	return _draw(&drawer, error);
}
