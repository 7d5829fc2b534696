/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/common/policy/changes.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/placement.h"
#include "src/common/policy/runs.h"

/*
 * A job counts a class as slower by this power of the speed that it would waste
 * there, so a kind that gains little from a fast node prefers a slow one.
 */
#define RELUCTANCE 0.15
/* The share of the doubt about a speed by which a job varies it. */
#define EXPLORING 0.5
/* Costs within this ratio are equal, and stock packing decides between them. */
#define SAME_COST 1.0001
/* A kind with so many samples and this spread is a mix of different jobs. */
#define MIXED_SAMPLES 8
#define MIXED_SPREAD 0.7

ht_subject_t cost_subject(const job_t *job)
{
	const ht_request_t *request = job->request;
	double size = request->gpus ? ht_request_gpus(request)
				    : ht_request_cpus(request);

	return (ht_subject_t){ .uid = job->facts.uid,
			       .kind = job->kind,
			       .gpu = ht_request_gpu(request),
			       .hint = job->hint,
			       .input = job->stage ? job->stage->input : 0,
			       .input_is_relative =
				       job->stage && !job->stage->size_hint,
			       .limit = job->facts.limit,
			       .size = (uint32_t) fmin(size, UINT32_MAX) };
}

double cost_run_time(const job_t *job, int class)
{
	return (job->speed[class] > 0) ? (job->work / job->speed[class])
				       : INFINITY;
}

int cost_slowest_class(const ht_engine_t *engine, const job_t *job,
		       const ht_grant_t *grants, size_t count)
{
	const ht_node_t *nodes = engine->site.cluster->nodes;
	int slowest = nodes[grants->node].class_index;

	for (size_t i = 1; i < count; i++)
		if (job->speed[nodes[grants[i].node].class_index] <
		    job->speed[slowest])
			slowest = nodes[grants[i].node].class_index;
	return slowest;
}

ht_class_set_t cost_usable_classes(const ht_engine_t *engine, const job_t *job)
{
	ht_class_set_t capable = 0, offered = 0;

	for (int c = 0; c < engine->site.cluster->class_count; c++)
		if (job->speed[c] > 0)
			capable |= HT_CLASS_BIT(c);
	for (int i = 0; i < job->facts.partition_count; i++)
		offered |= engine->site.cluster
				   ->partitions[job->facts.partitions[i]]
				   .classes;
	return (capable & offered) ? (capable & offered) : capable;
}

double cost_least_time(const ht_engine_t *engine, const job_t *job)
{
	ht_class_set_t usable = cost_usable_classes(engine, job);
	double least = INFINITY;

	HT_EACH_CLASS(usable, c)
		least = fmin(least, cost_run_time(job, c));
	return usable ? least : job->work;
}

double cost_expected_run_time(const ht_engine_t *engine, const job_t *job)
{
	if (job->slowest_node == HT_NO_NODE)
		return INFINITY;
	if (job->is_pilot && (job->facts.limit > 0))
		return job->facts.limit;
	return cost_run_time(job, engine->site.cluster->nodes[job->slowest_node]
					  .class_index) *
	       cost_share_of_slowest_time(job);
}

double cost_share_of_slowest_time(const job_t *job)
{
	return (job->balanced && (job->balance > 0)) ? job->balance : 1;
}

double cost_time_left(const ht_engine_t *engine, const job_t *job, double now)
{
	return ht_time_left(cost_expected_run_time(engine, job),
			    now - job->start - job->paused, job->facts.limit);
}

/* It goes by the class's first node that fits the job. */
double cost_class_capacity(const ht_engine_t *engine, const job_t *job,
			   int class)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	const ht_class_t *members = &cluster->classes[class];
	const ht_select_rules_t *rules =
		job->facts.partition_count
			? &cluster->partitions[job->facts.partitions[0]].rules
			: &cluster->rules;

	for (size_t i = 0; i < members->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[members->nodes[i]];
		ht_resources_t idle = ht_node_capacity(node), holds;
		double share;

		if (ht_grant(rules, job->request, ht_whole_job(job->request),
			     node, &idle, &holds) != HT_LACKS_NOTHING)
			continue;
		share = fmax(ht_node_share(node, &holds),
			     (double) holds.of[HT_MEMORY] /
				     HT_MAX(idle.of[HT_MEMORY], 1));
		return floor(((double) members->cpus / node->cpus / share) *
			     SAME_COST);
	}
	return floor((double) members->cpus / ht_request_cpus(job->request));
}

double cost_transfer(const ht_engine_t *engine, const job_t *job, int node)
{
	const ht_node_t *nodes = engine->site.cluster->nodes,
			*to = &nodes[node];
	double seconds = 0;

	for (uint32_t i = 0;
	     (to->traits.bandwidth > 0) && (i < job->input_count); i++) {
		const parent_output_t *input = &job->inputs[i];
		const ht_node_t *from;
		double write, read = input->bytes / to->traits.bandwidth;

		if ((input->node == HT_NO_NODE) || (input->node == node))
			continue;
		from = &nodes[input->node];
		write = (from->traits.bandwidth > 0)
				? (input->bytes / from->traits.bandwidth)
				: 0;
		/* On one switch the two legs overlap. */
		seconds += ((to->leaf_switch >= 0) &&
			    (to->leaf_switch == from->leaf_switch))
				   ? fmax(write, read)
				   : (write + read);
	}
	return seconds;
}

/* The modelled power that the job accounts for on one of the class's nodes. */
static double _watts(const ht_class_t *class, const ht_request_t *request)
{
	double units = (double) class->cpus, used = ht_request_cpus(request);

	if (request->exclusive)
		return class->traits.watts;
	if (request->gpus) {
		units = 0;
		used = request->shards ? 1 : ht_request_gpus(request);
		for (size_t g = 0; g < class->gpu_types; g++)
			units += class->gpus[g].count;
	}
	return class->traits.watts *
	       fmin(1, used / ht_request_nodes(request) *
			       (double) class->node_count / fmax(1, units));
}

/* Without every class's power, energy cannot be compared. */
static double _energy_weight(const ht_site_t *site)
{
	for (int c = 0;
	     (site->settings->energy > 0) && (c < site->cluster->class_count);
	     c++)
		if (site->cluster->classes[c].traits.watts <= 0)
			return 0;
	return site->settings->energy;
}

/* finish^(1 - e) x joules^e, which no choice of units can tip. */
static double _blend(const ht_site_t *site, const ht_request_t *request,
		     int class, double run_time, double delay)
{
	double weight = _energy_weight(site);

	if (weight <= 0)
		return delay + run_time;
	return pow(delay + run_time, 1 - weight) *
	       pow(run_time * _watts(&site->cluster->classes[class], request),
		   weight);
}

double cost_of(const ht_engine_t *engine, const job_t *job, int class,
	       double delay)
{
	float factor =
		(float) ht_class_factor(&engine->site.cluster->classes[class],
					ht_request_gpu(job->request));
	double cost = _blend(&engine->site, job->request, class,
			     cost_run_time(job, class), delay);

	return (factor == job->speed[class])
		       ? cost
		       : (cost *
			  pow((double) factor / job->speed[class], RELUCTANCE));
}

static void _order_by_cost(const double *costs, int count, uint8_t *class_order)
{
	memset(class_order, 0, HT_MAX_CLASSES);
	for (int c = 0; c < count; c++)
		for (int other = 0; other < count; other++)
			class_order[c] += (costs[other] * SAME_COST < costs[c]);
}

/* A balanced job uses all of a whole node, so a larger one is faster. */
static double _width(const ht_class_t *class, const ht_request_t *request,
		     bool balanced)
{
	return (balanced && request->exclusive && !request->gpus)
		       ? ((double) class->cpus / (double) class->node_count)
		       : 1;
}

ht_preference_t ht_default_preference(const ht_site_t *site,
				      const ht_request_t *request,
				      bool balanced)
{
	ht_preference_t preference = { .first_node = HT_NO_NODE };
	double costs[HT_MAX_CLASSES];

	for (int c = 0; c < site->cluster->class_count; c++) {
		const ht_class_t *class = &site->cluster->classes[c];
		double factor =
			ht_class_factor(class, ht_request_gpu(request)) *
			_width(class, request, balanced);

		costs[c] = (factor > 0)
				   ? _blend(site, request, c, 1 / factor, 0)
				   : INFINITY;
	}
	_order_by_cost(costs, site->cluster->class_count,
		       preference.class_order);
	return preference;
}

/* With time allowed, the slowest class that needs no more than that is best. */
bool cost_order_classes(ht_engine_t *engine, job_t *job, double time_allowed,
			const double *prices)
{
	int count = job_is_steered(engine, job)
			    ? engine->site.cluster->class_count
			    : 0;
	double costs[HT_MAX_CLASSES];
	uint8_t class_order[HT_MAX_CLASSES];

	for (int c = 0; c < count; c++) {
		double run_time = cost_run_time(job, c);

		costs[c] = isfinite(run_time) ? (cost_of(engine, job, c, 0) *
						 (1 + (prices ? prices[c] : 0)))
					      : INFINITY;
		costs[c] /= _width(&engine->site.cluster->classes[c],
				   job->request, job->balanced);
		if (job->overruns & HT_CLASS_BIT(c))
			costs[c] *= 1e30;
		else if (run_time <= time_allowed * SAME_COST)
			costs[c] = 1e-30 / run_time;
	}
	_order_by_cost(costs, count, class_order);
	if (!memcmp(class_order, job->advice.preference.class_order,
		    sizeof(class_order)))
		return false;
	memcpy(job->advice.preference.class_order, class_order,
	       sizeof(class_order));
	changes_mark(engine, job, job->window_slot >= 0);
	return true;
}

/*
 * The mean of a kind whose run times are all over the place says less of one
 * job than its own limit does. It must not force short jobs to wait.
 */
static void _trust_limit(const ht_engine_t *engine, const job_t *job,
			 ht_estimate_t *estimate)
{
	if ((estimate->source != HT_SOURCE_LEARNED) ||
	    (estimate->samples < MIXED_SAMPLES) ||
	    (estimate->spread < MIXED_SPREAD) || (job->facts.limit <= 0))
		return;
	estimate->overruns = 0;
	for (int c = 0; c < engine->site.cluster->class_count; c++)
		if (estimate->speed[c] > 0)
			estimate->work =
				fmin(estimate->work,
				     job->facts.limit * estimate->speed[c]);
}

/*
 * A job acts on speeds drawn from those that its kind could have, so that a
 * class which looked bad by chance is tried again. Equal speeds stay equal.
 */
static void _explore(const ht_engine_t *engine, const job_t *job,
		     ht_estimate_t *estimate)
{
	const ht_cluster_t *cluster = engine->site.cluster;

	for (int c = 0; !job->workflow && (c < cluster->class_count); c++) {
		ht_random_t random = { (uint64_t) job->facts.id << 32 };

		if (!estimate->doubt[c])
			continue;
		random.state +=
			(uint64_t) (1000 *
				    ht_class_factor(
					    &cluster->classes[c],
					    ht_request_gpu(job->request)));
		estimate->speed[c] *=
			(float) exp(EXPLORING * estimate->doubt[c] *
				    ht_random_normal(&random));
	}
}

static void _set_speeds(const ht_engine_t *engine, job_t *job,
			const float *speeds)
{
	size_t bytes = engine->site.cluster->class_count * sizeof(*speeds);

	if (job->owns_speed)
		free((void *) job->speed);
	job->owns_speed =
		(memcmp((const char *) speeds,
			(const char *) engine->cpu_factors, bytes) != 0);
	job->speed = job->owns_speed ? memcpy(ht_alloc(1, bytes), speeds, bytes)
				     : engine->cpu_factors;
}

/* Only a run's later jobs are sure not to be in the queue already. */
static void _estimate_tail(const ht_engine_t *engine, const job_t *job,
			   const ht_subject_t *subject, float relative_input)
{
	pipeline_stage_t *stage = job->stage;

	stage->relative_input = relative_input;
	stage->tail =
		(stage->tail_hint || !stage->run || !engine->history)
			? stage->tail_hint
			: (float) fmin(ht_history_tail(engine->history, subject,
						       relative_input),
				       1e30);
}

void cost_estimate(ht_engine_t *engine, job_t *job)
{
	ht_subject_t subject;
	ht_estimate_t estimate;

	if (job->stage && (job_is_pending(job) || !job->work))
		job->stage->input = (float) runs_input(job);
	subject = cost_subject(job);
	ht_history_estimate(job->is_pilot ? NULL : engine->history,
			    engine->site.cluster, &subject, &estimate);
	_trust_limit(engine, job, &estimate);
	if (estimate.source == HT_SOURCE_LEARNED)
		_explore(engine, job, &estimate);
	_set_speeds(engine, job, estimate.speed);
	job->observations = engine->observations;
	/*
	 * A running job gets here when the classes change, and keeps its work.
	 */
	if (!job_is_pending(job) && (job->work > 0))
		return;
	if ((estimate.source != job->source) ||
	    (job->owns_speed &&
	     (engine->site.settings->dearer == HT_DEARER_BILL)) ||
	    (fabs(estimate.work - job->work) > 0.2 * job->work))
		changes_mark(engine, job, false);
	job->work = estimate.work;
	job->spread = estimate.spread;
	job->source = estimate.source;
	job->samples = estimate.samples;
	job->is_guess = estimate.is_guess;
	job->overruns = estimate.overruns;
	if (job->stage)
		_estimate_tail(engine, job, &subject, estimate.relative_input);
	if (!job->workflow)
		job->rank = job->path = (float) cost_least_time(engine, job);
	if (!job->priced)
		cost_order_classes(engine, job, 0, NULL);
}
