/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One cycle of the worker: read under the locks, plan without them, then apply.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Gives when the next one is due. */
double cycle_run(int reasons, double poll_seconds);
void cycle_finish(void);
