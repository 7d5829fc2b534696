/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/graph.h"
#include "src/common/policy/load.h"
#include "src/common/policy/stock_model.h"

static void _count_use(const ht_node_t *node, node_load_t *load, double now)
{
	ht_resources_t used = ht_node_capacity(node);

	ht_resources_subtract(&used, &load->free);
	load->busy_seconds +=
		ht_node_share(node, &used) * fmax(0, now - load->counted_at);
	load->counted_at = fmax(now, load->counted_at);
	load->was_up |=
		(load->state != HT_NODE_UNAVAILABLE) || load->held_count;
}

static void _move_in(ht_engine_t *engine, job_t *job, double now)
{
	const ht_node_t *nodes = engine->site.cluster->nodes;
	double slowest = INFINITY;

	for (uint32_t i = 0; i < job->grant_count; i++) {
		const ht_grant_t *grant = &job->grants[i];
		node_load_t *load = &engine->loads[grant->node];
		double speed = job->speed[nodes[grant->node].class_index];

		_count_use(&nodes[grant->node], load, now);
		HT_PUSH(load->held_grants, load->held_count,
			(held_grant_t){ job, grant });
		ht_resources_subtract(&load->free, &grant->holds);
		if (speed < slowest) {
			slowest = speed;
			job->slowest_node = (int32_t) grant->node;
		}
	}
}

void load_occupy(ht_engine_t *engine, job_t *job, const ht_grant_t *grants,
		 size_t count, double now)
{
	load_release(engine, job, now);
	job->grants = ht_alloc(count, sizeof(*grants));
	for (size_t i = 0; i < count; i++)
		if (grants[i].node < engine->site.cluster->node_count)
			job->grants[job->grant_count++] = grants[i];
	_move_in(engine, job, now);
}

void load_release(ht_engine_t *engine, job_t *job, double now)
{
	for (uint32_t i = 0; i < job->grant_count; i++) {
		const ht_grant_t *grant = &job->grants[i];
		node_load_t *load = &engine->loads[grant->node];
		uint32_t at = 0;

		_count_use(&engine->site.cluster->nodes[grant->node], load,
			   now);
		while (load->held_grants[at].grant != grant)
			at++;
		load->held_grants[at] = load->held_grants[--load->held_count];
		ht_resources_add(&load->free, &grant->holds);
		load->freed_at = now;
	}
	free(job->grants);
	job->grants = NULL;
	job->grant_count = 0;
}

void load_free(node_load_t *loads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(loads[i].held_grants);
	free(loads);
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
	for (uint32_t i = 0; i < job->grant_count; i++) {
		int32_t node = _renumber(engine, old_cluster,
					 (int32_t) job->grants[i].node);

		if (node != HT_NO_NODE) {
			job->grants[kept] = job->grants[i];
			job->grants[kept++].node = node;
		}
	}
	job->grant_count = kept;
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
	ht_node_order_free(&engine->node_order);
	ht_node_order_init(&engine->node_order, cluster, false);
	for (uint32_t i = 0; i < cluster->node_count; i++) {
		engine->loads[i].free = ht_node_capacity(&cluster->nodes[i]);
		engine->loads[i].counted_at = now;
	}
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
	return engine->loads[node].free.of[HT_CPUS] <= 0;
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
