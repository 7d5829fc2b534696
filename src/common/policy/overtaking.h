/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job of several partitions or QOS can stand in Slurm's queue at several
 * places, of which the window holds only the first. A lifted priority must not
 * carry a job past any of the others.
 */
#pragma once

#include "src/common/policy/records.h"

/*
 * The place in "queue" from which the given priorities would change the
 * sequence of users among jobs of several places, or "count".
 */
size_t overtaking_find(job_t *const *stock, job_t *const *queue,
		       const uint32_t *priorities, size_t count);
