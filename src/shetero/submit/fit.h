/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which nodes could run a job, going by their configuration. */
#pragma once

#include "src/common/model/cluster.h"
#include "src/shetero/submit/submission.h"

/*
 * Sets fits[node] for every node, and gives whether any does. A request without
 * a partition may use every node if "anywhere" is set, else the default one's.
 */
bool fit_nodes(const ht_cluster_t *cluster, const job_spec_t *request,
	       const workflow_words_t *devices, bool anywhere, bool *fits);

/*
 * Drops the variants that no node can run, and refuses a task that is left with
 * no way to run. Slurm would accept some such jobs, and leave them pending.
 */
int fit_submission(submission_t *submission, const ht_cluster_t *cluster,
		   ht_error_t *error);
