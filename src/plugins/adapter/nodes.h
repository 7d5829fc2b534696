/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which nodes can take a job: in general, and for one job's constraints. */
#pragma once

#include "src/plugins/adapter/shared.h"

bool nodes_copy_states(void);
void nodes_tell_engine(ht_engine_t *engine, const site_copy_t *site);
bitstr_t *nodes_find_full(const ht_engine_t *engine, const site_copy_t *site);
void nodes_forget(void);
/* Clears the nodes that the job's constraints or exclusions rule out. */
void nodes_filter(job_record_t *job, bitstr_t *nodes);
/* Also those that are reserved, another user's, or not available. */
void nodes_filter_now(job_record_t *job, bitstr_t *nodes,
		      bitstr_t *available_now);
