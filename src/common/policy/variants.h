/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Picks each ready job's variant by least wait + run time, with everyone's jobs
 * ahead of it in the queue counted in (after SHEPARD).
 */
#pragma once

#include "src/common/policy/records.h"

/* Gives the variant that the job now asks for, or NULL. */
const ht_variant_t *variants_take(ht_engine_t *engine, job_t *job,
				  const ht_view_t *view);
