/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts and reaps the tasks that run as job steps of their own. */
#pragma once

#include "src/shetero/runner/session.h"

void step_start(session_t *session, attempt_t *attempt);
void step_ended(session_t *session, pid_t pid, int status);
