/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * "scontrol top" moves a job to the head of its peers, and makes that last by
 * changing their nice values. Slurm works those out from the priorities that it
 * finds, which are hetero's, so the sum is done again with Slurm's own.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Gives whether "scontrol top" has changed the job, and is now redone. */
bool top_redo(const job_record_t *job);
