/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether a workflow's tasks could run at all, going by the nodes'
 * configuration.
 */
#pragma once

#include "src/shetero/slurm/site.h"
#include "src/shetero/submit/submission.h"

/*
 * Drops the variants that no node can run, and refuses a task that is left with
 * no way to run. Slurm would accept some such jobs, and leave them pending.
 */
int fit_submission(submission_t *submission, const site_t *site,
		   ht_error_t *error);
