/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The placement rule: which of the nodes that fit a job it gets.
 *
 * The rule never picks nodes itself. It offers a selector some classes, best
 * first, and the selector says whether the job fits there with no larger a
 * footprint than on the nodes that stock Slurm would give it. In slurmctld the
 * selector is Slurm's own select plugin. The engine's look-ahead and the
 * simulator use stock_model.h in its place.
 */
#pragma once

#include "src/common/model/cluster.h"

/* Switches further up than this are not told apart. */
#define HT_MAX_SWITCH_LEVELS 6

typedef struct {
	int32_t first_node; /* tried before any class; or HT_NO_NODE */
	/* By class: how many classes the job likes better. */
	uint8_t class_order[HT_MAX_CLASSES];
} ht_preference_t;

/* Those of the classes whose place in that order is from "best" to "worst". */
ht_class_set_t ht_preferred_classes(const ht_preference_t *preference,
				    ht_class_set_t among, int best, int worst);
/* The place of the least liked of them; -1 if there are none. */
int ht_worst_place(const ht_preference_t *preference, ht_class_set_t classes);

/* How a set of nodes compares in all that stays the admin's. */
typedef struct {
	uint32_t nodes;
	uint32_t *weights; /* heaviest first, after ht_footprint_sort() */
	uint32_t switches[HT_MAX_SWITCH_LEVELS]; /* from the leaves up */
	double bill; /* for a second */
	double pace; /* the job's speed on the slowest node */
	bool any_node_count; /* see ht_request_takes_any_node_count() */
} ht_footprint_t;

/* What a job may be billed, against stock's choice. */
typedef struct {
	ht_dearer_t dearer;
	const float *speed; /* its own, by class; NULL if the factors hold */
} ht_bill_limit_t;

double ht_bill_limit_speed(const ht_bill_limit_t *limit,
			   const ht_cluster_t *cluster,
			   const ht_request_t *request, int node);
void ht_footprint_add_node(ht_footprint_t *footprint, uint32_t weight,
			   double speed);
void ht_footprint_sort(ht_footprint_t *footprint);
/*
 * No more switches, no heavier nodes, and no higher bill than "dearer" allows.
 * There may be more nodes only where stock has several, and any number will do.
 */
bool ht_footprint_is_within(const ht_footprint_t *footprint,
			    const ht_footprint_t *stock, ht_dearer_t dearer);

typedef enum {
	HT_TRIAL_FITS,
	HT_TRIAL_NO_ROOM,
	HT_TRIAL_EXCEEDS_STOCK,
} ht_trial_t;

/* The selector keeps the nodes of its last successful call. */
typedef struct {
	/*
	 * Gives the classes of stock's own choice, which sets the footprint; or
	 * 0.
	 */
	ht_class_set_t (*ask_stock)(void *context);
	/* Goes back to that choice. */
	bool (*take_stock)(void *context);
	ht_trial_t (*try_classes)(void *context, ht_class_set_t classes);
	ht_trial_t (*try_node)(void *context, int node);
	/* Offers those classes, and the first so many nodes of some others. */
	ht_trial_t (*try_with_some)(void *context, ht_class_set_t classes,
				    ht_class_set_t others, uint32_t count);
} ht_selector_t;

typedef struct {
	const ht_selector_t *selector;
	void *context;
	const ht_preference_t *preference;
	ht_class_set_t usable; /* those that can run the job, and are offered */
	bool may_span;
	bool balanced; /* its nodes share the work, so their total speed counts
			*/
	bool one_footprint; /* stock need not be asked, as no node costs more */

	/* Zero at first. */
	ht_class_set_t stock_classes;
	bool exceeds_stock; /* some nodes had room, but cost more than stock's
			     */
} ht_placement_t;

/* Gives whether stock would start the job now. */
bool ht_place_as_stock(ht_placement_t *placement);
/* Chooses freely. False leaves the job to stock. */
bool ht_place(ht_placement_t *placement);
/*
 * For a waiter: only "node", which may be HT_NO_NODE, or a class in "accept".
 */
bool ht_place_within(ht_placement_t *placement, int node,
		     ht_class_set_t accept);
/*
 * For a waiter of several nodes: any one speed, or a mix of those in "accept".
 */
bool ht_place_parallel_waiter(ht_placement_t *placement, ht_class_set_t accept);
/*
 * The same as sets of classes, among which backfill reserves the first to have
 * room, as for a constraint "[a|b]". Gives their number.
 */
int ht_parallel_waiter_choices(const ht_preference_t *preference,
			       ht_class_set_t usable, ht_class_set_t accept,
			       ht_class_set_t choices[HT_MAX_CLASSES + 1]);
