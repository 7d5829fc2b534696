/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job that a hook refuses closes its partition for the rest of Slurm's pass.
 * One that requires a node closes only that node. So for the passes that hetero
 * asks for, a waiter is given a required node: its pin. Slurm checks updates
 * against it and may hold the job for it, so no pin outlasts its pass.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Gives whether any job is pinned. */
bool pins_set(void);
void pins_remove(void);
void pin_remove(job_record_t *job, record_t *record);
void pin_remove_copy(job_record_t *job);
