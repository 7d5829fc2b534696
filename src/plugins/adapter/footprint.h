/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a set of nodes costs in Weight, switches, billing and limits. */
#pragma once

#include "src/plugins/adapter/trial.h"

/* What some nodes would mean for the job. All zero is no nodes. */
typedef struct {
	ht_footprint_t footprint;
	bool within_limits;
	ht_class_set_t classes;
} quote_t;

/*
 * Whether the choice of node can change the job's bill or its use of a limit.
 */
bool footprint_may_vary(const job_record_t *job, const ht_request_t *request);
/* Exact for the last trial's nodes; for others, the CPUs are a lower bound. */
quote_t footprint_quote(const trials_t *trials, bitstr_t *nodes);
/* Whether the job may get "quote" where stock would give it "stock". */
bool footprint_is_within(const trials_t *trials, const quote_t *quote,
			 const quote_t *stock);
void footprint_free(quote_t *quote);
