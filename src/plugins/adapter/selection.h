/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs the placement rule (policy/placement.h) in a hook, with Slurm's own
 * select plugin as its selector. That plugin still decides whether the job
 * fits, and how it is packed among equal nodes.
 */
#pragma once

#include "src/plugins/adapter/trial.h"

typedef enum {
	SELECTION_STOCK, /* hetero has nothing to add */
	SELECTION_CHOSEN, /* the trials' last nodes */
	SELECTION_REFUSED, /* it could start, but waits for a better node */
} selection_t;

selection_t selection_make(trials_t *trials, wait_t *wait);
