/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/selection.h"

#include "src/plugins/adapter/footprint.h"
#include "src/plugins/adapter/trial.h"
#include "src/plugins/adapter/waits.h"

typedef struct {
	trials_t *trials;
	ht_placement_t placement;
	bitstr_t *candidates;
	/* What stock would do; NULL unless that could bind. */
	bitstr_t *stock_nodes;
	quote_t stock;
} node_choice_t;

static bool _is_within_stock(const node_choice_t *choice, bitstr_t *nodes)
{
	quote_t quote = footprint_quote(choice->trials, nodes);
	bool within =
		footprint_is_within(choice->trials, &quote, &choice->stock);

	footprint_free(&quote);
	return within;
}

/* It also drops the candidates that are heavier than stock's nodes. */
static ht_class_set_t _ask_stock(void *context)
{
	node_choice_t *choice = context;
	trials_t *trials = choice->trials;

	/* Even full nodes bear on its choice of switches. */
	if (!trials_try(trials, choice->placement.may_span
					? trials->test->nodes
					: choice->candidates))
		return 0;
	choice->stock_nodes = bit_copy(trials->chosen);
	choice->stock = footprint_quote(trials, trials->chosen);
	if (!choice->stock.within_limits)
		return 0;
	if (!shared.site->one_weight)
		EACH_BIT(choice->candidates, index)
			if (!node_record_table_ptr[index] ||
			    (node_record_table_ptr[index]->weight >
			     choice->stock.footprint.weights[0]))
				bit_clear(choice->candidates, index);
	return choice->stock.classes;
}

static bool _take_stock(void *context)
{
	const node_choice_t *choice = context;

	return (choice->trials->chosen &&
		bit_equal(choice->trials->chosen, choice->stock_nodes)) ||
	       trials_try(choice->trials, choice->stock_nodes);
}

/* Takes over the bitmap. */
static ht_trial_t _try(const node_choice_t *choice, bitstr_t *nodes)
{
	trials_t *trials = choice->trials;
	const job_record_t *job = trials->test->job;
	bool fits = trials_try(trials, nodes) &&
		    (!job->req_switch || job->best_switch);

	FREE_NULL_BITMAP(nodes);
	if (!fits)
		return HT_TRIAL_NO_ROOM;
	return (!choice->stock_nodes ||
		_is_within_stock(choice, trials->chosen))
		       ? HT_TRIAL_FITS
		       : HT_TRIAL_EXCEEDS_STOCK;
}

static bitstr_t *_alone(int node)
{
	bitstr_t *alone = bit_alloc(shared.site->slurm_count);

	bit_set(alone, shared.site->slurm_index[node]);
	return alone;
}

static ht_trial_t _try_node(void *context, int node)
{
	const node_choice_t *choice = context;

	return bit_test(choice->candidates, shared.site->slurm_index[node])
		       ? _try(choice, _alone(node))
		       : HT_TRIAL_NO_ROOM;
}

static ht_trial_t _try_classes(void *context, ht_class_set_t classes)
{
	const node_choice_t *choice = context;

	return _try(choice, trials_nodes(classes, choice->candidates));
}

static ht_trial_t _try_with_some(void *context, ht_class_set_t classes,
				 ht_class_set_t others, uint32_t count)
{
	const node_choice_t *choice = context;
	bitstr_t *nodes = trials_nodes(classes | others, choice->candidates),
		 *limited = trials_nodes(others, choice->candidates);
	uint32_t seen = 0;

	EACH_BIT(limited, index)
		if (++seen > count)
			bit_clear(nodes, index);
	FREE_NULL_BITMAP(limited);
	return _try(choice, nodes);
}

static selection_t _choose_freely(node_choice_t *choice)
{
	return ht_place(&choice->placement) ? SELECTION_CHOSEN
					    : SELECTION_STOCK;
}

/* Whether Slurm would give the job the awaited node, once that is free. */
static ht_reason_t _find_obstacle(node_choice_t *choice, const wait_t *wait)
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
	/*
	 * Backfill offers busy nodes too, unless they are kept for another job.
	 */
	if (choice->placement.exceeds_stock ||
	    ((test->mode == SELECT_MODE_WILL_RUN) &&
	     !bit_test(test->nodes, index)))
		return HT_REASON_NODE;
	if (!trials_could_fit(choice->trials, index))
		return HT_REASON_REQUEST;
	awaited = _alone(wait->node);
	within = _is_within_stock(choice, awaited);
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
static selection_t _choose_for_waiter(node_choice_t *choice, wait_t *wait)
{
	const job_test_t *test = choice->trials->test;
	ht_reason_t obstacle;

	if (!ht_place_as_stock(&choice->placement))
		return (test->mode == SELECT_MODE_WILL_RUN)
			       ? _refuse(test, wait)
			       : SELECTION_STOCK;
	if (!_asks_for_later(test, wait) &&
	    ht_place_within(&choice->placement, wait->node, wait->accept))
		return SELECTION_CHOSEN;
	if (!(obstacle = _find_obstacle(choice, wait)))
		return _refuse(test, wait);
	wait_void(test->job, wait, obstacle);
	return (test->mode == SELECT_MODE_RUN_NOW) ? _choose_freely(choice)
						   : SELECTION_STOCK;
}

/* Leaves backfill those of its nodes on which the waiter can start first. */
static selection_t _narrow_reservation(trials_t *trials, const wait_t *wait)
{
	bitstr_t *offered = trials->test->nodes, *best = NULL;
	ht_class_set_t choices[HT_MAX_CLASSES + 1];
	int count = ht_parallel_waiter_choices(trials->preference,
					       trials_classes(trials, offered),
					       wait->accept, choices);
	time_t earliest = 0;

	for (int i = 0; i < count; i++) {
		bitstr_t *nodes = trials_nodes(choices[i], offered);
		time_t start = trials_earliest(trials, nodes);

		if (start && (!best || (start < earliest))) {
			FREE_NULL_BITMAP(best);
			best = nodes;
			earliest = start;
		} else {
			FREE_NULL_BITMAP(nodes);
		}
	}
	if (!best)
		return SELECTION_REFUSED;
	bit_copybits(offered, best);
	FREE_NULL_BITMAP(best);
	return SELECTION_STOCK;
}

/* Slurm treats it as any job whose constraint cannot be met yet. */
static selection_t _choose_for_parallel_waiter(node_choice_t *choice,
					       wait_t *wait)
{
	const job_test_t *test = choice->trials->test;
	bool fits = ht_place_as_stock(&choice->placement);

	if (fits && ht_place_parallel_waiter(&choice->placement, wait->accept))
		return SELECTION_CHOSEN;
	/*
	 * The nodes that it accepts, or even stock's, are free but not allowed.
	 */
	if (choice->placement.exceeds_stock || (!fits && choice->stock_nodes)) {
		wait_void(test->job, wait, HT_REASON_NODE);
		return SELECTION_STOCK;
	}
	if (test->mode == SELECT_MODE_RUN_NOW)
		return fits ? SELECTION_REFUSED : SELECTION_STOCK;
	return _narrow_reservation(choice->trials, wait);
}

selection_t selection_make(trials_t *trials, wait_t *wait)
{
	static const ht_selector_t selector = { _ask_stock, _take_stock,
						_try_classes, _try_node,
						_try_with_some };
	const ht_request_t *request = &trials->request;
	node_choice_t choice = { .trials = trials,
				 .candidates = trials_candidates(
					 trials, trials->test->nodes) };
	selection_t selection;

	choice.placement = (ht_placement_t){
		.selector = &selector,
		.context = &choice,
		.preference = trials->preference,
		.usable = trials_classes(trials, choice.candidates),
		.may_span = ht_request_may_span(request),
		.balanced = trials->balanced,
		.one_footprint =
			shared.site->one_weight &&
			!footprint_may_vary(trials->test->job, request),
	};
	if (wait && wait->reserves)
		selection = _choose_for_parallel_waiter(&choice, wait);
	else if (wait && (trials->test->min_nodes <= 1))
		selection = _choose_for_waiter(&choice, wait);
	else
		selection = _choose_freely(&choice);
	FREE_NULL_BITMAP(choice.candidates);
	FREE_NULL_BITMAP(choice.stock_nodes);
	footprint_free(&choice.stock);
	return selection;
}
