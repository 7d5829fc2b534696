/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workflows and a site, in the planner's terms. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"
#include "src/shetero/planner/plan.h"
#include "src/shetero/slurm/site.h"

typedef struct {
	/* The caller sets these, and zeroes the rest. */
	const workflow_t *workflows;
	size_t workflow_count;
	const site_t *site;
	const char *partition; /* for tasks that name none; NULL: the default */

	/* Tasks are numbered across workflows. A host's label is its node. */
	ht_dag_t dag;
	ht_machine_t machine;
	/*
	 * By task. An array's task, and each node of a job that has several, is
	 * a task of its own, with a copy of the workflow's under a longer id.
	 */
	const workflow_task_t **sources;
	/* By task of all the workflows, and one more: its first in the plan. */
	uint32_t *first_task;
	pool_t pool;
} model_t;

/* Call model_free() whether or not it succeeds. */
int model_build(model_t *model, const ht_problems_t *problems,
		ht_error_t *error);
void model_free(model_t *model);

/* The index of the workflow that a task is in. */
size_t model_workflow(const model_t *model, uint32_t task);
const workflow_task_t *model_task(const model_t *model, uint32_t task);
const ht_node_t *model_node(const model_t *model, uint32_t host);
/* NULL if the task has no variants. */
const workflow_variant_t *model_variant(const model_t *model,
					const ht_plan_t *plan, uint32_t task);
