/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One job's situation, in plain words. */
#pragma once

#include "src/shetero/query/workflows.h"

/* The plugin's decision, corrected by what Slurm shows now. */
ht_decision_t reason_decision(const workflow_job_t *member);

/* These give whole sentences, which the caller frees. */
char *reason_for_decision(const workflows_t *queue,
			  const workflow_job_t *member);
char *reason_for_estimate(const queued_job_t *job);
char *reason_for_no_note(const workflows_t *queue, const queued_job_t *job);

/* What joins a workflow's jobs, as a clause to follow its id; may be "". */
const char *reason_for_workflow(ht_tool_t tool);
