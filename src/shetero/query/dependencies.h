/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns squeue's "afterok:12_*(unfulfilled),singleton(...)" into a graph. */
#pragma once

#include "src/shetero/query/workflows.h"

/*
 * Gives each array task that a dependency or the caller names a record of its
 * own.
 */
void dependencies_split_tasks(job_list_t *list, const job_ref_t *named,
			      size_t named_count);
/* Builds the graph of the queue's members. */
void dependencies_link(workflows_t *queue);
