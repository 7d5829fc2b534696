/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Marks a task as done, failed or pending again when an attempt at it ends. */
#pragma once

#include "src/shetero/runner/session.h"

/* These two free the attempt. */
void outcome_ended(session_t *session, attempt_t *attempt, int exit_code,
		   double seconds, int outputs[2]);
void outcome_interrupted(session_t *session, attempt_t *attempt);
/* Fails the pending tasks that the remaining nodes cannot run. */
void outcome_fail_unrunnable(session_t *session);
/* "n1,n2", which the caller frees. */
char *attempt_nodes(const session_t *session, const attempt_t *attempt);
