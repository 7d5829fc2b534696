/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's comment: the user's own text, the hint, and the list of variants. */
#pragma once

#include "src/shetero/submit/submission.h"

/* Slurm refuses a longer comment. */
#define COMMENT_MAX_LENGTH 1024

/* "own" may be NULL. The caller frees the result, which may be empty. */
char *comment_for_task(const submission_t *submission,
		       const workflow_task_t *task, const char *own,
		       double output);
