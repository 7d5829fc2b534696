/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The event loop of "shetero run".
 *
 * It starts a worker on each node. Each pass plans again if that is due, starts
 * the tasks at the head of the nodes' queues, and polls the workers and the
 * signals. A task goes to its node's worker, or runs as a job step of its own.
 * A node whose worker ends or falls silent is lost, and outcome.c decides what
 * becomes of its tasks.
 */
#pragma once

#include "src/shetero/runner/session.h"

/* Runs the tasks until none is left, or until a signal. */
void session_run(session_t *session);
