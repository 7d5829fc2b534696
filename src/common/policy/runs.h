/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runs of workflow engines, and workflows that are joined by name. */
#pragma once

#include "src/common/policy/records.h"

/* Joins the job to its run. Call it before each estimate of a new view. */
void runs_read_job(ht_engine_t *engine, job_t *job,
		   const ht_identity_t *identity, const ht_hint_t *hint,
		   const ht_subject_t *subject);
/* The size of the job's input, for ht_subject_t. */
double runs_input(const job_t *job);
/* It has completed that much work. Call it before the history learns of it. */
void runs_learn(ht_engine_t *engine, const job_t *job,
		const ht_subject_t *subject, double work);
void runs_leave(ht_engine_t *engine, job_t *job, double now);
/* Ends those that have been idle too long, and gives when the next will. */
double runs_end_idle(ht_engine_t *engine, double now, bool all);
void runs_destroy(ht_engine_t *engine);
