/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks Slurm for a scheduling pass as soon as one would start something. */
#pragma once

#include "src/plugins/adapter/shared.h"

typedef struct {
	bool could_start;
	bool refused_waiter;
	bool refused_for_partition;
} handoff_t;

ht_latency_t handoff_latency(void);
/* With the locks held. Gives whether a job has finished completing. */
bool handoff_check_completing(double now, double *look_again);
/* Takes the locks itself. Gives whether it asked for a pass at once. */
bool handoff_update(const handoff_t *need, double now, double *look_again);
