/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The worker's use of Slurm's locks: in short holds, and within a budget. */
#pragma once

#include "src/plugins/adapter/shared.h"

void lock_budget_start(void);
void lock_hold_begin(void);
/* With the locks that Slurm takes to update a job. */
void lock_hold_begin_update(void);
bool lock_hold_is_over(void);
void lock_hold_end(void);
/*
 * For assertions: whether this thread holds the locks, as the worker or in a
 * hook.
 */
extern _Thread_local bool locks_held;
/* Seconds to rest, to keep within the worker's share of the locks and a CPU. */
double lock_budget_rest(void);
