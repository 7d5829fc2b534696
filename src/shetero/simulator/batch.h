/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs replays side by side, on several threads. */
#pragma once

#include <stddef.h>

typedef struct {
	void (*run)(void *context, size_t index);
	void *context;
	size_t count;
	size_t threads;
	const char *label; /* of the progress bar */
} replay_batch_t;

/* Calls "run" once for each index, and returns when all have. */
void batch_run(const replay_batch_t *batch);
