/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether better nodes had room when a job started, and what kept it from them.
 */
#pragma once

#include "src/common/policy/records.h"

/* Call it before the job's grants are taken from the nodes. */
ht_kept_by_t kept_by_find(const ht_engine_t *engine, const job_t *job,
			  const ht_grant_t *grants, size_t count);
