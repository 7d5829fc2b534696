/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is learned from, and reported of, a job or workflow that has ended. */
#pragma once

#include "src/common/policy/records.h"

void ending_report_job(ht_engine_t *engine, job_t *job, double now);
/* A running job is requeued. Call it before its nodes are released. */
void ending_keep_leg(const ht_engine_t *engine, job_t *job, double now);
