/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Picks a job's nodes by offering the stock plugin the best of them first.
 * Stock still decides whether the job fits, and how it is packed among equals.
 */
#include "src/plugins/adapter/trial.h"

typedef struct {
	trials_t *trials;
	bitstr_t *candidates;
	/* What stock would do; NULL unless that could bind. */
	bitstr_t *stock_nodes;
	price_t stock_price;
	bool over_price; /* some nodes had room, but cost more than stock's */
} choice_t;

static bool _has_a_choice(const choice_t *choice)
{
	const preference_t *preference = choice->trials->preference;
	ht_class_set_t usable = trials_classes(choice->trials, 0, UINT8_MAX);
	int seen = -1;

	for (int c = 0; c < shared.site->cluster.class_count; c++) {
		if (!(usable & HT_CLASS_BIT(c)) ||
		    (preference->tier[c] == seen) ||
		    !bit_overlap_any(shared.site->class_nodes[c],
				     choice->candidates))
			continue;
		if (seen >= 0)
			return true;
		seen = preference->tier[c];
	}
	return preference->near_node != HT_NO_NODE;
}

/* Lets stock choose, and drops the candidates that are heavier than its nodes.
 */
static bool _ask_stock(choice_t *choice)
{
	trials_t *trials = choice->trials;

	/* Even full nodes bear on its choice of switches. */
	if (!trials_try(trials, trials->demand.may_span ? trials->test->nodes
							: choice->candidates))
		return false;
	choice->stock_nodes = bit_copy(trials->chosen);
	choice->stock_price = price_of(trials, trials->chosen);
	if (!shared.site->one_weight)
		EACH_BIT(choice->candidates, index)
			if (!node_record_table_ptr[index] ||
			    (node_record_table_ptr[index]->weight >
			     choice->stock_price.weights[0]))
				bit_clear(choice->candidates, index);
	return choice->stock_price.within_limits;
}

static bool _is_within_price(choice_t *choice, bitstr_t *nodes)
{
	price_t price;
	bool within;

	if (!choice->stock_nodes)
		return true;
	price = price_of(choice->trials, nodes);
	within = price_is_within(choice->trials, &price, &choice->stock_price);
	price_free(&price);
	choice->over_price |= !within;
	return within;
}

/* Takes over the bitmap. */
static bool _try(choice_t *choice, bitstr_t *nodes)
{
	const job_record_t *job = choice->trials->test->job;
	bool fits = trials_try(choice->trials, nodes) &&
		    (!job->req_switch || job->best_switch) &&
		    _is_within_price(choice, choice->trials->chosen);

	FREE_NULL_BITMAP(nodes);
	return fits;
}

static bitstr_t *_alone(int node)
{
	bitstr_t *alone = bit_alloc(shared.site->slurm_count);

	bit_set(alone, shared.site->slurm_index[node]);
	return alone;
}

static bool _try_node(choice_t *choice, int node)
{
	return (node != HT_NO_NODE) &&
	       bit_test(choice->candidates, shared.site->slurm_index[node]) &&
	       _try(choice, _alone(node));
}

static bool _try_classes(choice_t *choice, ht_class_set_t classes)
{
	return classes &&
	       _try(choice, trials_nodes(classes, choice->candidates));
}

static bool _take_stocks_nodes(choice_t *choice)
{
	return (choice->trials->chosen &&
		bit_equal(choice->trials->chosen, choice->stock_nodes)) ||
	       trials_try(choice->trials, choice->stock_nodes);
}

/* Classes of one tier can differ in price, so each may need its own trial. */
static bool _try_tier(choice_t *choice, ht_class_set_t classes)
{
	bool was_over_price = choice->over_price;

	choice->over_price = false;
	if (_try_classes(choice, classes))
		return true;
	if (choice->over_price && (classes & (classes - 1)))
		for (int c = 0; c < shared.site->cluster.class_count; c++)
			if (_try_classes(choice, classes & HT_CLASS_BIT(c)))
				return true;
	choice->over_price |= was_over_price;
	return false;
}

static bool _find_one_node(choice_t *choice, ht_class_set_t accept)
{
	if (_try_node(choice, choice->trials->preference->near_node))
		return true;
	for (int tier = 0; tier < shared.site->cluster.class_count; tier++) {
		ht_class_set_t classes =
			trials_classes(choice->trials, tier, tier);

		if (!(classes & accept))
			continue;
		if (choice->stock_nodes &&
		    (tier == choice->stock_price.worst_tier))
			return _take_stocks_nodes(choice);
		if (_try_tier(choice, classes & accept))
			return true;
	}
	return false;
}

static bool _try_tiers(choice_t *choice, int low, int high)
{
	return trials_classes(choice->trials, low, low) &&
	       trials_classes(choice->trials, high, high) &&
	       _try_classes(choice, trials_classes(choice->trials, low, high));
}

static bool _try_up_to(choice_t *choice, int high)
{
	return trials_classes(choice->trials, high, high) &&
	       _try_classes(choice, trials_classes(choice->trials, 0, high));
}

/*
 * The slowest node sets the pace. So find the best pace that enough nodes can
 * keep, and then leave out as many of the faster ones as that allows.
 */
static bool _find_several_nodes(choice_t *choice)
{
	for (int pace = 0; pace <= choice->stock_price.worst_tier; pace++) {
		if ((pace < choice->stock_price.worst_tier) &&
		    !_try_up_to(choice, pace))
			continue;
		for (int best = pace; best >= 0; best--)
			if (_try_tiers(choice, best, pace))
				return true;
	}
	return _take_stocks_nodes(choice);
}

static selection_t _choose_freely(choice_t *choice)
{
	const ht_demand_t *demand = &choice->trials->demand;

	if (!_has_a_choice(choice) ||
	    (!choice->stock_nodes &&
	     (demand->may_span || !shared.site->one_weight ||
	      price_may_vary(demand)) &&
	     !_ask_stock(choice)))
		return SELECTION_STOCK;
	return (demand->may_span ? _find_several_nodes(choice)
				 : _find_one_node(choice, HT_ALL_CLASSES))
		       ? SELECTION_CHOSEN
		       : SELECTION_STOCK;
}

/* Whether Slurm would give the job the awaited node, once that is free. */
static ht_reason_t _find_obstacle(choice_t *choice, const wait_t *wait)
{
	const job_test_t *test = choice->trials->test;
	int index = shared.site->slurm_index[wait->node];
	bitstr_t *awaited;
	bool within;

	if (test->preemptable && !list_is_empty(test->preemptable))
		return HT_REASON_PREEMPTOR;
	/* Another of its partitions has the node. */
	if (!bit_test(test->job->part_ptr->node_bitmap, index))
		return HT_REASON_NONE;
	/* Backfill offers busy nodes too, unless they are kept for another job.
	 */
	if (choice->over_price || ((test->mode == SELECT_MODE_WILL_RUN) &&
				   !bit_test(test->nodes, index)))
		return HT_REASON_NODE;
	if (!trials_could_fit(choice->trials, index))
		return HT_REASON_REQUEST;
	awaited = _alone(wait->node);
	within = _is_within_price(choice, awaited);
	FREE_NULL_BITMAP(awaited);
	return within ? HT_REASON_NONE : HT_REASON_NODE;
}

/*
 * Once refused, backfill asks again for a later start, to reserve it. It may
 * then offer nodes that are idle, but that the job cannot have yet.
 */
static bool _asks_for_later(const job_test_t *test, const wait_t *wait)
{
	return (test->mode == SELECT_MODE_WILL_RUN) &&
	       (wait->refused_in == test->job->part_ptr) &&
	       (wait->refused_cycle == slurmctld_diag_stats.bf_cycle_counter);
}

static selection_t _refuse(const job_test_t *test, wait_t *wait)
{
	if (test->mode == SELECT_MODE_WILL_RUN) {
		wait->refused_in = test->job->part_ptr;
		wait->refused_cycle = slurmctld_diag_stats.bf_cycle_counter;
	}
	return SELECTION_REFUSED;
}

/* A start is refused only where stock would make it, and a node is to come. */
static selection_t _choose_for_waiter(choice_t *choice, wait_t *wait)
{
	const job_test_t *test = choice->trials->test;
	ht_reason_t obstacle;

	if (!_ask_stock(choice))
		return (test->mode == SELECT_MODE_WILL_RUN)
			       ? _refuse(test, wait)
			       : SELECTION_STOCK;
	if (!_asks_for_later(test, wait) &&
	    (_try_node(choice, wait->node) ||
	     _find_one_node(choice, wait->accept)))
		return SELECTION_CHOSEN;
	if (!(obstacle = _find_obstacle(choice, wait)))
		return _refuse(test, wait);
	wait_void(test->job, wait, obstacle);
	return (test->mode == SELECT_MODE_RUN_NOW) ? _choose_freely(choice)
						   : SELECTION_STOCK;
}

selection_t selection_make(trials_t *trials, wait_t *wait)
{
	choice_t choice = { .trials = trials,
			    .candidates = trials_candidates(
				    trials, trials->test->nodes) };
	selection_t selection = (wait && (trials->test->min_nodes <= 1))
					? _choose_for_waiter(&choice, wait)
					: _choose_freely(&choice);

	FREE_NULL_BITMAP(choice.candidates);
	FREE_NULL_BITMAP(choice.stock_nodes);
	price_free(&choice.stock_price);
	return selection;
}
