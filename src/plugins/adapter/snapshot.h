/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies what the policy needs out of a job's record. */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Equal for as long as a view of the job would be. */
uint64_t snapshot_fingerprint(job_record_t *job, const record_t *record);
void snapshot_take(job_record_t *job, const record_t *record, ht_view_t *view);
