/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hands a submission to Slurm, or shows how that would be done. */
#pragma once

#include "src/shetero/slurm/site.h"
#include "src/shetero/submit/submission.h"

/*
 * Submits every job held, records them and releases them, or cancels them all.
 * If a signal is the cause, it then ends the program. "site" may be empty.
 */
int send_jobs(submission_t *submission, const site_t *site, bool parsable,
	      ht_error_t *error);

/* Prints a shell script of the same sbatch calls. */
int send_dry_run(const submission_t *submission, ht_error_t *error);
