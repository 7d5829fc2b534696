/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The event loop of "shetero run". */
#pragma once

#include "src/shetero/runner/session.h"

/* Runs the tasks until none is left, or until a signal. */
void session_run(session_t *session);
