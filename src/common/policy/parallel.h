/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a job that could start on nodes of mixed speed waits for better. */
#pragma once

#include "src/common/policy/walk.h"

/*
 * Follows candidate_to_start_on(), which gave "free". If the job is to wait, it
 * books the nodes and fills in the plan.
 */
bool parallel_books(pass_t *pass, const job_t *job, const candidate_t *free,
		    placement_plan_t *plan);
