/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which jobs form a workflow. Workflows merge but never split, so one stays
 * whole after Slurm has dropped its satisfied edges and purged its parents.
 */
#pragma once

#include "src/common/policy/records.h"

void workflow_join(ht_engine_t *engine, job_t *a, job_t *b, bool linked);
void workflow_adopt(ht_engine_t *engine, job_t *job,
		    const ht_workflow_progress_t *memory);
void workflow_leave(ht_engine_t *engine, job_t *job, double now);
void workflow_touch(ht_engine_t *engine, live_workflow_t *workflow);
void workflow_destroy(void *workflow);
