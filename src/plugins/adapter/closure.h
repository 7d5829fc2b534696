/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When a hook refuses a job, Slurm skips the rest of its partition for that
 * pass and takes the partition's nodes from all others. Later jobs must not
 * gain by that what the skipped ones were due, nor lose nodes by it. They are
 * refused too, and start in the next pass.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* The partitions that hetero's refusals have closed in this pass. */
void closure_add(const job_record_t *job);
/* The nodes that were available and are closed, or NULL. */
bitstr_t *closure_nodes(const job_record_t *job);
/* Whether the job could take what one in a closed partition is due first. */
bool closure_holds_back(job_record_t *job);
void closure_forget(void);
