/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which jobs hold what on each node. */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/state.h"

static void _count_use(const ht_node_t *node, node_load_t *load, double now)
{
	double share = (double) load->used.cpus / HT_MAX(node->cpus, 1);

	if (load->used.gpus)
		share = fmax(share,
			     (double) load->used.gpus /
				     HT_MAX(ht_node_gpu_count(node, NULL), 1));
	load->busy_seconds += fmin(1, share) * fmax(0, now - load->counted_at);
	load->counted_at = fmax(now, load->counted_at);
	load->was_up |=
		(load->state != HT_NODE_UNAVAILABLE) || load->held_count;
}

static void _move_in(ht_engine_t *engine, job_t *job, double now)
{
	const ht_node_t *nodes = engine->site.cluster->nodes;
	double slowest = INFINITY;

	for (uint32_t i = 0; i < job->share_count; i++) {
		const ht_share_t *share = &job->shares[i];
		node_load_t *load = &engine->loads[share->node];
		double speed = job->speed[nodes[share->node].class_index];

		_count_use(&nodes[share->node], load, now);
		HT_PUSH(load->held_grants, load->held_count,
			(held_grant_t){ job, share });
		load->used.cpus += share->cpus;
		load->used.gpus += share->gpus;
		load->used.memory_mb += share->memory_mb;
		if (speed < slowest) {
			slowest = speed;
			job->slowest_node = (int32_t) share->node;
		}
	}
}

void load_occupy(ht_engine_t *engine, job_t *job, const ht_share_t *shares,
		 size_t count, double now)
{
	load_release(engine, job, now);
	job->shares = ht_alloc(count, sizeof(*shares));
	for (size_t i = 0; i < count; i++)
		if (shares[i].node < engine->site.cluster->node_count)
			job->shares[job->share_count++] = shares[i];
	_move_in(engine, job, now);
}

void load_release(ht_engine_t *engine, job_t *job, double now)
{
	for (uint32_t i = 0; i < job->share_count; i++) {
		const ht_share_t *share = &job->shares[i];
		node_load_t *load = &engine->loads[share->node];
		uint32_t at = 0;

		_count_use(&engine->site.cluster->nodes[share->node], load,
			   now);
		while (load->held_grants[at].share != share)
			at++;
		load->held_grants[at] = load->held_grants[--load->held_count];
		load->used.cpus -= share->cpus;
		load->used.gpus -= share->gpus;
		load->used.memory_mb -= share->memory_mb;
		load->freed_at = now;
	}
	free(job->shares);
	job->shares = NULL;
	job->share_count = 0;
}

void load_free(node_load_t *loads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(loads[i].held_grants);
	free(loads);
}

static int _by_class_then_weight(const void *left, const void *right,
				 void *context)
{
	const ht_node_t *nodes = context;
	const ht_node_t *a = &nodes[*(const uint32_t *) left],
			*b = &nodes[*(const uint32_t *) right];

	if (a->class_index != b->class_index)
		return HT_COMPARE(a->class_index, b->class_index);
	return (a->weight != b->weight) ? HT_COMPARE(a->weight, b->weight)
					: HT_COMPARE(a, b);
}

static int32_t _renumber(const ht_engine_t *engine,
			 const ht_cluster_t *old_cluster, int32_t node)
{
	return (node == HT_NO_NODE)
		       ? HT_NO_NODE
		       : ht_cluster_find_node(engine->site.cluster,
					      old_cluster->nodes[node].name);
}

static void _renumber_job(ht_engine_t *engine, const ht_cluster_t *old_cluster,
			  job_t *job, double now)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < job->input_count; i++)
		job->inputs[i].node =
			_renumber(engine, old_cluster, job->inputs[i].node);
	for (uint32_t i = 0; i < job->share_count; i++) {
		int32_t node = _renumber(engine, old_cluster,
					 (int32_t) job->shares[i].node);

		if (node != HT_NO_NODE) {
			job->shares[kept] = job->shares[i];
			job->shares[kept++].node = node;
		}
	}
	job->share_count = kept;
	job->slowest_node = _renumber(engine, old_cluster, job->slowest_node);
	_move_in(engine, job, now);
}

/* "old_cluster" is NULL the first time. */
void load_configure(ht_engine_t *engine, const ht_cluster_t *old_cluster,
		    double now)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	node_load_t *old_loads = engine->loads;
	size_t cursor = 0;

	engine->loads = ht_alloc(cluster->node_count, sizeof(*engine->loads));
	engine->lightest_first = ht_realloc(
		engine->lightest_first, cluster->node_count, sizeof(uint32_t));
	for (uint32_t i = 0; i < cluster->node_count; i++) {
		engine->loads[i].counted_at = now;
		engine->lightest_first[i] = i;
	}
	qsort_r(engine->lightest_first, cluster->node_count, sizeof(uint32_t),
		_by_class_then_weight, cluster->nodes);
	if (!old_cluster)
		return;
	for (size_t i = 0; i < old_cluster->node_count; i++) {
		int32_t node = _renumber(engine, old_cluster, (int32_t) i);

		_count_use(&old_cluster->nodes[i], &old_loads[i], now);
		if (node != HT_NO_NODE) {
			engine->loads[node].busy_seconds =
				old_loads[i].busy_seconds;
			engine->loads[node].state = old_loads[i].state;
		}
	}
	load_free(old_loads, old_cluster->node_count);
	for (job_t *job; (job = graph_next(engine, &cursor));)
		_renumber_job(engine, old_cluster, job, now);
}

void ht_engine_set_node(ht_engine_t *engine, size_t node, ht_node_state_t state)
{
	engine->loads[node].state = state;
	engine->loads[node].was_up |= (state != HT_NODE_UNAVAILABLE);
}

bool ht_engine_node_is_full(const ht_engine_t *engine, size_t node)
{
	return engine->loads[node].used.cpus >=
	       engine->site.cluster->nodes[node].cpus;
}

void ht_engine_take_usage(ht_engine_t *engine, double now, double *busy)
{
	double seconds = now - engine->usage_since;

	for (size_t i = 0; i < engine->site.cluster->node_count; i++) {
		node_load_t *load = &engine->loads[i];

		_count_use(&engine->site.cluster->nodes[i], load, now);
		busy[i] = (load->was_up && (seconds > 0))
				  ? fmin(1, load->busy_seconds / seconds)
				  : NAN;
		load->busy_seconds = 0;
		load->was_up = false;
	}
	engine->usage_since = now;
}
