/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps track of the priority that Slurm itself gives a job, through all that
 * rewrites the job's: a restart, a recalculation, nice, top and backfill.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* For a new record. */
void stock_priority_adopt(job_record_t *job, record_t *record);
/* Call it before hetero reads or writes the priority of a known job. */
void stock_priority_follow(job_record_t *job, record_t *record);
