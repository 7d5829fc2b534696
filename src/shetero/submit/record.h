/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What submit keeps of a workflow in the current directory, since Slurm forgets
 * a job minutes after its end, and slurmdbd is optional.
 *
 * Each workflow file has a folder under .shetero. There, jobs.json lists the
 * jobs of every try, and only submit writes it. A job that succeeds leaves an
 * empty file, its marker: on NFS, several nodes cannot append to one file.
 */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/slurm/queue.h"

/* In place of an array task's index. */
#define RECORD_WHOLE UINT32_MAX

typedef struct {
	uint32_t id;
	const char *task;
	/* NULL for a helper job. An array's tasks each add "_INDEX". */
	const char *marker;
	uint32_t array_tasks; /* 0 outside an array */
	double submit; /* by the controller's clock */
	bool replaced; /* by a later try */
} recorded_job_t;

/* All zero is an empty record. */
typedef struct {
	const char *folder;
	recorded_job_t **jobs; /* in the order of submission */
	size_t count;
	ht_map_t by_id;
	pool_t pool;
} submit_record_t;

/* Chooses the folder for this file, and touches nothing. */
void record_init(submit_record_t *record, const workflow_t *workflow);
/* Makes the folder, and gives its absolute path; NULL if it is not writable. */
const char *record_make_folder(submit_record_t *record, ht_error_t *error);
void record_free(submit_record_t *record);

/* Leaves the record empty if the folder has none. */
int record_load(submit_record_t *record, ht_error_t *error);
/* Loads the one that has this job, if the current directory has such a one. */
void record_load_by_job(submit_record_t *record, uint32_t id);
/* What both do with the file's bytes, which a NUL must follow. */
int record_parse(submit_record_t *record, const char *text, size_t length,
		 ht_error_t *error);
/* Also removes the markers of jobs that are not in the record. */
int record_save(const submit_record_t *record, ht_error_t *error);

/* Copies the texts. */
void record_add(submit_record_t *record, recorded_job_t job);
/* NULL if the record lacks the job, or has another that had the same id. */
recorded_job_t *record_find(const submit_record_t *record,
			    const queued_job_t *job);

/* Leaves the marker for a job that Slurm shows as COMPLETED, if it left none.
 */
void record_mark(const submit_record_t *record, const queued_job_t *job);
/* Whether its marker is there; for an array, that of one task or of all. */
bool record_is_marked(const submit_record_t *record, const recorded_job_t *job,
		      uint32_t index);
