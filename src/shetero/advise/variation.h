/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A history as it might have been: with speeds drawn from their intervals, on
 * another slurm.conf.
 */
#pragma once

#include "src/shetero/advise/gain.h"

typedef struct {
	trace_t present;
	trace_t proposed;
	pool_t pool;
} variation_t;

/*
 * Only the jobs from "first" to before "end" are set. The rest is lent by the
 * request.
 */
variation_t variation_draw(const gain_request_t *request, uint64_t seed,
			   size_t first, size_t end);
void variation_free(variation_t *variation);
