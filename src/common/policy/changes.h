/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lists of jobs whose advice or note the caller has yet to see. */
#pragma once

#include "src/common/policy/records.h"

void changes_mark(ht_engine_t *engine, job_t *job, bool urgent);
void changes_count(const ht_engine_t *engine, const char *decision);
