/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts a worker on each node through srun, and exchanges its messages. */
#pragma once

#include "src/shetero/runner/session.h"

void link_open(session_t *session, uint32_t index);
void link_send_task(session_t *session, const attempt_t *attempt);
void link_receive(session_t *session, uint32_t index);
/* Asks the worker to stop its tasks and end. */
void link_hang_up(link_t *link);
/* Marks the node as lost, and interrupts its tasks. "cause" may be NULL. */
void link_lose(session_t *session, uint32_t index, const char *cause);
void link_close(link_t *link);
