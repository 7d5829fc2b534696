/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Learned run times for the plugin to start with, from a site's history. */
#pragma once

#include "src/shetero/formats/history/trace.h"

/*
 * "cluster" has the factors that the plugin will have. It ends the program on
 * failure.
 */
void warm_start_write(const char *path, const trace_t *trace,
		      const ht_cluster_t *cluster);
