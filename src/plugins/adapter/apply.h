/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries the engine's advice and notes over to Slurm's records. */
#pragma once

#include "src/plugins/adapter/shared.h"

/* These take the locks themselves. */
/* Gives whether all changes are applied. Sets "freed" if a job's wait ended. */
bool apply_changes(ht_engine_t *engine, double now, bool *freed);
void apply_status(const char *status);
/* With the locks held. */
void apply_withdraw(job_record_t *job, record_t *record, bool keep_note);
