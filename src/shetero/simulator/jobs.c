/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/jobs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/simulator/nodes.h"

#define TOP_PRIORITY 0xf0000000U
/* Between users, so that a workflow's jobs can be lifted past each other. */
#define RANK_POINTS 1000
/* Arrays have ids that no job has. */
#define ARRAY_IDS 0x80000000U
/*
 * A coarse end is a multiple of the power of two next below this share of it.
 */
#define COARSE_SHARE 0.02

static const graph_t *_graph(const controller_t *controller)
{
	return &controller->replay->trace->graph;
}

static job_result_t *_result(const controller_t *controller, uint32_t index)
{
	return controller->replay->results ? &controller->replay->results[index]
					   : NULL;
}

/* The index of its array's first task, or its own. */
static uint32_t _array_head(const controller_t *controller, uint32_t index)
{
	uint32_t place = controller->jobs[index].array_place;

	return place ? (index - HT_MIN(place - 1, index)) : index;
}

void jobs_prepare(controller_t *controller)
{
	for (uint32_t i = 0; i < controller->job_count; i++) {
		const trace_job_t *job = &controller->jobs[i];
		job_result_t *result = _result(controller, i);

		controller->runs[i] = (simulated_job_t){ .needs = job->needs,
							 .work = job->work,
							 .limit = job->limit };
		controller->runs[_array_head(controller, i)].tasks_left++;
		controller->has_variants |= !!job->variants;
		controller->awaited += result && result->awaited;
		if (result && job->variants)
			result->variant = job->variants->variants;
	}
	if (!controller->awaited)
		controller->awaited = SIZE_MAX;
}

static ht_view_t _view(const controller_t *controller, uint32_t index)
{
	const trace_job_t *job = &controller->jobs[index];
	const simulated_job_t *run = &controller->runs[index];
	ht_view_t view = { .facts = run->needs->facts,
			   .request = run->needs->request,
			   .name = job->kind,
			   .grants = run->grants,
			   .grant_count = run->grant_count };
	ht_facts_t *facts = &view.facts;

	facts->id = index + 1;
	facts->uid = job->user;
	facts->array_task = job->array_place ? job->array_place : HT_NO_TASK;
	if (job->array_place)
		facts->array_id = ARRAY_IDS + _array_head(controller, index);
	facts->state = run->state;
	facts->submit = job->submit;
	facts->limit = run->limit;
	facts->priority = run->priority;
	facts->peers = (job->user << 16) | facts->partitions[0];
	facts->constraints = (uint32_t) (uintptr_t) facts->reach;
	if (job->live) {
		facts->not_before = job->live->not_before;
		*(ht_reason_stops_steering(job->live->reason)
			  ? &facts->unsteered
			  : &facts->cannot_wait) = job->live->reason;
		view.start = job->live->grants ? run->start : 0;
	}
	if (job->variants) {
		view.variants = job->variants->variants;
		view.variant_count = job->variants->count;
	}
	return view;
}

static void _tell_engine(controller_t *controller, uint32_t index,
			 const ht_link_t *links, size_t link_count)
{
	const trace_job_t *job = &controller->jobs[index];
	ht_view_t view = _view(controller, index);
	const ht_partition_t *partition =
		&controller->cluster->partitions[view.facts.partitions[0]];
	char comment[128];

	view.links = links;
	view.link_count = link_count;
	/* Under stock, estimates serve only the choice among variants. */
	if (((controller->replay->policy == POLICY_HETERO) ||
	     controller->has_variants) &&
	    (view.facts.state == HT_PENDING)) {
		/*
		 * The engine would leave excluded jobs out of the statistics.
		 */
		bool off = job->opted_out ||
			   !ht_settings_cover_partition(&controller->settings,
							partition->name);

		snprintf(comment, sizeof(comment), "hetero:%sest=%.6f,kind=%s",
			 off ? "off," : "", job->hint, job->kind);
		view.comment = comment;
	}
	ht_engine_update(controller->engine, &view, controller->now);
}

static void _finish(controller_t *controller, uint32_t index, ht_state_t state)
{
	const job_result_t *result = _result(controller, index);

	controller->runs[index].state = state;
	controller->runs[index].end = controller->now;
	controller->awaited -= result && result->awaited;
	_tell_engine(controller, index, NULL, 0);
}

static void _cancel(controller_t *controller, uint32_t index)
{
	controller->runs[index].overran = true;
	_finish(controller, index, HT_CANCELLED);
}

static bool _is_met(const controller_t *controller, const graph_edge_t *link,
		    uint32_t parent)
{
	const simulated_job_t *run = &controller->runs[parent];

	if (link->type == HT_AFTER_START)
		return run->state != HT_PENDING;
	return link->whole_array ? !run->tasks_left
				 : ht_state_is_final(run->state);
}

static bool _dooms(const simulated_job_t *parent, const graph_edge_t *link)
{
	return (link->type != HT_AFTER_START) &&
	       (link->whole_array ? parent->task_overran : parent->overran);
}

/*
 * Tells the submitted children that the parent has started, if "doomed" is
 * NULL, or else that it or its whole array has ended. Cancelled ones join
 * "doomed".
 */
static void _meet_links(controller_t *controller, uint32_t parent,
			bool whole_array, uint32_t **doomed,
			size_t *doomed_count)
{
	const simulated_job_t *run = &controller->runs[parent];
	size_t first = controller->replay->first;

	for (GRAPH_EACH_EDGE(&_graph(controller)->children, first + parent,
			     link)) {
		uint32_t index = link->task - first;
		simulated_job_t *child = &controller->runs[index];
		bool on_start = (link->type == HT_AFTER_START);

		if (index >= controller->submitted)
			break;
		if ((child->state != HT_PENDING) || (on_start != !doomed) ||
		    (!on_start && (link->whole_array != whole_array)))
			continue;
		if (_dooms(run, link)) {
			_cancel(controller, index);
			HT_PUSH(*doomed, *doomed_count, index);
		} else {
			controller->queued += !--child->open_links;
		}
	}
}

/* What depends on a job that was killed never runs. */
static void _release_children(controller_t *controller, uint32_t first)
{
	uint32_t *ended = NULL;
	size_t count = 0;

	HT_PUSH(ended, count, first);
	for (size_t i = 0; i < count; i++) {
		uint32_t index = ended[i],
			 head = _array_head(controller, index);

		_meet_links(controller, index, false, &ended, &count);
		controller->runs[head].task_overran |=
			controller->runs[index].overran;
		if (!--controller->runs[head].tasks_left)
			_meet_links(controller, head, true, &ended, &count);
	}
	free(ended);
}

static uint32_t _priority(const controller_t *controller, uint32_t index)
{
	const trace_job_t *job = &controller->jobs[index];

	if (job->live)
		return job->live->priority;
	if (!controller->fair_share)
		return TOP_PRIORITY - index;
	return TOP_PRIORITY -
	       (RANK_POINTS *
		fair_share_rank(controller->fair_share, job->user));
}

void jobs_follow_fair_share(controller_t *controller)
{
	if (!controller->fair_share ||
	    !fair_share_recalculate(controller->fair_share, controller->now))
		return;
	for (uint32_t i = controller->first_pending; i < controller->submitted;
	     i++) {
		simulated_job_t *run = &controller->runs[i];

		if (run->state != HT_PENDING) {
			controller->first_pending +=
				(i == controller->first_pending);
		} else if (!run->open_links &&
			   (run->priority != _priority(controller, i))) {
			run->priority = _priority(controller, i);
			_tell_engine(controller, i, NULL, 0);
		}
	}
}

void jobs_submit(controller_t *controller, uint32_t index)
{
	const graph_side_t *parents = &_graph(controller)->parents;
	const trace_live_t *live = controller->jobs[index].live;
	size_t first = controller->replay->first, count = 0;
	ht_link_t *links =
		ht_alloc(graph_degree(parents, first + index), sizeof(*links));
	simulated_job_t *run = &controller->runs[index];
	bool doomed = false;

	for (GRAPH_EACH_EDGE(parents, first + index, edge)) {
		uint32_t parent = edge->task - first;
		bool met, on_start = (edge->type == HT_AFTER_START),
			  whole_array = edge->whole_array && !on_start;

		if (edge->task < first)
			continue;
		met = _is_met(controller, edge, parent);
		doomed |= met && _dooms(&controller->runs[parent], edge);
		run->open_links += !met;
		links[count++] = (ht_link_t){
			.id = whole_array ? (ARRAY_IDS + parent) : (parent + 1),
			.whole_array = whole_array,
			.type = on_start ? HT_AFTER_START : HT_AFTER_ANY,
			.state = met ? HT_LINK_MET : HT_LINK_OPEN,
			.delay = edge->label,
		};
	}
	run->priority = _priority(controller, index);
	_tell_engine(controller, index, links, count);
	free(links);
	if (doomed) {
		_cancel(controller, index);
		_release_children(controller, index);
		return;
	}
	controller->queued += !run->open_links;
	if (live && live->grants)
		jobs_start(controller, index, live->grants, live->grant_count);
}

static void _switch(controller_t *controller, uint32_t index, const char *name)
{
	const trace_variants_t *set = controller->jobs[index].variants;
	simulated_job_t *run = &controller->runs[index];
	job_result_t *result = _result(controller, index);
	size_t at = 0;

	while (strcmp(set->variants[at].name, name) != 0)
		at++;
	run->needs = set->needs[at];
	run->work = set->variants[at].estimate;
	if (set->variants[at].minutes)
		run->limit = 60.0F * (float) set->variants[at].minutes;
	if (result)
		result->variant = &set->variants[at];
	_tell_engine(controller, index, NULL, 0);
}

bool jobs_switch_variants(controller_t *controller)
{
	ht_switch_t *switches = NULL;
	size_t count =
		controller->has_variants
			? ht_engine_choose_variants(controller->engine,
						    controller->now, &switches)
			: 0;

	for (size_t i = 0; i < count; i++)
		_switch(controller, switches[i].id - 1,
			switches[i].better[0].name);
	free(switches);
	return count;
}

double jobs_speed(const controller_t *controller, uint32_t index, int class)
{
	const float *own = controller->jobs[index].speeds;

	return own ? own[class]
		   : ht_class_factor(
			     &controller->cluster->classes[class],
			     ht_request_gpu(
				     &controller->runs[index].needs->request));
}

/* Of its slowest node. */
static double _factor(const controller_t *controller, uint32_t index)
{
	const simulated_job_t *run = &controller->runs[index];
	double slowest = INFINITY;

	for (uint32_t i = 0; i < run->grant_count; i++) {
		const ht_node_t *node =
			&controller->cluster->nodes[run->grants[i].node];
		double speed = run->needs->request.gpus ||
					       controller->jobs[index].speeds
				       ? jobs_speed(controller, index,
						    node->class_index)
				       : 0;

		slowest =
			fmin(slowest, (speed > 0) ? speed : node->traits.perf);
	}
	return slowest;
}

double jobs_run_time(const controller_t *controller, uint32_t index,
		     double factor)
{
	const simulated_job_t *run = &controller->runs[index];
	double seconds = (controller->jobs[index].timing == TIMING_FIXED)
				 ? run->work
				 : (run->work / factor);

	return (run->limit > 0) ? fmin(seconds, run->limit) : seconds;
}

/* Rounding must not kill a job that once ran for just its limit. */
static bool _overruns(const controller_t *controller, uint32_t index,
		      double factor)
{
	const trace_job_t *job = &controller->jobs[index];
	const simulated_job_t *run = &controller->runs[index];

	return (job->timing == TIMING_WORK) && (job->state == HT_COMPLETED) &&
	       (run->limit > 0) &&
	       (run->work / factor > run->limit * (1 + 1e-6));
}

static double _end_after(const controller_t *controller, double seconds)
{
	double end = controller->now + seconds, unit;

	if (!controller->replay->coarse || (seconds <= 0))
		return end;
	unit = exp2(floor(log2(seconds * COARSE_SHARE)));
	return fmax(controller->now, round(end / unit) * unit);
}

static double _billing_rate(const controller_t *controller,
			    const simulated_job_t *run)
{
	static const ht_billing_t by_cpus = { .cpu = 1 };
	double rate = 0;

	for (uint32_t i = 0; i < run->grant_count; i++) {
		const ht_grant_t *grant = &run->grants[i];
		int partition = ht_facts_partition_of(
			&run->needs->facts, controller->cluster, grant->node);

		rate += ht_billing_rate(
			controller->billing
				? &controller->billing[HT_MAX(partition, 0)]
				: &by_cpus,
			&controller->cluster->nodes[grant->node],
			&grant->holds);
	}
	return rate;
}

/* The sum of the factors of the GPUs that it holds, or else of the CPUs. */
static double _speed_held(const controller_t *controller,
			  const simulated_job_t *run)
{
	const char *gpu = ht_request_gpu(&run->needs->request);
	double speed = 0;

	for (uint32_t i = 0; i < run->grant_count; i++) {
		const ht_node_t *node =
			&controller->cluster->nodes[run->grants[i].node];
		const ht_resources_t *holds = &run->grants[i].holds;

		speed += ht_class_factor(&controller->cluster
						  ->classes[node->class_index],
					 gpu) *
			 (gpu ? ht_node_gpus_in(node, holds)
			      : holds->of[HT_CPUS]);
	}
	return speed;
}

void jobs_start(controller_t *controller, uint32_t index,
		const ht_grant_t *grants, size_t count)
{
	const trace_job_t *job = &controller->jobs[index];
	const trace_live_t *running =
		(job->live && job->live->grants) ? job->live : NULL;
	totals_t *totals = &controller->outcome.users[job->user];
	simulated_job_t *run = &controller->runs[index];
	job_result_t *result = _result(controller, index);
	double factor, seconds;

	run->state = HT_RUNNING;
	run->grant_count = count;
	run->grants = memcpy(ht_alloc(count, sizeof(*grants)), grants,
			     count * sizeof(*grants));
	nodes_sort_grants(run->grants, count);
	factor = _factor(controller, index);
	seconds = running ? running->left
			  : (jobs_run_time(controller, index, factor) +
			     controller->replay->launch);
	run->start = controller->now - (running ? running->elapsed : 0);
	run->end = _end_after(controller, seconds);
	run->overran = _overruns(controller, index, factor);
	totals->timeouts += run->overran;
	totals->billed += seconds * _billing_rate(controller, run);
	if (controller->fair_share)
		fair_share_charge(controller->fair_share, job->user,
				  _billing_rate(controller, run),
				  controller->now);
	if (result) {
		result->start = run->start;
		result->end = run->end;
		result->overran = run->overran;
		result->billed = seconds * _billing_rate(controller, run);
		result->held = seconds * _speed_held(controller, run);
	}
	if (result && result->class_ends)
		result->class_ends[controller->cluster->nodes[grants->node]
					   .class_index] = run->end;

	controller->queued--;
	nodes_occupy(controller, index);
	ht_heap_push(&controller->ends, run->end, index);
	_tell_engine(controller, index, NULL, 0);
	_meet_links(controller, index, false, NULL, NULL);
}

void jobs_end(controller_t *controller, uint32_t index)
{
	simulated_job_t *run = &controller->runs[index];

	if (controller->fair_share)
		fair_share_charge(
			controller->fair_share, controller->jobs[index].user,
			-_billing_rate(controller, run), controller->now);
	nodes_release(controller, index);
	free(run->grants);
	run->grants = NULL;
	run->grant_count = 0;
	_finish(controller, index,
		run->overran ? HT_TIMEOUT : controller->jobs[index].state);
	_release_children(controller, index);
}
