/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/changes.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/graph.h"
#include "src/common/policy/load.h"
#include "src/common/policy/order.h"
#include "src/common/policy/pass.h"
#include "src/common/policy/rank.h"
#include "src/common/policy/ready.h"
#include "src/common/policy/records.h"
#include "src/common/policy/runs.h"
#include "src/common/policy/stock_model.h"
#include "src/common/policy/workflow.h"

static void _set_site(ht_engine_t *engine, const ht_site_t *site)
{
	engine->site = *site;
	memset(engine->recent_runs, 0, sizeof(engine->recent_runs));
	for (int c = 0; c < site->cluster->class_count; c++)
		engine->cpu_factors[c] =
			(float) site->cluster->classes[c].traits.perf;
}

ht_engine_t *ht_engine_create(const ht_site_t *site, ht_history_t *history,
			      const ht_listener_t *listener, double now)
{
	ht_engine_t *engine = ht_alloc(1, sizeof(*engine));

	_set_site(engine, site);
	engine->history = history;
	if (listener)
		engine->listener = *listener;
	engine->usage_since = now;
	engine->foreseen_at = NAN;
	load_configure(engine, NULL, now);
	return engine;
}

void ht_engine_destroy(ht_engine_t *engine)
{
	if (!engine)
		return;
	ht_id_map_clear(&engine->jobs, graph_free_node);
	ht_id_map_clear(&engine->groups, graph_free_node);
	runs_destroy(engine);
	ht_map_clear(&engine->workflows, workflow_destroy);
	ht_map_clear(&engine->latest_namesakes, NULL);
	ht_requests_clear(&engine->requests);
	load_free(engine->loads, engine->site.cluster->node_count);
	free(engine->stale_workflows.ids);
	free(engine->changes[false].ids);
	free(engine->changes[true].ids);
	free(engine->unrunnable.ids);
	free(engine->ready);
	free(engine->window);
	ht_node_order_free(&engine->node_order);
	free(engine);
}

static void _renumber_partitions(const ht_engine_t *engine,
				 const ht_cluster_t *old_cluster,
				 ht_facts_t *facts)
{
	uint8_t kept = 0;

	for (int i = 0; i < facts->partition_count; i++) {
		int index = ht_cluster_find_partition(
			engine->site.cluster,
			old_cluster->partitions[facts->partitions[i]].name);

		if (index >= 0)
			facts->partitions[kept++] = index;
	}
	facts->partition_count = kept;
}

static void _reconfigure_job(ht_engine_t *engine,
			     const ht_cluster_t *old_cluster, job_t *job)
{
	_renumber_partitions(engine, old_cluster, &job->facts);
	if (job->role != ROLE_JOB)
		return;
	if (job->facts.reach)
		job->facts.cannot_wait = HT_REASON_NODE;
	job->facts.reach = NULL;
	job->wanted = 0;
	job->priced = false;
	cost_estimate(engine, job);
	if (!job_is_pending(job))
		return;
	job_accept_all(job);
	if (job->ready_slot >= 0)
		job->decision = HT_DECISION_QUEUED;
	if ((engine->site.settings->mode != HT_MODE_ON) ||
	    (engine->site.settings->order == HT_ORDER_STOCK)) {
		job->swapped_with = job->swapped_by = NULL;
		job->advice.priority = job->facts.priority;
		ready_set_position(engine, job, ready_own_position(job));
	}
	changes_mark(engine, job, job->window_slot >= 0);
	workflow_touch(engine, job->workflow);
}

void ht_engine_configure(ht_engine_t *engine, const ht_site_t *site, double now)
{
	const ht_cluster_t *old_cluster = engine->site.cluster;
	size_t cursor = 0;

	_set_site(engine, site);
	engine->foreseen_at = NAN;
	for (job_t *job; (job = graph_next(engine, &cursor));)
		_reconfigure_job(engine, old_cluster, job);
	load_configure(engine, old_cluster, now);
}

void ht_engine_forbid_wait(ht_engine_t *engine, uint32_t id, ht_reason_t reason)
{
	job_t *job = find_job(engine, id);

	if (job)
		job->facts.cannot_wait = reason;
}

void ht_engine_set_latency(ht_engine_t *engine, ht_latency_t latency)
{
	engine->latency = latency;
}

ht_pass_summary_t ht_engine_plan(ht_engine_t *engine, double now)
{
	double next_run_end = runs_end_idle(engine, now, false);
	double next_ranking = rank_stale_workflows(engine, now);
	double next_eligible = ready_fill_window(engine, now);
	ht_pass_summary_t summary;

	order_window(engine, now);
	summary = pass_run(engine, now);
	summary.next_plan = fmin(fmin(summary.next_plan, next_run_end),
				 fmin(next_ranking, next_eligible));
	return summary;
}

uint32_t ht_engine_queue_at(const ht_engine_t *engine, size_t place)
{
	return ((place < engine->window_count) && engine->window[place])
		       ? engine->window[place]->facts.id
		       : 0;
}

const ht_advice_t *ht_engine_advice(const ht_engine_t *engine, uint32_t id)
{
	const job_t *job = find_job(engine, id);

	return (job && (job->role == ROLE_JOB)) ? &job->advice : NULL;
}

ht_bill_limit_t ht_engine_bill_limit(const ht_engine_t *engine, uint32_t id)
{
	return job_bill_limit(engine, find_job(engine, id));
}
