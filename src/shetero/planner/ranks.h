/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The priorities of the published list methods. Means are over nodes. */
#pragma once

#include "src/shetero/planner/plan.h"

typedef struct {
	double *priority; /* by task */
	double *tails; /* by task and group: time from its end to the exit */
} ht_ranks_t;

ht_ranks_t ht_ranks_create(const ht_plan_t *plan);
void ht_ranks_free(ht_ranks_t *ranks);

/* Topcuoglu, Hariri and Wu: the mean path to the exit. It sets no tails. */
void ht_ranks_heft(ht_ranks_t *ranks, const ht_plan_t *plan,
		   ht_span_t workflow);

/* Arabnejad and Barbosa: the optimistic cost table. */
void ht_ranks_peft(ht_ranks_t *ranks, const ht_plan_t *plan,
		   ht_span_t workflow);

/* Wang and Zhou: the remaining work, raised by alpha above any child's. */
void ht_ranks_hcmms(ht_ranks_t *ranks, const ht_plan_t *plan,
		    ht_span_t workflow, double alpha);
