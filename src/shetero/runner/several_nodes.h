/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Books each multi-node step on the nodes where it would end first. */
#pragma once

#include "src/shetero/runner/draft.h"

typedef struct {
	uint32_t node;
	unsigned component;
	double speed;
	double start;
} step_candidate_t;

typedef struct {
	uint32_t *nodes; /* the caller makes room for them */
	double start;
	double end; /* infinite if there are too few candidates */
} step_choice_t;

/*
 * Finds the nodes, of one component, on which a step ends first at the pace of
 * the slowest. Reorders the candidates.
 */
void choose_step_nodes(step_candidate_t *candidates, size_t count,
		       uint32_t nodes, double size, step_choice_t *best);

void plan_several_node_tasks(draft_plan_t *draft, const batch_t *batch);
