/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts a cluster's nodes into the groups that no task can tell apart. */
#pragma once

#include "src/shetero/formats/workflow/task_jobs.h"
#include "src/shetero/planner/machine.h"

/*
 * Fills an empty machine with the nodes that can run one of the jobs, and with
 * a demand for each job, in their order. Each job must be for one node.
 */
void node_groups_fill(ht_machine_t *machine, const task_jobs_t *source,
		      const task_job_t *jobs, size_t count);
