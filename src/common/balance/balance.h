/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Shares independent tasks among nodes of mixed speed, after Yellapragada,
 * Dagostini, Gott and Hartman-Baker. Tasks go largest first, each to the node
 * where it ends first (performance-aware) or scores least (relation-aware).
 */
#pragma once

#include <stdint.h>

#include "src/common/balance/relation.h"
#include "src/common/base/json.h"

#define HT_BALANCE_MAX_TASKS 100000000
#define HT_BALANCE_MAX_NODES 10000000
/* With more distinct speeds than this, near ones share a class. */
#define HT_BALANCE_CLASSES 64
/* Relation-aware refuses more (tasks + classes) x classes x nodes than this. */
#define HT_RELATION_MAX_COST 1e10

typedef enum {
	HT_BALANCE_PERFORMANCE,
	HT_BALANCE_RELATION,
	HT_BALANCE_EQUAL /* round robin, as the baseline; never refined */
} ht_balance_method_t;

typedef struct {
	const double *sizes; /* seconds at speed 1; at least 0 */
	size_t task_count;
	const double *speeds; /* above 0 */
	const double *loads; /* seconds until each node is free, or NULL */
	size_t node_count;
	ht_balance_method_t method;
	ht_relation_weights_t weights;
	bool unrefined;
} ht_balance_problem_t;

typedef struct {
	uint32_t *assignment; /* each task's node */
	double *loads; /* when each node ends */
} ht_balance_t;

/* Fails only without nodes, or past a limit. */
int ht_balance(const ht_balance_problem_t *problem, ht_balance_t *result,
	       ht_error_t *error);
void ht_balance_free(ht_balance_t *result);

typedef struct {
	double makespan;
	double efficiency; /* (total work / total speed) / makespan */
	double variance; /* of the loads, in square seconds */
} ht_balance_quality_t;

ht_balance_quality_t ht_balance_quality(const double *speeds,
					const double *loads, size_t count);

/* Adds "makespan", "efficiency" and "variance" to the object. */
void ht_balance_quality_json(json_object *object,
			     const ht_balance_quality_t *quality);

/* Equal items, at most HT_MAX_ITEMS, shared so that the last ends earliest. */
#define HT_MAX_ITEMS UINT64_C(1000000000000000)
void ht_balance_items(const double *speeds, size_t count, uint64_t items,
		      uint64_t *shares);
