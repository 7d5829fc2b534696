/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's two walks down the queue: the main pass, and backfill. */
#pragma once

#include "src/shetero/simulator/controller.h"

typedef struct {
	size_t started;
	size_t waiting;
	size_t blocked;
} pass_result_t;

pass_result_t passes_run(controller_t *controller, bool backfill);
