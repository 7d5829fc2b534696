/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that squeue shows to this user, with the plugin's notes. */
#pragma once

#include <sys/types.h>

#include "src/common/model/note.h"
#include "src/shetero/model/job_spec.h"

/* squeue cuts and pads a name to this many bytes. */
#define JOB_NAME_WIDTH 128
#define JOB_ID_SIZE 48
#define JOBS_OF_ALL ((uid_t) -1)

/* Slurm's record: one job, one component, or an array's unstarted tasks. */
typedef struct {
	uint32_t id;
	uint32_t array_id; /* 0 if none */
	uint32_t *indices; /* of the array's tasks, rising */
	uint32_t tasks; /* 1 outside an array */
	uint32_t throttle; /* 0 if none */
	uint32_t het_id; /* 0 if none */
	uint32_t het_offset;

	uint32_t uid;
	char *user;
	char *name;
	char *partitions; /* "a,b" */
	ht_state_t state;
	char *state_name;
	char *reason;
	char *dependency; /* what is still unmet; "" if nothing is */
	char *nodes;
	/*
	 * For a job that has started, the request is for its share of one node.
	 */
	ht_request_t request;
	uint32_t node_count;
	char *constraint; /* NULL if it has none, as are the next two */
	char *nodelist;
	char *exclude;
	uint32_t priority;
	ht_hint_t hint;
	double submit; /* from the epoch; a requeue renews it */
	double start; /* past or expected, from the epoch; 0 if unknown */
	double end; /* likewise */
	uint32_t restarts;
	double elapsed;
	double limit; /* 0 if unlimited */

	bool newer_note; /* of a format that this release cannot read */
	bool has_note;
	ht_note_t note;
} queued_job_t;

/* All zero is an empty list. The jobs are in the order of their ids. */
typedef struct {
	queued_job_t *jobs;
	size_t count;
} job_list_t;

/* Jobs that ended are included for as long as Slurm keeps them. */
int jobs_load(job_list_t *list, uid_t uid, const ht_settings_t *settings,
	      ht_error_t *error);

/* Overwrites the text. After a failure, the list still has to be freed. */
int jobs_parse(job_list_t *list, char *text, const char *separator,
	       const ht_settings_t *settings, ht_error_t *error);
void jobs_sort(job_list_t *list);
void jobs_free(job_list_t *list);

/* As squeue shows it: "12", "12_3", "12_[3-9]" or "12+1". */
typedef struct {
	char text[JOB_ID_SIZE];
} job_label_t;

job_label_t job_label(const queued_job_t *job);

/* The id that an array's tasks share; otherwise the job's own. */
static inline uint32_t job_whole_id(const queued_job_t *job)
{
	return job->array_id ? job->array_id : job->id;
}

/* What a user typed: a job, a whole array, one task or one component. */
typedef struct {
	uint32_t id;
	char kind; /* '_', '+', or 0 for the whole job */
	uint32_t index;
} job_ref_t;

bool job_ref_parse(const char *text, job_ref_t *ref);
bool job_ref_matches(const job_ref_t *ref, const queued_job_t *job);

/*
 * Gives the task a record of its own, and so those before and after it. Sort
 * afterwards.
 */
void jobs_split_task(job_list_t *list, const job_ref_t *task);
/* From the epoch, if its begin time is what it waits for; else 0. */
double job_not_before(const queued_job_t *job);
bool job_is_held(const queued_job_t *job);
/* It has stopped, but squeue does not show yet how it ended. */
bool job_is_completing(const queued_job_t *job);
/* It ended neither well nor by being cancelled. */
bool job_has_failed(const queued_job_t *job);
