/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether a job of several nodes keeps from mixing speeds, and waits for that.
 */
#pragma once

#include "src/common/policy/walk.h"

/*
 * Follows candidate_to_start_on(). Gives whether the job waits for other nodes.
 * If better ones are free, it changes "free" and the allocation to those.
 */
bool parallel_books(pass_t *pass, job_t *job, candidate_t *free,
		    placement_plan_t *plan);
/* For a job whose start is up to backfill: it is to get nodes of one speed. */
void parallel_keep_unmixed(pass_t *pass, const job_t *job,
			   placement_plan_t *plan);
