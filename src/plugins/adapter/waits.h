/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The jobs that pass over a free node for a busy one, and whether they still
 * may.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Begins, changes or ends the job's wait. Gives whether one has ended. */
bool wait_advise(job_record_t *job, record_t *record,
		 const ht_advice_t *advice);
void wait_end(record_t *record);
/* For hooks: the worker is to end the wait. */
void wait_void(const job_record_t *job, wait_t *wait, ht_reason_t obstacle);
/* Takes the locks itself. Ends the void waits; gives whether there were any. */
bool waits_review(ht_engine_t *engine);
