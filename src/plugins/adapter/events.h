/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a job under Slurm's locks. If it has changed since it was last read, a
 * view of it joins the queue of events, which the worker later gives to the
 * engine.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Queues a view if the job has changed. Gives NULL if it is not followed. */
record_t *events_read_job(job_record_t *job);
void events_read_id(uint32_t id);
void events_read_ended(void);
void events_add_view(job_record_t *job, record_t *record, ht_state_t state,
		     double time);
event_t *events_take(void);
void event_free(event_t *event);
