/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts what the engine thinks of a job into a note. */
#pragma once

#include "src/common/policy/records.h"

/* Why the job is not steered, or else may not wait. */
ht_reason_t explain_reason(const ht_engine_t *engine, const job_t *job);
