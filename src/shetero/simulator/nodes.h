/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simulated nodes: what is free on them, and which a job gets. */
#pragma once

#include "src/common/model/timeline.h"
#include "src/shetero/simulator/controller.h"

typedef enum {
	NODES_CHOSEN,
	NODES_REFUSED, /* it fits, but is advised to wait */
	NODES_BUSY
} nodes_choice_t;

void nodes_create(controller_t *controller);
void nodes_free(controller_t *controller);
/*
 * Leaves the nodes that the job would start on now in controller->stock.chosen.
 */
nodes_choice_t nodes_choose(controller_t *controller, uint32_t index);
/* A running job's grants must be sorted by node. */
void nodes_sort_grants(ht_grant_t *grants, size_t count);
void nodes_occupy(controller_t *controller, uint32_t index);
void nodes_release(controller_t *controller, uint32_t index);

/* From now on: as backfill sees them, by time limits, or by the true ends. */
ht_timelines_t nodes_timelines(controller_t *controller, bool by_limits);
/* Seconds until the job can start on those classes, and on which nodes. */
double nodes_earliest(const controller_t *controller, ht_timelines_t *timelines,
		      uint32_t index, ht_class_set_t classes, double seconds,
		      ht_allocation_t *allocation);
/* The same on all the classes that the job accepts, for backfill. */
double nodes_earliest_accepted(controller_t *controller,
			       ht_timelines_t *timelines, uint32_t index,
			       double seconds, ht_allocation_t *allocation);
