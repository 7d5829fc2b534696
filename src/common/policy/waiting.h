/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a job that could start now should wait for a busy node instead. */
#pragma once

#include "src/common/policy/walk.h"

/*
 * Books "tasks" of the job's tasks on busy nodes, and fills in the plan, if
 * each is better off there than on "free".
 */
bool waiting_books(pass_t *pass, const job_t *job, uint32_t tasks,
		   const candidate_t *free, placement_plan_t *plan);
/* Whether one more job may be kept pending at all. */
bool waiting_is_allowed(const pass_t *pass, const job_t *job, double max_wait);
/* The classes that the job likes at least as well as the given one. */
ht_class_set_t waiting_accepts(const ht_engine_t *engine, const job_t *job,
			       int class);
/*
 * The bound on its wait. It rises to "seconds" if no person or job waits for
 * it.
 */
double waiting_bound(const pass_t *pass, const job_t *job, double seconds);
