/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the learned run times and the statistics, and their files. */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Learned run times and statistics. Not for use under the locks. */
void persistence_open(const site_copy_t *site);
void persistence_configure(const site_copy_t *site);
ht_history_t *persistence_history(void);
extern const ht_listener_t persistence_listener;
void persistence_count(const char *decision);
void persistence_count_lock_time(double seconds);
/* Saves if the period is over, or if "final". Gives when it is next due. */
double persistence_save(ht_engine_t *engine, const site_copy_t *site,
			double now, bool final);
char *persistence_status(const site_copy_t *site);
void persistence_close(void);
