/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The jobs that wait and cancel act on: a workflow as queue shows it, and the
 * other jobs of its file if it was submitted from this directory. No dependency
 * need join a file's tasks, and Slurm may have forgotten some.
 */
#pragma once

#include "src/shetero/query/workflows.h"
#include "src/shetero/submit/record.h"

typedef struct {
	submit_record_t record;
	job_ref_t ref; /* with id 0, only the record counts */
	uid_t uid; /* whose jobs to ask for */
	workflows_t queue;
	ht_map_t members; /* by job id, all that the workflow has had */
} job_selection_t;

/* Reads a command line that names a workflow, or ends the program. */
void selection_open(job_selection_t *selection, int argc, char **argv,
		    const char *help);
/* Asks Slurm again. */
int selection_refresh(job_selection_t *selection, ht_error_t *error);
bool selection_has(const job_selection_t *selection,
		   const workflow_job_t *member);
void selection_free(job_selection_t *selection);
