/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses a job's nodes as stock Slurm would, and then as the advice says. */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/simulator/controller.h"

/* Stock's choice, above which hetero never goes. */
typedef struct {
	uint32_t weight;
	double rate;
} ceiling_t;

static int _stock_first(const void *left, const void *right, void *context)
{
	const controller_t *controller = context;
	const ht_class_t *classes = controller->cluster->classes;
	const ht_node_t
		*a = &controller->cluster->nodes[*(const uint32_t *) left],
		*b = &controller->cluster->nodes[*(const uint32_t *) right];
	int order = HT_COMPARE(a->weight, b->weight);

	if (!order && (controller->replay->policy == POLICY_TUNED)) {
		order = HT_COMPARE(b->traits.perf, a->traits.perf);
		if (!order && a->gpu_types && b->gpu_types)
			order = HT_COMPARE(
				ht_class_factor(&classes[b->class_index],
						"gpu"),
				ht_class_factor(&classes[a->class_index],
						"gpu"));
		else if (!order)
			order = HT_COMPARE(a->gpu_types, b->gpu_types);
	}
	return order ? order : HT_COMPARE(a, b);
}

void nodes_create(controller_t *controller)
{
	size_t count = controller->cluster->node_count;

	controller->nodes = ht_alloc(count, sizeof(*controller->nodes));
	controller->choice = ht_alloc(count, sizeof(*controller->choice));
	controller->stock_order =
		ht_alloc(count, sizeof(*controller->stock_order));
	for (uint32_t i = 0; i < count; i++) {
		controller->stock_order[i] = i;
		controller->free_cpus += controller->cluster->nodes[i].cpus;
	}
	qsort_r(controller->stock_order, count,
		sizeof(*controller->stock_order), _stock_first, controller);
}

void nodes_free(controller_t *controller)
{
	for (size_t i = 0; i < controller->cluster->node_count; i++)
		free(controller->nodes[i].tenants);
	free(controller->nodes);
	free(controller->choice);
	free(controller->stock_order);
}

ht_share_t nodes_share(const controller_t *controller, const trace_job_t *job,
		       uint32_t node, const ht_share_t *used)
{
	const ht_node_t *has = &controller->cluster->nodes[node];
	uint32_t idle = has->cpus - used->cpus;
	ht_share_t share = { node, job->nodes ? job->cpus : idle, job->gpus,
			     job->memory_mb };

	if (job->exclusive)
		share.cpus = HT_MAX(share.cpus, has->cpus);
	if ((share.cpus > idle) ||
	    !controller->cluster->partitions[job->partition].has_node[node] ||
	    (job->memory_mb &&
	     (used->memory_mb + job->memory_mb > has->memory_mb)) ||
	    (job->gpus &&
	     ((job->gpus > ht_node_gpu_count(has, job->gpu)) ||
	      (used->gpus + job->gpus > ht_node_gpu_count(has, NULL)))))
		share.cpus = 0;
	return share;
}

double nodes_rate(const controller_t *controller, const trace_job_t *job,
		  const ht_share_t *share)
{
	ht_demand_t demand = { .cpus = share->cpus,
			       .gpus = share->gpus,
			       .memory_mb = share->memory_mb,
			       .exclusive = job->exclusive,
			       .gpu = job->gpu };

	return ht_billing_rate(&controller->billing[job->partition],
			       &controller->cluster->nodes[share->node],
			       &demand);
}

static ht_share_t _share_now(const controller_t *controller,
			     const trace_job_t *job, uint32_t node)
{
	const simulated_node_t *host = &controller->nodes[node];

	if ((host->used.cpus == controller->cluster->nodes[node].cpus) ||
	    (controller->now + job_planning_limit(job) > host->open_until))
		return (ht_share_t){ 0 };
	return nodes_share(controller, job, node, &host->used);
}

/* How many of the shares the job needs; 0 if they are too few. */
static size_t _needed(const trace_job_t *job, ht_share_t *shares, size_t count)
{
	uint32_t missing = job->cpus;

	if (job->nodes)
		return (count >= job->nodes) ? job->nodes : 0;
	for (size_t i = 0; i < count; i++) {
		if (shares[i].cpus >= missing) {
			shares[i].cpus = missing;
			return i + 1;
		}
		missing -= shares[i].cpus;
	}
	return 0;
}

/* Lists the nodes that fit, up to the end of the Weight that stock reaches. */
static size_t _list_fitting(controller_t *controller, const trace_job_t *job,
			    ceiling_t *ceiling)
{
	int64_t missing = job->nodes ? job->nodes : job->cpus;
	size_t count = 0;

	for (size_t i = 0; i < controller->cluster->node_count; i++) {
		uint32_t node = controller->stock_order[i],
			 weight = controller->cluster->nodes[node].weight;
		ht_share_t share;

		if ((missing <= 0) &&
		    ((controller->settings.place == HT_PLACE_STOCK) ||
		     (weight > ceiling->weight)))
			break;
		share = _share_now(controller, job, node);
		if (!share.cpus)
			continue;
		if ((missing > 0) && job->nodes)
			ceiling->rate =
				fmax(ceiling->rate,
				     nodes_rate(controller, job, &share));
		else if (job->nodes && !controller->settings.dearer &&
			 (nodes_rate(controller, job, &share) > ceiling->rate))
			continue;
		ceiling->weight = weight;
		missing -= job->nodes ? 1 : share.cpus;
		controller->choice[count++] = share;
	}
	return (missing > 0) ? 0 : count;
}

typedef struct {
	const ht_node_t *nodes;
	const ht_advice_t *advice;
	int pace; /* the worst tier that the job has to use, once that is known
		   */
} taste_t;

static int _liking(const taste_t *taste, uint32_t node)
{
	int tier = taste->advice->tier[taste->nodes[node].class_index];

	if ((int32_t) node == taste->advice->await_node)
		return -2;
	if ((int32_t) node == taste->advice->near_node)
		return -1;
	return (tier <= taste->pace) ? (taste->pace - tier) : tier;
}

static int _advised_first(const void *left, const void *right, void *context)
{
	const taste_t *taste = context;
	uint32_t a = ((const ht_share_t *) left)->node,
		 b = ((const ht_share_t *) right)->node;
	int order = HT_COMPARE(taste->nodes[a].weight, taste->nodes[b].weight);

	if (!order)
		order = _liking(taste, a) - _liking(taste, b);
	return order ? order : HT_COMPARE(a, b);
}

/* The slowest node sets the pace, so faster ones than it needs are left out. */
static void _sort_for_pace(const trace_job_t *job, ht_share_t *shares,
			   size_t count, taste_t *taste)
{
	int64_t missing = job->nodes ? job->nodes : job->cpus;
	int pace = 0;

	qsort_r(shares, count, sizeof(*shares), _advised_first, taste);
	for (size_t i = 0; missing > 0; i++) {
		pace = HT_MAX(pace, _liking(taste, shares[i].node));
		missing -= job->nodes ? 1 : shares[i].cpus;
	}
	taste->pace = pace;
	if (pace)
		qsort_r(shares, count, sizeof(*shares), _advised_first, taste);
}

choice_t nodes_choose(controller_t *controller, uint32_t index, size_t *count)
{
	const trace_job_t *job = &controller->jobs[index];
	taste_t taste = { controller->cluster->nodes,
			  ht_engine_advice(controller->engine, index + 1), 0 };
	ht_share_t *choice = controller->choice;
	ceiling_t ceiling = { 0 };
	size_t fitting = 0;

	if ((uint64_t) job->cpus * HT_MAX(job->nodes, 1) <=
	    controller->free_cpus)
		fitting = _list_fitting(controller, job, &ceiling);
	if (!fitting)
		return CHOICE_NO_ROOM;
	if (job->nodes == 1) {
		for (size_t i = 1; i < fitting; i++)
			if (_advised_first(&choice[i], choice, &taste) < 0)
				choice[0] = choice[i];
	} else if (controller->settings.place != HT_PLACE_STOCK) {
		_sort_for_pace(job, choice, fitting, &taste);
	}
	*count = _needed(job, choice, fitting);
	return (((int32_t) choice->node == taste.advice->await_node) ||
		(taste.advice->accept &
		 HT_CLASS_BIT(taste.nodes[choice->node].class_index)))
		       ? CHOICE_MADE
		       : CHOICE_WAITS;
}

void nodes_occupy(controller_t *controller, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];

	for (uint32_t i = 0; i < run->share_count; i++) {
		const ht_share_t *share = &run->shares[i];
		simulated_node_t *host = &controller->nodes[share->node];

		host->used.cpus += share->cpus;
		host->used.gpus += share->gpus;
		host->used.memory_mb += share->memory_mb;
		controller->free_cpus -= share->cpus;
		HT_PUSH(host->tenants, host->tenant_count, index);
	}
}

void nodes_release(controller_t *controller, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];

	for (uint32_t i = 0; i < run->share_count; i++) {
		const ht_share_t *share = &run->shares[i];
		simulated_node_t *host = &controller->nodes[share->node];
		uint32_t at = 0;

		host->used.cpus -= share->cpus;
		host->used.gpus -= share->gpus;
		host->used.memory_mb -= share->memory_mb;
		controller->free_cpus += share->cpus;
		while (host->tenants[at] != index)
			at++;
		host->tenants[at] = host->tenants[--host->tenant_count];
	}
}
