/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the stock plugin that a wrapper stands in front of. */
#pragma once

#include <stdint.h>

/*
 * Opens the next file of this wrapper's name along PluginDir, and runs its
 * init(). Gives NULL if there is none; Slurm then skips the wrapper.
 */
void *stock_open(const char *file_name);

/*
 * The release of the Slurm that has loaded us, found without reading any of its
 * structures; 0 if it cannot be told.
 */
uint32_t stock_running_version(const char *file_name);

/* Runs its fini(). */
void stock_close(void *stock);

/*
 * A plugin that Slurm has already loaded from PluginDir and that has "symbol".
 */
void *stock_find_loaded(const char *file_name, const char *symbol);
