/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits for a workflow's end. */
#pragma once

#include "src/shetero/submit/selection.h"

/*
 * Returns once no job is left that can run, and fails unless all succeeded.
 * It names each failure on stderr as it comes.
 */
int watch_jobs(job_selection_t *selection, ht_error_t *error);
