/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The second stage of ht_balance(). */
#pragma once

#include "src/common/balance/balance.h"

typedef struct {
	double size;
	uint32_t index; /* in the caller's order */
	uint32_t node;
} ht_sized_task_t;

/*
 * Moves or swaps tasks off the node that ends last, while that helps and for a
 * bounded number of steps. The tasks are in falling size.
 */
void ht_balance_refine(const ht_balance_problem_t *problem,
		       ht_sized_task_t *tasks, double *loads);
