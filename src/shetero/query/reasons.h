/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One job's situation, in plain words. */
#pragma once

#include "src/shetero/query/workflows.h"

/* The plugin's decision, corrected by what Slurm shows now. */
ht_decision_t reason_decision(const step_t *step);

/* These give whole sentences, which the caller frees. */
char *reason_for_decision(const outlook_t *outlook, const step_t *step);
char *reason_for_estimate(const queued_job_t *job);
char *reason_for_no_note(const outlook_t *outlook, const queued_job_t *job);
