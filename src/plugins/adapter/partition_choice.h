/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm tries a job's partitions one by one, and starts it in the first with
 * room. To end sooner in another, the job has to be refused in this one. That
 * happens once at most, so if the other will not have it, it comes back.
 */
#pragma once

#include "src/plugins/adapter/trial.h"

/*
 * For a job of several partitions that has nodes in one: whether to refuse it.
 */
bool partition_choice_refuses(trials_t *trials, bool in_backfill);
/* Backfill has planned the nodes for a job that starts later. */
void partition_choice_note_plan(bitstr_t *nodes);
void partition_choice_forget(void);
