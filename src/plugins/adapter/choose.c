/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Picks a job's nodes by offering the stock plugin the best of them first.
 * Stock still decides whether the job fits, and how it is packed among equals.
 */
#include "src/plugins/adapter/trial.h"

/* The plan was wrong if an array has been refused so often for its sake. */
#define MAX_REFUSALS 3

typedef struct {
	trials_t trials;
	const ht_advice_t *advice;
	bool dearer;
	bitstr_t *candidates;
	int tiers;
	/* What stock would do; known only if it could bind. */
	bitstr_t *stock_nodes;
	price_t stock_price;
} choice_t;

static ht_class_set_t _classes_of_tier(const ht_advice_t *advice, int tier)
{
	ht_class_set_t classes = 0;

	for (int c = 0; c < shared.site->cluster.class_count; c++)
		if (advice->tier[c] == tier)
			classes |= HT_CLASS_BIT(c);
	return classes;
}

static bool _has_a_choice(const choice_t *choice)
{
	int seen = -1;

	for (int c = 0; c < shared.site->cluster.class_count; c++) {
		if ((choice->advice->tier[c] == seen) ||
		    !bit_overlap_any(shared.site->class_nodes[c],
				     choice->candidates))
			continue;
		if (seen >= 0)
			return true;
		seen = choice->advice->tier[c];
	}
	return choice->advice->near_node != HT_NO_NODE;
}

static price_t _price(const choice_t *choice)
{
	return trials_price(&choice->trials, choice->trials.test->job->part_ptr,
			    choice->advice, choice->trials.chosen);
}

/* Lets stock choose, and keeps the candidates that are no heavier or dearer. */
static bool _ask_stock(choice_t *choice)
{
	if (!trials_try(&choice->trials, choice->candidates))
		return false;
	choice->stock_nodes = bit_copy(choice->trials.chosen);
	choice->stock_price = _price(choice);
	if (!shared.site->one_weight || trials_rate_varies(&choice->trials))
		trials_cap(&choice->trials, choice->trials.test->job->part_ptr,
			   choice->candidates, &choice->stock_price,
			   choice->dearer);
	return true;
}

static bool _take_stocks_nodes(choice_t *choice)
{
	return (choice->trials.chosen &&
		bit_equal(choice->trials.chosen, choice->stock_nodes)) ||
	       trials_try(&choice->trials, choice->stock_nodes);
}

static bool _try_node(choice_t *choice, bitstr_t *within, int node)
{
	const site_t *site = shared.site;
	bitstr_t *alone;
	bool fits;

	if ((node < 0) || ((size_t) node >= site->cluster.node_count) ||
	    !bit_test(within, site->slurm_index[node]))
		return false;
	alone = bit_alloc(site->slurm_count);
	bit_set(alone, site->slurm_index[node]);
	fits = trials_try(&choice->trials, alone);
	FREE_NULL_BITMAP(alone);
	return fits;
}

static bool _try_tiers(choice_t *choice, int low, int high)
{
	bitstr_t *nodes =
		trials_tiers(choice->advice, choice->candidates, low, high);
	bool fits = trials_try(&choice->trials, nodes);

	FREE_NULL_BITMAP(nodes);
	return fits;
}

static bool _find_one_node(choice_t *choice, ht_class_set_t accept)
{
	bool stock_may_bind =
		!shared.site->one_weight ||
		(!choice->dearer && trials_rate_varies(&choice->trials));

	if (stock_may_bind && !_ask_stock(choice))
		return false;
	if (_try_node(choice, choice->candidates, choice->advice->await_node) ||
	    _try_node(choice, choice->candidates, choice->advice->near_node))
		return true;
	for (int tier = 0; tier < choice->tiers; tier++) {
		if (!(_classes_of_tier(choice->advice, tier) & accept))
			continue;
		if (choice->stock_nodes &&
		    (tier == choice->stock_price.worst_tier))
			return _take_stocks_nodes(choice);
		if (_try_tiers(choice, tier, tier))
			return true;
	}
	return false;
}

static bool _try_within_stocks_price(choice_t *choice, int low, int high)
{
	const job_record_t *job = choice->trials.test->job;
	const price_t *limit = &choice->stock_price;
	price_t price;

	if (!_classes_of_tier(choice->advice, low) ||
	    !_classes_of_tier(choice->advice, high) ||
	    !_try_tiers(choice, low, high))
		return false;
	price = _price(choice);
	/* A range of nodes (-N 2-4) keeps its size; a count of tasks may need
	 * fewer. */
	return ((price.nodes >= limit->nodes) ||
		(choice->trials.test->req_nodes <= price.nodes)) &&
	       (price.total_weight * limit->nodes <=
		limit->total_weight * price.nodes) &&
	       (price.switches <= limit->switches) &&
	       (choice->dearer || !trials_rate_varies(&choice->trials) ||
		(price.rate <= limit->rate)) &&
	       (!job->req_switch || job->best_switch);
}

/*
 * The slowest node sets the pace. So find the best pace that enough nodes can
 * keep, and then leave out as many of the faster ones as that allows.
 */
static bool _find_several_nodes(choice_t *choice)
{
	if (!_ask_stock(choice))
		return false;
	for (int pace = 0; pace <= choice->stock_price.worst_tier; pace++) {
		if (!_try_within_stocks_price(choice, 0, pace) &&
		    (pace < choice->stock_price.worst_tier))
			continue;
		for (int best = pace; best >= 0; best--)
			if (_try_within_stocks_price(choice, best, pace))
				return true;
	}
	return _take_stocks_nodes(choice);
}

static int _choose(choice_t *choice, record_t *record)
{
	const job_test_t *test = choice->trials.test;
	const ht_advice_t *advice = choice->advice;
	bool awaits = (advice->await_node != HT_NO_NODE);
	bool picky = record && (advice->accept != HT_ALL_CLASSES) &&
		     (awaits || (record->refusals < MAX_REFUSALS));

	if ((test->mode != SELECT_MODE_RUN_NOW) && !awaits)
		return trials_leave_to_stock(&choice->trials);
	/* With its pin, stock would offer to preempt the job that it waits for.
	 */
	if ((record && record->pinned) || (test->mode != SELECT_MODE_RUN_NOW)) {
		if (_try_node(choice, test->nodes, advice->await_node))
			return trials_accept(&choice->trials);
		return trials_fail(&choice->trials);
	}
	if (!picky && !_has_a_choice(choice))
		return trials_leave_to_stock(&choice->trials);
	if (choice->trials.demand.may_span
		    ? _find_several_nodes(choice)
		    : _find_one_node(choice,
				     picky ? advice->accept : HT_ALL_CLASSES))
		return trials_accept(&choice->trials);
	if (!picky)
		return trials_leave_to_stock(&choice->trials);
	record->refusals += !awaits;
	trials_fail(&choice->trials);
	/* With no node free at all, stock would have failed just the same. */
	return (bit_ffs(choice->candidates) < 0) ? SLURM_ERROR
						 : hooks_refuse(test, record);
}

int choose_nodes(const job_test_t *test, record_t *record,
		 const ht_advice_t *advice, bool dearer)
{
	choice_t choice = { .advice = advice,
			    .dearer = dearer,
			    .tiers = shared.site->cluster.class_count };
	int rc;

	trials_begin(&choice.trials, test);
	choice.candidates = trials_candidates(&choice.trials, test->nodes);
	rc = _choose(&choice, record);
	FREE_NULL_BITMAP(choice.candidates);
	FREE_NULL_BITMAP(choice.stock_nodes);
	return rc;
}
