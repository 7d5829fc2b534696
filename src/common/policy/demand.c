/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/demand.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/policy/cost.h"

/* A class's mean run time is over about so many jobs. */
#define RECENT_RUNS 500

/*
 * Jobs that are shorter than this share of a job have less say in its prices.
 */
#define NEGLIGIBLE 0.01

static bool _counts(const job_t *job)
{
	return !job->facts.stalled && !job->facts.het_id;
}

static void _find_groups(const ht_cluster_t *cluster, const char *gpu,
			 price_groups_t *groups)
{
	for (int c = 0; c < cluster->class_count; c++) {
		const ht_class_t *class = &cluster->classes[c];
		int first = __builtin_ctz(ht_generation(cluster, c, gpu));

		groups->first[c] = first;
		if (!gpu)
			groups->units[first] += (double) class->cpus;
		for (size_t g = 0; gpu && (g < class->gpu_types); g++)
			groups->units[first] += class->gpus[g].count;
	}
}

/* The share of so many units that the job's tasks would hold at once. */
static double _share(const job_t *job, double units)
{
	const ht_request_t *request = job->request;
	double tasks = job->facts.throttle
			       ? HT_MIN(job->facts.throttle, job->facts.tasks)
			       : job->facts.tasks,
	       each = ht_request_cpus(request);

	if (request->gpus)
		each = request->shards ? 1 : ht_request_gpus(request);
	return fmin(1, tasks * each / fmax(units, 1));
}

/* Of all its user's workflows; NULL for a job that is in none. */
static class_demand_t *_of_own_workflows(demand_t *demand, const job_t *job)
{
	class_demand_t *own;

	if (!job->workflow)
		return NULL;
	if (!(own = ht_map_get(&demand->workflows, HT_KEY(job->facts.uid)))) {
		own = ht_alloc(HT_COUNT(demand->all), sizeof(*own));
		ht_map_put(&demand->workflows, HT_KEY(job->facts.uid), own);
	}
	return &own[!!job->request->gpus];
}

static void _add(demand_t *demand, const job_t *job, double sign, bool queued)
{
	class_demand_t *sums[] = { &demand->all[!!job->request->gpus],
				   _of_own_workflows(demand, job) };
	const price_groups_t *groups = &demand->groups[!!job->request->gpus];
	int class = groups->first[job->wanted - 1];
	double share = sign * _share(job, groups->units[class]),
	       seconds = cost_run_time(job, job->wanted - 1);

	/* An update may have changed its request since it chose. */
	if (!isfinite(seconds))
		return;

	for (size_t i = 0; (i < HT_COUNT(sums)) && sums[i]; i++) {
		sums[i]->wanted[class] += share;
		sums[i]->seconds[class] += share * seconds;
		if (queued)
			sums[i]->queued[class] += share;
	}
}

static ht_class_set_t _reachable(demand_t *demand, const job_t *job)
{
	const ht_cluster_t *cluster = demand->engine->site.cluster;
	const bool *reach = job->facts.reach;
	ht_class_set_t *classes;

	if (!reach)
		return HT_ALL_CLASSES;
	if (!(classes = ht_map_get(&demand->reaches, HT_KEY(reach)))) {
		classes = ht_alloc(1, sizeof(*classes));
		for (size_t i = 0; i < cluster->node_count; i++)
			if (reach[i])
				*classes |= HT_CLASS_BIT(
					cluster->nodes[i].class_index);
		ht_map_put(&demand->reaches, HT_KEY(reach), classes);
	}
	return *classes;
}

/* Under fair-share, a job that came in near the head displaces few others. */
static bool _surcharge(demand_t *demand, const job_t *job,
		       surcharge_t *surcharge)
{
	const class_demand_t *all = &demand->all[!!job->request->gpus],
			     *own = _of_own_workflows(demand, job);
	bool any = false;

	for (int c = 0; c < demand->engine->site.cluster->class_count; c++) {
		int first = demand->groups[!!job->request->gpus].first[c];
		double wanted =
			(all->wanted[first] - (own ? own->wanted[first] : 0)) *
			job->behind / 100;

		wanted = fmin(wanted,
			      (all->seconds[first] -
			       (own ? own->seconds[first] : 0)) /
				      (NEGLIGIBLE * cost_run_time(job, c)));
		/* Sums that were added to and taken from are not quite 0. */
		wanted = (wanted > 1e-9) ? wanted : 0;
		surcharge->prices[c] = wanted + (wanted * wanted);
		surcharge->delays[c] =
			demand->engine->mean_run_times[c] *
			fmax(0, all->queued[first] -
					(own ? own->queued[first] : 0));
		any |= (wanted > 0);
	}
	return any;
}

static void _want_cheapest(demand_t *demand, job_t *job,
			   const surcharge_t *surcharge, bool queued)
{
	ht_class_set_t usable = cost_usable_classes(demand->engine, job) &
				_reachable(demand, job);
	double least = INFINITY;

	job->wanted = 0;
	if (usable & ~job->overruns)
		usable &= ~job->overruns;
	HT_EACH_CLASS(usable, c) {
		double cost =
			(cost_run_time(job, c) * (1 + surcharge->prices[c])) +
			surcharge->delays[c];

		if (cost < least) {
			least = cost;
			job->wanted = c + 1;
		}
	}
	if (job->wanted)
		_add(demand, job, 1, queued);
}

static bool _is_contended(const ht_engine_t *engine)
{
	for (size_t i = 1; i < engine->window_count; i++)
		if (!engine->window[i]->workflow ||
		    !engine->window[0]->workflow ||
		    (engine->window[i]->facts.uid !=
		     engine->window[0]->facts.uid))
			return true;
	return false;
}

void demand_count(demand_t *demand, const ht_engine_t *engine)
{
	size_t count = engine->window_count, earlier = 0, passed = 0;

	*demand = (demand_t){ .engine = engine,
			      .contended = (engine->site.settings->place ==
					    HT_PLACE_FINISH) &&
					   _is_contended(engine) };
	if (!demand->contended)
		return;
	_find_groups(engine->site.cluster, NULL, &demand->groups[0]);
	_find_groups(engine->site.cluster, "gpu", &demand->groups[1]);
	for (size_t i = 0; i < count; i++)
		if (_counts(engine->window[i]) && engine->window[i]->wanted) {
			_add(demand, engine->window[i], 1, false);
			earlier++;
		}
	for (size_t i = 0; i < count; i++) {
		job_t *job = engine->window[i];
		surcharge_t surcharge;

		passed += _counts(job) && job->wanted;
		if (!_counts(job) || job->wanted)
			continue;
		job->behind = earlier ? (100 * passed / earlier) : 100;
		_surcharge(demand, job, &surcharge);
		_want_cheapest(demand, job, &surcharge, false);
	}
}

void demand_free(demand_t *demand)
{
	ht_map_clear(&demand->workflows, free);
	ht_map_clear(&demand->reaches, free);
}

bool demand_withdraw(demand_t *demand, job_t *job, surcharge_t *surcharge)
{
	if (!demand->contended) {
		*surcharge = (surcharge_t){ 0 };
		return false;
	}
	if (job->wanted)
		_add(demand, job, -1, false);
	return _surcharge(demand, job, surcharge);
}

void demand_book(demand_t *demand, job_t *job, int class)
{
	if (!demand->contended)
		return;
	job->wanted = class + 1;
	_add(demand, job, 1, false);
}

void demand_queue(demand_t *demand, job_t *job, const surcharge_t *surcharge)
{
	if (demand->contended)
		_want_cheapest(demand, job, surcharge, true);
}

void demand_note_run(ht_engine_t *engine, int class, double seconds)
{
	engine->recent_runs[class] +=
		(engine->recent_runs[class] < RECENT_RUNS);
	engine->mean_run_times[class] +=
		(seconds - engine->mean_run_times[class]) /
		engine->recent_runs[class];
}

void demand_reestimate(demand_t *demand, ht_engine_t *engine, job_t *job)
{
	bool counted = demand->contended && _counts(job) && job->wanted;

	if (counted)
		_add(demand, job, -1, false);
	cost_estimate(engine, job);
	if (counted)
		_add(demand, job, 1, false);
}
