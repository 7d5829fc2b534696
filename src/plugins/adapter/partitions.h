/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job's partitions, found by name. Slurm calls the hooks while it holds the
 * lock of the job's own list of them, so walking that list would deadlock.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

part_record_t *partitions_next(const job_record_t *job, const char **cursor);
/* Those that a pending job names, or the one that it runs in. */
#define EACH_PARTITION(job, partition) \
	for (const char *cursor_ = NULL; \
	     ((partition) = partitions_next(job, &cursor_));)
bool partitions_are_covered(const job_record_t *job);
