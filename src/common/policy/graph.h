/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The open dependencies between live jobs, kept up one event at a time. */
#pragma once

#include "src/common/policy/records.h"

job_t *graph_node(ht_engine_t *engine, uint32_t id, role_t role);
/* Every job and group in turn, from a cursor of 0; then NULL. */
job_t *graph_next(const ht_engine_t *engine, size_t *cursor);
void graph_enter(ht_engine_t *engine, job_t *job, const ht_view_t *view);
void graph_set_links(ht_engine_t *engine, job_t *job, const ht_view_t *view,
		     double now);
void graph_state_changed(ht_engine_t *engine, job_t *job, ht_state_t old_state,
			 double now);
void graph_remove(ht_engine_t *engine, job_t *job, double now);
void graph_free_node(void *node);
