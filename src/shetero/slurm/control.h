/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What scancel and scontrol do for given jobs. */
#pragma once

#include "src/shetero/slurm/queue.h"

/* Job ids in one call of scontrol or scancel. */
#define IDS_PER_CALL 500

/* Takes parents first. If it fails, it has said why, and what is left to do. */
int jobs_cancel(const uint32_t *ids, size_t count);

/* The file that has the job's errors, to be freed; NULL if none is known. */
char *job_log(const queued_job_t *job);
