/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tasks to be planned: a queue of workflows, as one acyclic graph. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/shetero/model/graph.h"

/* No task, node or pin. */
#define HT_NOTHING UINT32_MAX

/* One variant of a task, such as its CPU or its GPU version. */
typedef struct {
	double work; /* seconds at factor 1 */
	uint32_t demand; /* see ht_machine_fit() */
} ht_task_variant_t;

/* Tasks or hosts from "first" up to, but not including, "end". */
typedef struct {
	uint32_t first;
	uint32_t end;
} ht_span_t;

/* All zero is an empty queue. */
typedef struct {
	graph_t graph; /* in graph.order, each workflow fills its own span */
	uint32_t variant_count;
	uint32_t *first_variant; /* like graph_side_t's "first" */
	ht_task_variant_t *variants;
	ht_span_t *workflows;
	size_t workflow_count;
} ht_dag_t;

/* The head of a loop: for (HT_EACH_VARIANT(dag, task, variant)). */
#define HT_EACH_VARIANT(dag, of, variant) \
	uint32_t(variant) = (dag)->first_variant[of]; \
	(variant) < (dag)->first_variant[(of) + 1]; \
	(variant)++

/* Gives the new task's index. */
uint32_t ht_dag_add_task(ht_dag_t *dag, ht_task_variant_t variant);
/* These two add to the newest task. A parent must be in the same workflow. */
void ht_dag_add_variant(ht_dag_t *dag, ht_task_variant_t variant);
void ht_dag_add_parent(ht_dag_t *dag, uint32_t parent, double bytes);

/*
 * The tasks since the last call, at least one, form a workflow. After the last
 * workflow, call graph_finish().
 */
void ht_dag_end_workflow(ht_dag_t *dag);

void ht_dag_free(ht_dag_t *dag);
