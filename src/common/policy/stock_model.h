/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model of Slurm's select/cons_tres, as a selector for the placement rule. It
 * fills the lightest nodes first, in the order of their names, and prefers one
 * node to several. It knows nothing of switches.
 */
#pragma once

#include "src/common/model/billing.h"
#include "src/common/model/job.h"
#include "src/common/policy/placement.h"

/* The order in which stock tries nodes. */
typedef struct {
	const ht_cluster_t *cluster;
	uint32_t *nodes;
	uint32_t *place; /* by node: its index in "nodes" */
	/* The same, class by class; class c begins at "class_begins[c]". */
	uint32_t *by_class;
	size_t class_begins[HT_MAX_CLASSES + 1];
} ht_node_order_t;

/* With "fastest_first", as if the admin had given faster nodes less Weight. */
void ht_node_order_init(ht_node_order_t *order, const ht_cluster_t *cluster,
			bool fastest_first);
void ht_node_order_free(ht_node_order_t *order);

/* The caller sets the first group of fields, and zeroes the rest. */
typedef struct {
	const ht_node_order_t *order;
	const ht_resources_t *free; /* by node */
	const ht_billing_t
		*billing; /* by partition; NULL if nothing is billed */
	/* Keeps the present job off a node that has room. It may be NULL. */
	bool (*is_closed)(void *context, uint32_t node);
	void *context;

	ht_allocation_t chosen; /* by the last successful call */

	/* In each class, the nodes before this many have no free CPU. */
	size_t full[HT_MAX_CLASSES];
	const ht_facts_t *facts;
	const ht_request_t *request;
	ht_class_set_t usable;
	/* During one trial, only so many of these classes' nodes are offered.
	 */
	ht_class_set_t limited;
	uint32_t limit;
	ht_bill_limit_t bill_limit;
	ht_allocation_t trial, stock;
	ht_footprint_t footprint, stock_footprint;
} ht_stock_model_t;

/* Call it after anything in "free" has grown. */
void ht_stock_model_rescan(ht_stock_model_t *model);
bool ht_stock_model_has_free_cpu(ht_stock_model_t *model, int class);
/*
 * Begins on a job. The result is for placement.h, and lasts until the next job.
 */
ht_placement_t ht_stock_model_begin(ht_stock_model_t *model,
				    const ht_facts_t *facts,
				    const ht_request_t *request,
				    const ht_preference_t *preference,
				    ht_class_set_t usable,
				    ht_bill_limit_t bill_limit);
/* Takes these grants for stock's choice. */
void ht_stock_model_assume(ht_stock_model_t *model, const ht_grant_t *grants,
			   size_t count);
/* Whether the job could have these grants for no more than stock's choice. */
bool ht_stock_model_affords(ht_stock_model_t *model, const ht_grant_t *grants,
			    size_t count);
void ht_stock_model_free(ht_stock_model_t *model);
