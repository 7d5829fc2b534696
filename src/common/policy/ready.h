/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs whose dependencies are met, in stock order. */
#pragma once

#include "src/common/policy/records.h"

void ready_refresh(ht_engine_t *engine, job_t *job, double now);
void ready_set_position(ht_engine_t *engine, job_t *job,
			queue_position_t position);
void ready_leave(ht_engine_t *engine, job_t *job, bool started);
double ready_fill_window(ht_engine_t *engine, double now);
queue_position_t ready_own_position(const job_t *job);
int ready_compare_positions(const queue_position_t *a,
			    const queue_position_t *b);
