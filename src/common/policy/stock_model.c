/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/stock_model.h"

#include <stdlib.h>
#include <string.h>

#define ANY_PARTITION (-1)

static int _lightest_first(const void *left, const void *right, void *cluster)
{
	const ht_node_t *nodes = ((const ht_cluster_t *) cluster)->nodes,
			*a = &nodes[*(const uint32_t *) left],
			*b = &nodes[*(const uint32_t *) right];

	return (a->weight != b->weight) ? HT_COMPARE(a->weight, b->weight)
					: HT_COMPARE(a, b);
}

/* Classes are numbered fastest first, with GPU nodes after their like. */
static int _lightest_then_fastest(const void *left, const void *right,
				  void *cluster)
{
	const ht_node_t *nodes = ((const ht_cluster_t *) cluster)->nodes,
			*a = &nodes[*(const uint32_t *) left],
			*b = &nodes[*(const uint32_t *) right];

	if ((a->weight != b->weight) || (a->class_index == b->class_index))
		return _lightest_first(left, right, cluster);
	return HT_COMPARE(a->class_index, b->class_index);
}

void ht_node_order_init(ht_node_order_t *order, const ht_cluster_t *cluster,
			bool fastest_first)
{
	size_t count = cluster->node_count, next[HT_MAX_CLASSES];

	*order = (ht_node_order_t){
		.cluster = cluster,
		.nodes = ht_alloc(count, sizeof(uint32_t)),
		.place = ht_alloc(count, sizeof(uint32_t)),
		.by_class = ht_alloc(count, sizeof(uint32_t)),
	};
	for (uint32_t i = 0; i < count; i++)
		order->nodes[i] = i;
	qsort_r(order->nodes, count, sizeof(uint32_t),
		fastest_first ? _lightest_then_fastest : _lightest_first,
		(void *) cluster);
	for (int c = 0; c < cluster->class_count; c++) {
		next[c] = order->class_begins[c];
		order->class_begins[c + 1] =
			next[c] + cluster->classes[c].node_count;
	}
	for (uint32_t i = 0; i < count; i++) {
		uint32_t node = order->nodes[i];

		order->place[node] = i;
		order->by_class[next[cluster->nodes[node].class_index]++] =
			node;
	}
}

void ht_node_order_free(ht_node_order_t *order)
{
	free(order->nodes);
	free(order->place);
	free(order->by_class);
}

void ht_stock_model_rescan(ht_stock_model_t *model)
{
	memset(model->full, 0, sizeof(model->full));
}

/* From "at" on, the class's first node with a free CPU; or the class's end. */
static size_t _next_free(const ht_stock_model_t *model, int class, size_t at)
{
	const ht_node_order_t *order = model->order;

	while ((at < order->class_begins[class + 1]) &&
	       (model->free[order->by_class[at]].of[HT_CPUS] <= 0))
		at++;
	return at;
}

static size_t _first_free(ht_stock_model_t *model, int class)
{
	size_t begin = model->order->class_begins[class],
	       at = _next_free(model, class, begin + model->full[class]);

	model->full[class] = at - begin;
	return at;
}

bool ht_stock_model_has_free_cpu(ht_stock_model_t *model, int class)
{
	return _first_free(model, class) <
	       model->order->class_begins[class + 1];
}

/* Merges some classes' nodes that have a free CPU, in stock's order. */
typedef struct {
	ht_class_set_t classes;
	size_t at[HT_MAX_CLASSES];
	uint32_t limited_nodes; /* so far */
} free_nodes_t;

static void _begin_walk(ht_stock_model_t *model, ht_class_set_t classes,
			free_nodes_t *walk)
{
	walk->classes = 0;
	walk->limited_nodes = 0;
	HT_EACH_CLASS(classes, c)
		if ((walk->at[c] = _first_free(model, c)) <
		    model->order->class_begins[c + 1])
			walk->classes |= HT_CLASS_BIT(c);
}

static int _walk(const ht_stock_model_t *model, free_nodes_t *walk)
{
	const ht_node_order_t *order = model->order;
	int first = -1;
	uint32_t node;

	HT_EACH_CLASS(walk->classes, c)
		if ((first < 0) ||
		    (order->place[order->by_class[walk->at[c]]] <
		     order->place[order->by_class[walk->at[first]]]))
			first = c;
	if (first < 0)
		return HT_NO_NODE;
	node = order->by_class[walk->at[first]];
	walk->at[first] = _next_free(model, first, walk->at[first] + 1);
	if (walk->at[first] == order->class_begins[first + 1])
		walk->classes &= ~HT_CLASS_BIT(first);
	if ((model->limited & HT_CLASS_BIT(first)) &&
	    (++walk->limited_nodes == model->limit))
		walk->classes &= ~model->limited;
	return (int) node;
}

/* Adds the node to the trial. All of a job's nodes are in one partition. */
static bool _offer(ht_stock_model_t *model, int node, int only_partition)
{
	const ht_cluster_t *cluster = model->order->cluster;
	int partition = ht_facts_partition_of(model->facts, cluster, node);
	ht_allocation_t *trial = &model->trial;

	if ((partition < 0) ||
	    ((only_partition != ANY_PARTITION) &&
	     (partition != only_partition)) ||
	    (model->is_closed && model->is_closed(model->context, node)))
		return false;
	if (!trial->count)
		trial->rules = &cluster->partitions[partition].rules;
	return (trial->rules == &cluster->partitions[partition].rules) &&
	       ht_allocation_add(trial, cluster, node, &model->free[node]);
}

static bool _fits_alone(ht_stock_model_t *model, int node, int partition)
{
	ht_allocation_begin(&model->trial, NULL, model->request);
	return _offer(model, node, partition) &&
	       ht_allocation_is_complete(&model->trial);
}

/* The first node up to that Weight that holds the whole job. */
static int _find_one_node(ht_stock_model_t *model, ht_class_set_t classes,
			  int partition, uint32_t weight)
{
	const ht_node_t *nodes = model->order->cluster->nodes;
	double cpus = ht_request_cpus(model->request);
	free_nodes_t walk;
	int node;

	_begin_walk(model, classes, &walk);
	while (((node = _walk(model, &walk)) != HT_NO_NODE) &&
	       (nodes[node].weight <= weight))
		if ((model->free[node].of[HT_CPUS] >= cpus) &&
		    _fits_alone(model, node, partition))
			return node;
	return HT_NO_NODE;
}

static bool _fill_nodes(ht_stock_model_t *model, ht_class_set_t classes,
			int partition, uint32_t weight)
{
	const ht_node_t *nodes = model->order->cluster->nodes;
	ht_allocation_t *trial = &model->trial;

	ht_allocation_begin(trial, NULL, model->request);
	do {
		free_nodes_t walk;
		int node;

		_begin_walk(model, classes, &walk);
		while (!ht_allocation_is_complete(trial) &&
		       ((node = _walk(model, &walk)) != HT_NO_NODE) &&
		       (nodes[node].weight <= weight))
			_offer(model, node, partition);
	} while (ht_allocation_retry(trial));
	return ht_allocation_is_complete(trial);
}

/* Fills the trial with stock's choice among those classes. */
static bool _select(ht_stock_model_t *model, ht_class_set_t classes,
		    int partition, uint32_t weight)
{
	const ht_node_t *nodes = model->order->cluster->nodes;
	const ht_allocation_t *trial = &model->trial;

	if (!ht_request_may_span(model->request))
		return _find_one_node(model, classes, partition, weight) !=
		       HT_NO_NODE;
	if (!_fill_nodes(model, classes, partition, weight))
		return false;
	if ((trial->count == 1) || (ht_request_nodes(model->request) > 1))
		return true;
	weight = nodes[trial->grants[trial->count - 1].node].weight;
	return (_find_one_node(model, classes, partition, weight) !=
		HT_NO_NODE) ||
	       _fill_nodes(model, classes, partition, weight);
}

static void _measure(const ht_stock_model_t *model, const ht_grant_t *grants,
		     size_t count, ht_footprint_t *footprint)
{
	const ht_cluster_t *cluster = model->order->cluster;

	*footprint = (ht_footprint_t){ .weights = footprint->weights,
				       .any_node_count =
					       ht_request_takes_any_node_count(
						       model->request) };
	for (size_t i = 0; i < count; i++) {
		const ht_node_t *node = &cluster->nodes[grants[i].node];

		ht_footprint_add_node(
			footprint, node->weight,
			ht_bill_limit_speed(&model->bill_limit, cluster,
					    model->request,
					    (int) grants[i].node));
		if (model->billing &&
		    (model->bill_limit.dearer != HT_DEARER_YES))
			footprint->bill += ht_billing_rate(
				&model->billing[ht_facts_partition_of(
					model->facts, cluster, grants[i].node)],
				node, &grants[i].holds);
	}
	ht_footprint_sort(footprint);
}

bool ht_stock_model_affords(ht_stock_model_t *model, const ht_grant_t *grants,
			    size_t count)
{
	_measure(model, grants, count, &model->footprint);
	return ht_footprint_is_within(&model->footprint,
				      &model->stock_footprint,
				      model->bill_limit.dearer);
}

void ht_stock_model_assume(ht_stock_model_t *model, const ht_grant_t *grants,
			   size_t count)
{
	_measure(model, grants, count, &model->stock_footprint);
}

static bool _take_stock(void *context)
{
	ht_stock_model_t *model = context;

	ht_allocation_copy(&model->chosen, &model->stock);
	return true;
}

/* Slurm tries a job's partitions one after another. */
static ht_class_set_t _ask_stock(void *context)
{
	ht_stock_model_t *model = context;
	const ht_allocation_t *stock = &model->stock;
	ht_class_set_t classes = 0;
	int i = 0;

	while ((i < model->facts->partition_count) &&
	       !_select(model, model->usable, model->facts->partitions[i],
			UINT32_MAX))
		i++;
	if (i == model->facts->partition_count)
		return 0;
	ht_allocation_copy(&model->stock, &model->trial);
	_take_stock(model);
	ht_stock_model_assume(model, stock->grants, stock->count);
	for (uint32_t n = 0; n < stock->count; n++)
		classes |= HT_CLASS_BIT(
			model->order->cluster->nodes[stock->grants[n].node]
				.class_index);
	return classes;
}

static ht_trial_t _judge_trial(ht_stock_model_t *model, bool fits)
{
	if (!fits)
		return HT_TRIAL_NO_ROOM;
	if (!ht_stock_model_affords(model, model->trial.grants,
				    model->trial.count))
		return HT_TRIAL_EXCEEDS_STOCK;
	ht_allocation_copy(&model->chosen, &model->trial);
	return HT_TRIAL_FITS;
}

static ht_trial_t _try_classes(void *context, ht_class_set_t classes)
{
	ht_stock_model_t *model = context;

	return _judge_trial(model, _select(model, classes, ANY_PARTITION,
					   model->stock_footprint.weights[0]));
}

static ht_trial_t _try_with_some(void *context, ht_class_set_t classes,
				 ht_class_set_t others, uint32_t count)
{
	ht_stock_model_t *model = context;
	ht_trial_t trial;

	model->limited = others;
	model->limit = count;
	trial = _try_classes(model, classes | others);
	model->limited = 0;
	return trial;
}

static ht_trial_t _try_node(void *context, int node)
{
	return _judge_trial(context, _fits_alone(context, node, ANY_PARTITION));
}

ht_placement_t ht_stock_model_begin(ht_stock_model_t *model,
				    const ht_facts_t *facts,
				    const ht_request_t *request,
				    const ht_preference_t *preference,
				    ht_class_set_t usable,
				    ht_bill_limit_t bill_limit)
{
	static const ht_selector_t selector = { _ask_stock, _take_stock,
						_try_classes, _try_node,
						_try_with_some };

	model->facts = facts;
	model->request = request;
	model->usable = usable;
	model->bill_limit = bill_limit;
	return (ht_placement_t){ .selector = &selector,
				 .context = model,
				 .preference = preference,
				 .usable = usable,
				 .may_span = ht_request_may_span(request) };
}

void ht_stock_model_free(ht_stock_model_t *model)
{
	ht_allocation_free(&model->chosen);
	ht_allocation_free(&model->trial);
	ht_allocation_free(&model->stock);
	free(model->footprint.weights);
	free(model->stock_footprint.weights);
}
