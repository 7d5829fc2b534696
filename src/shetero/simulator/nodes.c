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
	const world_t *world = context;
	const ht_class_t *classes = world->cluster->classes;
	const ht_node_t *a = &world->cluster->nodes[*(const uint32_t *) left],
			*b = &world->cluster->nodes[*(const uint32_t *) right];
	int order = HT_COMPARE(a->weight, b->weight);

	if (!order && (world->replay->policy == POLICY_TUNED)) {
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

void nodes_create(world_t *world)
{
	size_t count = world->cluster->node_count;

	world->hosts = ht_alloc(count, sizeof(*world->hosts));
	world->choice = ht_alloc(count, sizeof(*world->choice));
	world->stock_order = ht_alloc(count, sizeof(*world->stock_order));
	for (uint32_t i = 0; i < count; i++) {
		world->stock_order[i] = i;
		world->free_cpus += world->cluster->nodes[i].cpus;
	}
	qsort_r(world->stock_order, count, sizeof(*world->stock_order),
		_stock_first, world);
}

void nodes_free(world_t *world)
{
	for (size_t i = 0; i < world->cluster->node_count; i++)
		free(world->hosts[i].tenants);
	free(world->hosts);
	free(world->choice);
	free(world->stock_order);
}

ht_share_t nodes_share(const world_t *world, const trace_job_t *job,
		       uint32_t node, const ht_share_t *used)
{
	const ht_node_t *has = &world->cluster->nodes[node];
	uint32_t idle = has->cpus - used->cpus;
	ht_share_t share = { node, job->nodes ? job->cpus : idle, job->gpus,
			     job->memory_mb };

	if (job->exclusive)
		share.cpus = HT_MAX(share.cpus, has->cpus);
	if ((share.cpus > idle) ||
	    !world->cluster->partitions[job->partition].has_node[node] ||
	    (job->memory_mb &&
	     (used->memory_mb + job->memory_mb > has->memory_mb)) ||
	    (job->gpus &&
	     ((job->gpus > ht_node_gpu_count(has, job->gpu)) ||
	      (used->gpus + job->gpus > ht_node_gpu_count(has, NULL)))))
		share.cpus = 0;
	return share;
}

double nodes_rate(const world_t *world, const trace_job_t *job,
		  const ht_share_t *share)
{
	ht_demand_t demand = { .cpus = share->cpus,
			       .gpus = share->gpus,
			       .memory_mb = share->memory_mb,
			       .exclusive = job->exclusive,
			       .gpu = job->gpu };

	return ht_billing_rate(&world->billing[job->partition],
			       &world->cluster->nodes[share->node], &demand);
}

static ht_share_t _share_now(const world_t *world, const trace_job_t *job,
			     uint32_t node)
{
	const host_t *host = &world->hosts[node];

	if ((host->used.cpus == world->cluster->nodes[node].cpus) ||
	    (world->now + world_limit(job) > host->open_until))
		return (ht_share_t){ 0 };
	return nodes_share(world, job, node, &host->used);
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
static size_t _list_fitting(world_t *world, const trace_job_t *job,
			    ceiling_t *ceiling)
{
	int64_t missing = job->nodes ? job->nodes : job->cpus;
	size_t count = 0;

	for (size_t i = 0; i < world->cluster->node_count; i++) {
		uint32_t node = world->stock_order[i],
			 weight = world->cluster->nodes[node].weight;
		ht_share_t share;

		if ((missing <= 0) &&
		    ((world->settings.place == HT_PLACE_STOCK) ||
		     (weight > ceiling->weight)))
			break;
		share = _share_now(world, job, node);
		if (!share.cpus)
			continue;
		if ((missing > 0) && job->nodes)
			ceiling->rate = fmax(ceiling->rate,
					     nodes_rate(world, job, &share));
		else if (job->nodes && !world->settings.dearer &&
			 (nodes_rate(world, job, &share) > ceiling->rate))
			continue;
		ceiling->weight = weight;
		missing -= job->nodes ? 1 : share.cpus;
		world->choice[count++] = share;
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

choice_t nodes_choose(world_t *world, uint32_t index, size_t *count)
{
	const trace_job_t *job = &world->jobs[index];
	taste_t taste = { world->cluster->nodes,
			  ht_engine_advice(world->engine, index + 1), 0 };
	ht_share_t *choice = world->choice;
	ceiling_t ceiling = { 0 };
	size_t fitting = 0;

	if ((uint64_t) job->cpus * HT_MAX(job->nodes, 1) <= world->free_cpus)
		fitting = _list_fitting(world, job, &ceiling);
	if (!fitting)
		return CHOICE_NO_ROOM;
	if (job->nodes == 1) {
		for (size_t i = 1; i < fitting; i++)
			if (_advised_first(&choice[i], choice, &taste) < 0)
				choice[0] = choice[i];
	} else if (world->settings.place != HT_PLACE_STOCK) {
		_sort_for_pace(job, choice, fitting, &taste);
	}
	*count = _needed(job, choice, fitting);
	return (((int32_t) choice->node == taste.advice->await_node) ||
		(taste.advice->accept &
		 HT_CLASS_BIT(taste.nodes[choice->node].class_index)))
		       ? CHOICE_MADE
		       : CHOICE_WAITS;
}

void nodes_occupy(world_t *world, uint32_t index)
{
	const run_t *run = &world->runs[index];

	for (uint32_t i = 0; i < run->share_count; i++) {
		const ht_share_t *share = &run->shares[i];
		host_t *host = &world->hosts[share->node];

		host->used.cpus += share->cpus;
		host->used.gpus += share->gpus;
		host->used.memory_mb += share->memory_mb;
		world->free_cpus -= share->cpus;
		HT_PUSH(host->tenants, host->tenant_count, index);
	}
}

void nodes_release(world_t *world, uint32_t index)
{
	const run_t *run = &world->runs[index];

	for (uint32_t i = 0; i < run->share_count; i++) {
		const ht_share_t *share = &run->shares[i];
		host_t *host = &world->hosts[share->node];
		uint32_t at = 0;

		host->used.cpus -= share->cpus;
		host->used.gpus -= share->gpus;
		host->used.memory_mb -= share->memory_mb;
		world->free_cpus += share->cpus;
		while (host->tenants[at] != index)
			at++;
		host->tenants[at] = host->tenants[--host->tenant_count];
	}
}
