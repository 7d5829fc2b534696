/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/changes.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/rank.h"
#include "src/common/policy/ready.h"

/*
 * A workflow is ranked at most once in this many seconds for each of its jobs.
 */
#define SECONDS_PER_JOB 50e-6
#define SMALL_WORKFLOW 200
/* In a larger workflow, a smaller change of rank is not worth a new note. */
#define NOTED_CHANGE 1.25

typedef struct {
	ht_engine_t *engine;
	live_workflow_t *workflow;
	int classes;
	job_t **sorted; /* parents first; jobs on a cycle are left out */
	uint32_t sorted_count;
	/* By workflow slot. */
	bool *unlikely; /* runs only if something fails */
	double *rows; /* the paper's REW: a value for each class */
} ranking_t;

static bool _is_inside(const ranking_t *ranking, const job_t *job)
{
	return job->workflow == ranking->workflow;
}

static void _sort_parents_first(ranking_t *ranking)
{
	const live_workflow_t *workflow = ranking->workflow;
	uint32_t *open = ht_alloc(workflow->job_count, sizeof(*open));

	for (uint32_t i = 0; i < workflow->job_count; i++) {
		job_t *job = workflow->jobs[i];

		for (uint32_t p = 0; p < job->parent_count; p++)
			open[i] += _is_inside(ranking,
					      parent_edge(job, p)->parent);
		if (!open[i])
			ranking->sorted[ranking->sorted_count++] = job;
	}
	for (uint32_t i = 0; i < ranking->sorted_count; i++) {
		const job_t *job = ranking->sorted[i];

		for (uint32_t c = 0; c < job->child_count; c++) {
			job_t *child = child_edge(job, c)->child;

			if (_is_inside(ranking, child) &&
			    !--open[child->workflow_slot])
				ranking->sorted[ranking->sorted_count++] =
					child;
		}
	}
	free(open);
}

/* Passes death and unlikelihood down from the job's parents. */
static void _inherit_fate(ranking_t *ranking, job_t *job, double now)
{
	uint32_t dead = 0, unlikely = 0,
		 needed = job->facts.any_of ? job->parent_count : 1;

	for (uint32_t p = 0; p < job->parent_count; p++) {
		const open_link_t *edge = parent_edge(job, p);

		dead += edge->parent->dead;
		unlikely += (edge->type == HT_AFTER_NOT_OK) ||
			    (_is_inside(ranking, edge->parent) &&
			     ranking->unlikely[edge->parent->workflow_slot]);
	}
	job->dead = dead && (dead >= needed);
	ranking->unlikely[job->workflow_slot] =
		unlikely && (unlikely >= needed) && !job_links_are_met(job);
	if (job->role == ROLE_JOB)
		ready_refresh(ranking->engine, job, now);
}

static double _waves(const ht_engine_t *engine, const job_t *job)
{
	const ht_facts_t *facts = &job->facts;
	double width = 0;

	if (facts->tasks <= 1)
		return 1;
	for (int c = 0; c < engine->site.cluster->class_count; c++)
		if (job->speed[c] > 0)
			width += cost_class_capacity(engine, job, c);
	if (facts->throttle)
		width = fmin(width, facts->throttle);
	return ceil(facts->tasks / fmax(1, floor(width)));
}

/* A heterogeneous job is one task, as long as its longest component. */
static double _task_time(const job_t *job, int class)
{
	double time = cost_run_time(job, class);

	for (uint32_t i = 0;
	     job->facts.het_id && job->group && (i < job->group->parent_count);
	     i++) {
		const job_t *component = parent_edge(job->group, i)->parent;

		if (component->speed[class] > 0)
			time = fmax(time, cost_run_time(component, class));
	}
	return time;
}

static double _move_half(const ranking_t *ranking, double bytes, int class)
{
	double bandwidth =
		ranking->engine->site.cluster->classes[class].traits.bandwidth;

	return (bandwidth > 0) ? (bytes / bandwidth) : 0;
}

static double _mean(const ranking_t *ranking, const double *row)
{
	double sum = 0, nodes = 0;

	for (int c = 0; c < ranking->classes; c++) {
		double weight =
			(double) ranking->engine->site.cluster->classes[c]
				.node_count;

		if (isfinite(row[c])) {
			sum += row[c] * weight;
			nodes += weight;
		}
	}
	return nodes ? (sum / nodes) : 0;
}

/* Raises each class's "tail" to what it takes to finish through one child. */
static void _add_child(const ranking_t *ranking, const open_link_t *edge,
		       const double *own, double *tail)
{
	const double *row =
		ranking->rows +
		((size_t) edge->child->workflow_slot * ranking->classes);
	double bytes = edge->parent->output, moved = INFINITY,
	       halves[HT_MAX_CLASSES];

	for (int c = 0; c < ranking->classes; c++) {
		halves[c] = _move_half(ranking, bytes, c);
		moved = fmin(moved, row[c] + halves[c]);
	}
	for (int c = 0; c < ranking->classes; c++) {
		double rest = fmin(row[c], moved + halves[c]);

		if (ranking->engine->site.settings->order == HT_ORDER_HEFT)
			rest = edge->child->rank + (2 * _mean(ranking, halves));
		if (edge->type == HT_AFTER_START)
			rest += edge->delay - own[c];
		if (isfinite(rest))
			tail[c] = fmax(tail[c], rest);
	}
}

static void _rank_job(const ranking_t *ranking, job_t *job,
		      bool whole_array_only)
{
	const ht_site_t *site = &ranking->engine->site;
	double *row = ranking->rows +
		      ((size_t) job->workflow_slot * ranking->classes);
	double tail[HT_MAX_CLASSES] = { 0 }, top = 0, least = INFINITY, path,
	       own;
	bool is_group = (job->role == ROLE_GROUP);
	ht_class_set_t usable =
		is_group ? HT_ALL_CLASSES
			 : cost_usable_classes(ranking->engine, job);
	double waves = is_group ? 0 : _waves(ranking->engine, job);

	for (int c = 0; c < ranking->classes; c++) {
		row[c] = !(usable & HT_CLASS_BIT(c)) ? INFINITY
			 : is_group		     ? 0
				    : (waves * _task_time(job, c));
		least = fmin(least, row[c]);
	}
	own = _mean(ranking, row);
	path = least = isfinite(least) ? least : job->work;
	/* The jobs that are not submitted yet go at this one's pace. */
	if (job_tail(job) > 0) {
		double share = job_tail(job) / job->work / waves;

		path += share * least;
		for (int c = 0; c < ranking->classes; c++)
			tail[c] = share * own;
	}
	for (uint32_t i = 0; i < job->child_count; i++) {
		const open_link_t *edge = child_edge(job, i);
		const job_t *child = edge->child;

		/* A child on a cycle has no rank, and adds nothing. */
		if (!_is_inside(ranking, child) || child->dead ||
		    (whole_array_only && edge->one_task) ||
		    (edge->type == HT_AFTER_NOT_OK) ||
		    (ranking->unlikely[child->workflow_slot] &&
		     !ranking->unlikely[job->workflow_slot]))
			continue;
		_add_child(ranking, edge, row, tail);
		top = fmax(top, child->rank);
		path = fmax(path, child->path + ((edge->type == HT_AFTER_START)
							 ? edge->delay
							 : least));
	}
	for (int c = 0; c < ranking->classes; c++)
		row[c] += tail[c];
	job->path = (float) path;
	/*
	 * A job outranks its children. The margin goes by its own time, so that
	 * jobs before one long tail still differ, and nothing compounds along a
	 * chain.
	 */
	job->rank = fmax(_mean(ranking, row),
			 top + ((site->settings->alpha - 1) * own));
}

static void _rank_with_tasks(const ranking_t *ranking, job_t *job)
{
	bool has_task_child = false;

	job->next_task_has_child = false;
	for (uint32_t i = 0; i < job->child_count; i++) {
		has_task_child |= child_edge(job, i)->one_task;
		job->next_task_has_child |= child_edge(job, i)->next_task;
	}
	job->shared_rank = 0;
	if (has_task_child) {
		_rank_job(ranking, job, true);
		job->shared_rank = (float) fmin(job->rank, 1e30);
		job->shared_path = job->path;
	}
	_rank_job(ranking, job, false);
}

static void _prepare(ranking_t *ranking)
{
	live_workflow_t *workflow = ranking->workflow;

	workflow->learns = false;
	for (uint32_t i = 0; i < workflow->job_count; i++) {
		job_t *job = workflow->jobs[i];

		job->rank = job->path = 0;
		if ((job->role != ROLE_JOB) || !job_is_pending(job))
			continue;
		if (job->observations != ranking->engine->observations)
			cost_estimate(ranking->engine, job);
		workflow->learns |=
			ranking->engine->history &&
			(job->stage || (job->source != HT_SOURCE_HINT));
	}
}

static void _publish(ranking_t *ranking)
{
	live_workflow_t *workflow = ranking->workflow;
	double change =
		(workflow->job_count > SMALL_WORKFLOW) ? NOTED_CHANGE : 1.01;

	workflow->work_left = 0;
	for (uint32_t i = 0; i < workflow->job_count; i++) {
		job_t *job = workflow->jobs[i];
		const ht_facts_t *facts = &job->facts;

		if (!job->dead && job->request)
			workflow->work_left += job->work * facts->tasks *
					       ht_request_cpus(job->request);
		if (job_is_pending(job) &&
		    (job->shared_rank ||
		     (job->rank > job->noted_rank * change) ||
		     (job->rank * change < job->noted_rank)))
			changes_mark(ranking->engine, job, false);
	}
}

static void _rank_workflow(ht_engine_t *engine, live_workflow_t *workflow,
			   double now)
{
	uint32_t count = workflow->job_count;
	int classes = engine->site.cluster->class_count;
	ranking_t ranking = {
		.engine = engine,
		.workflow = workflow,
		.classes = classes,
		.sorted = ht_alloc(count, sizeof(job_t *)),
		.unlikely = ht_alloc(count, sizeof(bool)),
		.rows = ht_alloc((size_t) count * classes, sizeof(double)),
	};

	_prepare(&ranking);
	_sort_parents_first(&ranking);
	for (uint32_t i = 0; i < ranking.sorted_count; i++)
		_inherit_fate(&ranking, ranking.sorted[i], now);
	for (uint32_t i = ranking.sorted_count; i--;)
		if (!ranking.sorted[i]->dead)
			_rank_with_tasks(&ranking, ranking.sorted[i]);
	_publish(&ranking);
	free(ranking.sorted);
	free(ranking.unlikely);
	free(ranking.rows);
}

static bool _is_too_large(const ht_engine_t *engine, live_workflow_t *workflow)
{
	bool too_large =
		(workflow->job_count > engine->site.settings->max_workflow);

	if (too_large && !workflow->too_large)
		ht_problem(engine->listener.problems,
			   "workflow %u has more than hetero_max_workflow=%.0f "
			   "jobs; it keeps stock order",
			   workflow->id, engine->site.settings->max_workflow);
	return workflow->too_large |= too_large;
}

/* Gives the time at which the next postponed workflow is due. */
double rank_stale_workflows(ht_engine_t *engine, double now)
{
	id_list_t *stale = &engine->stale_workflows;
	double next = INFINITY;
	size_t postponed = 0;

	for (size_t i = 0; i < stale->count; i++) {
		live_workflow_t *workflow =
			ht_map_get(&engine->workflows, HT_KEY(stale->ids[i]));
		double due;

		if (!workflow || !workflow->stale)
			continue;
		due = workflow->ranked_at +
		      (SECONDS_PER_JOB * workflow->job_count);
		if ((workflow->job_count > SMALL_WORKFLOW) && (due > now)) {
			stale->ids[postponed++] = workflow->id;
			next = fmin(next, due);
			continue;
		}
		if (!_is_too_large(engine, workflow))
			_rank_workflow(engine, workflow, now);
		workflow->stale = false;
		workflow->ranked_at = now;
		workflow->done_when_ranked = workflow->done;
	}
	stale->count = postponed;
	return next;
}
