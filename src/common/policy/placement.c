/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/placement.h"

#include <stdlib.h>

/* Bills are sums of doubles, and speeds are floats. */
#define SAME_BILL (1 + 1e-6)
#define MOST_NODES (1U << 16)

double ht_bill_limit_speed(const ht_bill_limit_t *limit,
			   const ht_cluster_t *cluster,
			   const ht_request_t *request, int node)
{
	int class;

	if ((limit->dearer != HT_DEARER_BILL) || (node == HT_NO_NODE))
		return 1;
	class = cluster->nodes[node].class_index;
	return limit->speed ? limit->speed[class]
			    : ht_class_factor(&cluster->classes[class],
					      ht_request_gpu(request));
}

void ht_footprint_add_node(ht_footprint_t *footprint, uint32_t weight,
			   double speed)
{
	footprint->pace =
		footprint->nodes ? HT_MIN(footprint->pace, speed) : speed;
	HT_PUSH(footprint->weights, footprint->nodes, weight);
}

static int _heaviest_first(const void *a, const void *b)
{
	return HT_COMPARE(*(const uint32_t *) b, *(const uint32_t *) a);
}

void ht_footprint_sort(ht_footprint_t *footprint)
{
	if (footprint->nodes > 1)
		qsort(footprint->weights, footprint->nodes,
		      sizeof(*footprint->weights), _heaviest_first);
}

bool ht_footprint_is_within(const ht_footprint_t *footprint,
			    const ht_footprint_t *stock, ht_dearer_t dearer)
{
	if ((footprint->nodes > stock->nodes) &&
	    !(footprint->any_node_count && (stock->nodes > 1)))
		return false;
	for (uint32_t i = 0; i < footprint->nodes; i++)
		if (footprint->weights[i] >
		    stock->weights[HT_MIN(i, stock->nodes - 1)])
			return false;
	for (int level = 0; level < HT_MAX_SWITCH_LEVELS; level++)
		if (footprint->switches[level] > stock->switches[level])
			return false;
	return (dearer == HT_DEARER_YES) ||
	       (footprint->bill <= stock->bill * SAME_BILL) ||
	       ((dearer == HT_DEARER_BILL) &&
		(footprint->bill * stock->pace <=
		 stock->bill * footprint->pace * SAME_BILL));
}

ht_class_set_t ht_preferred_classes(const ht_preference_t *preference,
				    ht_class_set_t among, int best, int worst)
{
	const uint8_t *order = preference->class_order;
	ht_class_set_t classes = 0;

	HT_EACH_CLASS(among, c)
		if ((order[c] >= best) && (order[c] <= worst))
			classes |= HT_CLASS_BIT(c);
	return classes;
}

static ht_class_set_t _classes(const ht_placement_t *placement, int best,
			       int worst)
{
	return ht_preferred_classes(placement->preference, placement->usable,
				    best, worst);
}

int ht_worst_place(const ht_preference_t *preference, ht_class_set_t classes)
{
	int worst = -1;

	HT_EACH_CLASS(classes, c)
		worst = HT_MAX(worst, preference->class_order[c]);
	return worst;
}

static bool _count_trial(ht_placement_t *placement, ht_trial_t trial)
{
	placement->exceeds_stock |= (trial == HT_TRIAL_EXCEEDS_STOCK);
	return trial == HT_TRIAL_FITS;
}

static bool _try_node(ht_placement_t *placement, int node)
{
	return (node != HT_NO_NODE) &&
	       _count_trial(placement, placement->selector->try_node(
					       placement->context, node));
}

static bool _try(ht_placement_t *placement, ht_class_set_t classes)
{
	return classes &&
	       _count_trial(placement, placement->selector->try_classes(
					       placement->context, classes));
}

/*
 * Classes that are liked equally can differ in footprint, and need a trial
 * each.
 */
static bool _try_equals(ht_placement_t *placement, ht_class_set_t classes)
{
	bool exceeded_stock = placement->exceeds_stock;

	placement->exceeds_stock = false;
	if (_try(placement, classes))
		return true;
	if (placement->exceeds_stock && (classes & (classes - 1)))
		HT_EACH_CLASS(classes, c)
			if (_try(placement, HT_CLASS_BIT(c)))
				return true;
	placement->exceeds_stock |= exceeded_stock;
	return false;
}

bool ht_place_as_stock(ht_placement_t *placement)
{
	placement->stock_classes =
		placement->selector->ask_stock(placement->context);
	return placement->stock_classes;
}

bool ht_place_within(ht_placement_t *placement, int node, ht_class_set_t accept)
{
	int stock = ht_worst_place(placement->preference,
				   placement->stock_classes),
	    last = ht_worst_place(placement->preference,
				  placement->usable & accept);

	if (_try_node(placement, node) ||
	    _try_node(placement, placement->preference->first_node))
		return true;
	for (int place = 0; place <= last; place++) {
		ht_class_set_t classes =
			_classes(placement, place, place) & accept;

		if (classes && (place == stock))
			return placement->selector->take_stock(
				placement->context);
		if (_try_equals(placement, classes))
			return true;
	}
	return false;
}

static bool _try_range(ht_placement_t *placement, int best, int worst)
{
	return _classes(placement, best, best) &&
	       _classes(placement, worst, worst) &&
	       _try(placement, _classes(placement, best, worst));
}

/* On nodes that it likes equally, none waits for a slower one. */
static bool _try_unmixed(ht_placement_t *placement)
{
	int last = ht_worst_place(placement->preference, placement->usable);

	for (int place = 0; place <= last; place++) {
		ht_class_set_t classes = _classes(placement, place, place);

		if (classes && !(placement->stock_classes & ~classes))
			return placement->selector->take_stock(
				placement->context);
		if (_try_equals(placement, classes))
			return true;
	}
	return false;
}

bool ht_place_parallel_waiter(ht_placement_t *placement, ht_class_set_t accept)
{
	return _try_unmixed(placement) ||
	       _try(placement, placement->usable & accept);
}

int ht_parallel_waiter_choices(const ht_preference_t *preference,
			       ht_class_set_t usable, ht_class_set_t accept,
			       ht_class_set_t choices[HT_MAX_CLASSES + 1])
{
	int count = 0, last = ht_worst_place(preference, usable);

	for (int place = 0; place <= last; place++) {
		choices[count] =
			ht_preferred_classes(preference, usable, place, place);
		count += (choices[count] != 0);
		accept = (count && (choices[count - 1] == (usable & accept)))
				 ? 0
				 : accept;
	}
	choices[count] = usable & accept;
	return count + (choices[count] != 0);
}

/*
 * The slowest node sets the pace. So if the job must mix speeds, find the best
 * pace that enough nodes can keep, and then leave out as many of the faster
 * ones as that allows.
 */
static bool _place_on_several(ht_placement_t *placement)
{
	int stock =
		ht_worst_place(placement->preference, placement->stock_classes);

	if (_try_node(placement, placement->preference->first_node) ||
	    _try_unmixed(placement))
		return true;
	for (int pace = 0; pace <= stock; pace++) {
		if ((pace < stock) &&
		    (!_classes(placement, pace, pace) ||
		     !_try(placement, _classes(placement, 0, pace))))
			continue;
		for (int best = pace; best >= 0; best--)
			if (_try_range(placement, best, pace))
				return true;
	}
	return placement->selector->take_stock(placement->context);
}

/*
 * Offered all the nodes of two speeds, a selector may leave faster ones out. So
 * it is offered the fewest of the slower ones with which the job has room.
 */
static bool _try_fewest(ht_placement_t *placement, ht_class_set_t faster,
			ht_class_set_t slower)
{
	const ht_selector_t *selector = placement->selector;
	uint32_t too_few = 0, enough = 1;

	while ((enough < MOST_NODES) &&
	       (selector->try_with_some(placement->context, faster, slower,
					enough) == HT_TRIAL_NO_ROOM)) {
		too_few = enough;
		enough *= 2;
	}
	while (enough - too_few > 1) {
		uint32_t count = (too_few + enough) / 2;

		if (selector->try_with_some(placement->context, faster, slower,
					    count) == HT_TRIAL_NO_ROOM)
			too_few = count;
		else
			enough = count;
	}
	return _count_trial(placement,
			    selector->try_with_some(placement->context, faster,
						    slower, enough));
}

/* Takes the fastest nodes that are free, however they differ. */
static bool _place_balanced(ht_placement_t *placement)
{
	int last = ht_worst_place(placement->preference, placement->usable);

	for (int place = 0; place <= last; place++) {
		ht_class_set_t faster = _classes(placement, 0, place - 1),
			       slower = _classes(placement, place, place);

		if (!slower || (placement->selector->try_classes(
					placement->context, faster | slower) ==
				HT_TRIAL_NO_ROOM))
			continue;
		if ((faster && _try_fewest(placement, faster, slower)) ||
		    _try(placement, faster | slower))
			return true;
	}
	return placement->selector->take_stock(placement->context);
}

static bool _has_a_choice(const ht_placement_t *placement)
{
	int worst = ht_worst_place(placement->preference, placement->usable);

	return (placement->preference->first_node != HT_NO_NODE) ||
	       _classes(placement, 0, worst - 1);
}

bool ht_place(ht_placement_t *placement)
{
	if (!_has_a_choice(placement) ||
	    (!placement->stock_classes &&
	     (placement->may_span || !placement->one_footprint) &&
	     !ht_place_as_stock(placement)))
		return false;
	if (!placement->may_span)
		return ht_place_within(placement, HT_NO_NODE, HT_ALL_CLASSES);
	return placement->balanced ? _place_balanced(placement)
				   : _place_on_several(placement);
}
