/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a job's dependency list into links between job ids. */
#pragma once

#include "src/plugins/adapter/shared.h"

uint64_t links_fingerprint(job_record_t *job, uint64_t print);
void links_take(job_record_t *job, ht_view_t *view);
