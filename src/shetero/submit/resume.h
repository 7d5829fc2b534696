/* SPDX-License-Identifier: GPL-2.0-or-later */
/* submit --resume: what is left to do after the earlier tries. */
#pragma once

#include "src/shetero/submit/submission.h"

/*
 * Loads the record, leaves out the tasks that have succeeded or still may, and
 * lists the old jobs that are in the way. It cancels nothing.
 */
int resume_submission(submission_t *submission, ht_error_t *error);
