/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What hetero may do with a job. It acts only where it knows what Slurm would
 * have done; doc/guarantees.md lists the rest.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Each gives HT_REASON_NONE, or why not. */
ht_reason_t allow_steering(job_record_t *job);
ht_reason_t allow_waiting(job_record_t *job);
bool allow_priority(const job_record_t *job);
