/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The visible jobs as workflows, with what remains to be done in each. */
#pragma once

#include "src/common/base/text.h"
#include "src/shetero/model/graph.h"
#include "src/shetero/slurm/queue.h"
#include "src/shetero/slurm/site.h"

typedef struct workflow_job workflow_job_t;
typedef struct queued_workflow queued_workflow_t;

/* A job in its workflow. Times are seconds from now. */
struct workflow_job {
	const queued_job_t *job;
	queued_workflow_t *workflow;
	size_t parent_count; /* of jobs that have not ended */
	bool any_of;
	bool doomed; /* Slurm has given up on one of its dependencies */
	bool unseen; /* it also depends on a job that is not shown */

	bool dead;
	const workflow_job_t *dead_parent; /* one of them, or NULL */
	bool retry; /* runs only if something fails */
	bool on_cycle; /* or behind one */
	bool critical;
	/* the note's, but an array's task is lifted by its own child */
	double rank;
	/* These three go by the dependencies alone, as if nodes were free. */
	double start;
	double duration; /* still to run, on the fastest nodes if pending */
	double tail; /* the longest chain after it */
	workflow_job_t *waits_for; /* the parent that decides its start */
	/*
	 * For forecast_workflows(), which sets "class_ends" if this is not
	 * NULL.
	 */
	double *class_ends;
};

/* Counts are of jobs, and an array's task is a job. */
struct queued_workflow {
	uint32_t id;
	bool linked; /* false for a lone job or array */
	ht_tool_t tool; /* whose run it is */
	workflow_job_t **members;
	size_t member_count;

	uint32_t done; /* ended in any way */
	/* Of those, and only as long as Slurm shows them. */
	uint32_t failed;
	uint32_t cancelled;
	const queued_job_t *first_failure; /* or NULL */
	uint32_t running;
	uint32_t ready;
	uint32_t blocked;
	uint32_t held;
	uint32_t dead;
	double began; /* from the epoch; 0 if it has not */

	workflow_job_t **path; /* the critical one, first job first */
	size_t path_length;
	double path_time;
	double work_time; /* the work left, spread over all its nodes */
	bool asked_for; /* set it to have forecast_workflows() set "left" */
	double left; /* NaN if it cannot be told */
};

typedef struct {
	site_t site;
	job_list_t list;
	double now;
	workflow_job_t *members; /* one for each job of the list */
	graph_t graph; /* of the members; an edge's label is its delay */
	queued_workflow_t *workflows; /* in the order of their first jobs */
	size_t workflow_count;
} workflows_t;

/*
 * Asks Slurm, and ends the program if it does not answer. Each array task that
 * is "named" becomes a member of its own.
 */
void workflows_load(workflows_t *queue, const job_ref_t *named, size_t count);
/* Replaces the jobs by those of "uid" now, and keeps the site. */
int workflows_reload(workflows_t *queue, uid_t uid, ht_error_t *error);
/* Needs the site, the list and the time. */
void workflows_build(workflows_t *queue, const job_ref_t *named, size_t count);
void workflows_free(workflows_t *queue);

/* Whether that is the workflow's id, or one of its jobs. */
bool workflow_matches(const queued_workflow_t *workflow, const job_ref_t *ref);

/* Its task's id if it has one, else its name. */
static inline const char *job_task(const queued_job_t *job)
{
	return *job->hint.task ? job->hint.task : job->name;
}

/* "TASK (job 12) ended as FAILED; see LOG", to be freed. It asks scontrol. */
char *job_describe_end(const queued_job_t *job, const char *task);

/* Local time, as Slurm prints it; "Unknown" for NaN. */
ht_short_text_t workflows_moment(double moment);

static inline bool job_is_live(const workflow_job_t *member)
{
	return !ht_state_is_final(member->job->state);
}

/* Whether it will run unless something goes wrong. */
static inline bool job_is_expected(const workflow_job_t *member)
{
	return job_is_live(member) && !member->dead && !member->retry &&
	       !member->on_cycle;
}
