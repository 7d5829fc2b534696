/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The visible jobs as workflows, with what remains to be done in each. */
#pragma once

#include "src/common/base/text.h"
#include "src/shetero/slurm/queue.h"
#include "src/shetero/slurm/site.h"

typedef struct member workflow_job_t;
typedef struct workflow queued_workflow_t;

typedef struct {
	workflow_job_t *parent;
	ht_link_type_t type;
	double delay;
} need_t;

/* A job in its workflow. Times are seconds from now. */
struct member {
	const queued_job_t *job;
	queued_workflow_t *workflow;
	need_t *needs; /* on jobs that have not ended */
	size_t need_count;
	bool any_of;
	bool doomed; /* Slurm has given up on one of its dependencies */
	bool unseen; /* it also depends on a job that is not shown */

	bool dead;
	bool retry; /* runs only if something fails */
	bool on_cycle; /* or behind one */
	bool critical;
	double start;
	double duration; /* still to run, on the fastest nodes if pending */
	double tail; /* the longest chain after it */
	workflow_job_t *waits_for; /* the parent that decides its start */
};

/* Counts are of jobs, and an array's task is a job. */
struct workflow {
	uint32_t id;
	bool linked; /* false for a lone job or array */
	workflow_job_t **members;
	size_t member_count;

	uint32_t done; /* ended in any way */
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
	double left; /* NaN if it cannot be told */
};

typedef struct {
	site_t site;
	job_list_t list;
	double now;
	workflow_job_t *members; /* one for each job of the list */
	queued_workflow_t *workflows; /* in the order of their first jobs */
	size_t workflow_count;
} workflows_t;

/* Asks Slurm, and ends the program if it does not answer. */
void workflows_load(workflows_t *queue, const char *users);
/* Needs the site, the list and the time. */
void workflows_build(workflows_t *queue);
void workflows_free(workflows_t *queue);

/* Fills in the steps' needs from squeue's dependencies. */
void workflows_link(workflows_t *queue);
/* Fills in the times of the steps and of the workflows. */
void workflows_predict(workflows_t *queue);

/* The job's factor on a class; 0 if its partitions or GPUs rule that out. */
double workflows_factor(const workflows_t *queue, const queued_job_t *job,
			int class);

/* Local time, as Slurm prints it; "Unknown" for NaN. */
ht_short_text_t workflows_moment(double moment);

static inline bool job_is_live(const workflow_job_t *member)
{
	return !ht_state_is_final(member->job->state);
}
