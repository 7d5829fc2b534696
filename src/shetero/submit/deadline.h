/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes the jobs follow the plan of least energy that meets a deadline. */
#pragma once

#include "src/shetero/planner/energy/deadline.h"
#include "src/shetero/submit/submission.h"

/*
 * Settles each task's variant, class of node and frequency. Only the totals of
 * "plan" are left, so it needs no freeing.
 */
int submit_meet_deadline(submission_t *submission, const site_t *site,
			 double seconds, deadline_plan_t *plan,
			 ht_error_t *error);
