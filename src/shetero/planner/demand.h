/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which nodes can run what a task asks for, and how fast. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/planner/machine.h"

typedef struct {
	job_spec_t request; /* no partition: any node */
	workflow_words_t devices;
} demand_t;

/* Texts that are equal exactly for equal demands. Free them. */
char *demand_key(const demand_t *demand);

/*
 * Fills an empty machine with the nodes that can run one of the demands, and
 * with the demands in their order.
 */
void demands_to_machine(ht_machine_t *machine, const ht_cluster_t *cluster,
			const demand_t *demands, size_t count);

/* Says why no node can run the demand. */
void demand_explain(const demand_t *demand, const ht_cluster_t *cluster,
		    ht_error_t *reason);
