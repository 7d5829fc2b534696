/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads and writes a job's priority, which it has once for each partition and
 * QOS.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

uint32_t priority_current(job_record_t *job);
void priority_set(job_record_t *job, uint32_t priority);
bool priority_is_basic(void);
/* A hash of what Slurm computes the job's priority from. */
uint32_t priority_inputs(const job_record_t *job);
/* Notes the job's present priority as Slurm's own. */
void priority_take_as_stock(job_record_t *job, record_t *record);
/* Writes hetero's value, unless the job is held or an admin has set it. */
void priority_write(job_record_t *job, record_t *record, uint32_t priority);
/* Makes the value both Slurm's and the job's. */
void priority_reset(job_record_t *job, record_t *record, uint32_t priority);
