/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The adapter's record of each live job, and the states that it moves through.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

record_t *record_find(uint32_t id);
record_t *record_add(uint32_t id);
/* Its wait must have ended. */
void record_remove(record_t *record);
void record_enter(record_t *record, record_state_t state);
/* The job's wait, if it binds this test. */
wait_t *wait_in_force(const job_record_t *job, const record_t *record);
/* The events must have been taken. */
void records_free(void);
