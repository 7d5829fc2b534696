/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/edges.h"
#include "src/common/policy/graph.h"
#include "src/common/policy/namesakes.h"
#include "src/common/policy/ready.h"
#include "src/common/policy/workflow.h"

/* A job remembers no more of its parents than this. */
#define MAX_INPUTS 1024

static ht_id_map_t *_map_of(ht_engine_t *engine, role_t role)
{
	return (role == ROLE_GROUP) ? &engine->groups : &engine->jobs;
}

job_t *graph_node(ht_engine_t *engine, uint32_t id, role_t role)
{
	job_t *job = ht_id_map_get(_map_of(engine, role), id);

	if (job)
		return job;
	job = ht_alloc(1, sizeof(*job));
	job->facts.id = id;
	job->facts.uid = UINT32_MAX;
	job->role = role;
	job->ready_slot = job->window_slot = -1;
	job->slowest_node = job->advice.await_node =
		job->advice.preference.first_node = HT_NO_NODE;
	job->advice.accept = HT_ALL_CLASSES;
	ht_id_map_add(_map_of(engine, role), id, job);
	return job;
}

job_t *graph_next(const ht_engine_t *engine, size_t *cursor)
{
	size_t jobs = engine->jobs.capacity;

	while (*cursor < jobs + engine->groups.capacity) {
		size_t at = (*cursor)++;
		job_t *job = (at < jobs) ? engine->jobs.values[at]
					 : engine->groups.values[at - jobs];

		if (job)
			return job;
	}
	return NULL;
}

void graph_free_node(void *node)
{
	job_t *job = node;

	edges_free(job);
	free(job->inputs);
	free(job->grants);
	if (job->owns_speed)
		free((void *) job->speed);
	if (job->kind != job->name)
		free(job->kind);
	namesakes_drop_name(job->name);
	free(job->variants);
	if (job->stage)
		free(job->stage->sample);
	free(job->stage);
	free(job->places);
	free(job->earlier);
	free(job);
}

static void _drop_parents(ht_engine_t *engine, job_t *job)
{
	for (uint32_t i = job->parent_count; i--;) {
		job_t *parent = parent_edge(job, i)->parent;

		edges_disconnect(parent_edge(job, i));
		/* Nothing else refers to a node that only stood for a name. */
		if (!parent->child_count && !parent->name) {
			ht_id_map_remove(_map_of(engine, parent->role),
					 parent->facts.id);
			graph_free_node(parent);
		}
	}
}

static void _note_outcome(job_t *child, const job_t *parent,
			  ht_link_state_t outcome, uint32_t delay)
{
	child->some_link_met |= (outcome == HT_LINK_MET);
	child->some_link_failed |= (outcome == HT_LINK_FAILED);
	if (parent && delay && (outcome == HT_LINK_MET))
		child->released =
			fmaxf(child->released, (float) (parent->start + delay -
							child->facts.submit));
}

static void _link(ht_engine_t *engine, job_t *child, job_t *parent,
		  const ht_link_t *link)
{
	ht_link_state_t outcome = link->state;

	if (parent && (outcome == HT_LINK_OPEN))
		outcome = ht_link_outcome(link->type, parent->facts.state);
	_note_outcome(child, parent, outcome, link->delay);
	if (!parent || (parent == child))
		return;
	if (outcome == HT_LINK_OPEN)
		edges_connect(parent, child, link);
	workflow_join(engine, parent, child, true);
}

static void _link_singleton(ht_engine_t *engine, job_t *job)
{
	if ((job->role == ROLE_JOB) && job->facts.singleton &&
	    job_is_pending(job)) {
		job_t *earlier =
			(job->group ? job->group : job)->earlier_namesake;

		if (earlier)
			_link(engine, job, earlier,
			      &(ht_link_t){ .type = HT_AFTER_ANY });
	}
}

void graph_set_links(ht_engine_t *engine, job_t *job, const ht_view_t *view,
		     double now)
{
	if (job->parent_count || job->some_link_failed)
		workflow_touch(engine, job->workflow);
	_drop_parents(engine, job);
	job->some_link_met = job->some_link_failed = false;
	job->released = view->link_count
				? 0
				: fminf(job->released,
					(float) (now - job->facts.submit));
	job->dead &= (job->workflow != NULL);
	for (size_t i = 0; job_is_pending(job) && (i < view->link_count); i++) {
		const ht_link_t *link = &view->links[i];
		role_t role = link->whole_array ? ROLE_GROUP : ROLE_PLACEHOLDER;

		_link(engine, job,
		      (link->state == HT_LINK_OPEN)
			      ? graph_node(engine, link->id, role)
			      : ht_id_map_get(_map_of(engine, role), link->id),
		      link);
	}
	_link_singleton(engine, job);
	ready_refresh(engine, job, now);
}

/* Children may have named the job before it was known whose it is. */
static void _introduce(ht_engine_t *engine, job_t *job)
{
	for (uint32_t i = 0; i < job->child_count; i++)
		workflow_join(engine, job, child_edge(job, i)->child, true);
}

void graph_enter(ht_engine_t *engine, job_t *job, const ht_view_t *view)
{
	uint32_t group_id =
		job->facts.array_id ? job->facts.array_id : job->facts.het_id;
	job_t *group;

	if (view->progress.workflow)
		workflow_adopt(engine, job, &view->progress);
	_introduce(engine, job);
	if (!group_id) {
		namesakes_add(engine, job);
		return;
	}
	group = job->group = graph_node(engine, group_id, ROLE_GROUP);
	if (!group->name) {
		group->name = namesakes_share_name(job->name);
		group->facts.uid = job->facts.uid;
		namesakes_add(engine, group);
		_introduce(engine, group);
	}
	group->pending_members++;
	group->facts.state = HT_PENDING;
	edges_connect(job, group, &(ht_link_t){ .type = HT_AFTER_OK });
	workflow_join(engine, group, job, false);
}

static void _remember(job_t *child, const job_t *parent)
{
	if (child->input_count < MAX_INPUTS)
		HT_PUSH(child->inputs, child->input_count,
			(parent_output_t){ parent->facts.id,
					   parent->slowest_node,
					   parent->output });
}

/* Closes the edges that the job's state decides. */
static void _resolve_children(ht_engine_t *engine, job_t *job, double now)
{
	for (uint32_t i = job->child_count; i--;) {
		open_link_t *edge = child_edge(job, i);
		job_t *child = edge->child;
		ht_link_state_t outcome =
			ht_link_outcome(edge->type, job->facts.state);

		if (outcome == HT_LINK_OPEN)
			continue;
		_note_outcome(child, job, outcome, edge->delay);
		if ((edge->type != HT_AFTER_START) &&
		    (child->workflow == job->workflow)) {
			child->path_before =
				fmaxf(child->path_before, job->path_before);
			_remember(child, job);
		}
		if ((outcome == HT_LINK_FAILED) ||
		    (edge->type == HT_AFTER_NOT_OK) || child->facts.any_of)
			workflow_touch(engine, child->workflow);
		edges_disconnect(edge);
		if (child->role == ROLE_JOB)
			ready_refresh(engine, child, now);
	}
}

void graph_state_changed(ht_engine_t *engine, job_t *job, ht_state_t old_state,
			 double now)
{
	job_t *group = job->group;

	/* An end is passed on by graph_remove(). */
	if (!ht_state_is_final(job->facts.state))
		_resolve_children(engine, job, now);
	if (!group || ((old_state == HT_PENDING) == job_is_pending(job)))
		return;
	group->pending_members += job_is_pending(job) ? 1 : -1;
	group->facts.state = group->pending_members ? HT_PENDING : HT_RUNNING;
	group->start = now;
	_resolve_children(engine, group, now);
}

/* A singleton job waits for every earlier namesake, not just for the last. */
static void _leave_namesakes(ht_engine_t *engine, job_t *job)
{
	job_t *later = job->later_namesake;

	namesakes_remove(engine, job);
	if (!later)
		return;
	_link_singleton(engine, later);
	for (uint32_t i = 0;
	     (later->role == ROLE_GROUP) && (i < later->parent_count); i++)
		_link_singleton(engine, parent_edge(later, i)->parent);
}

static void _remove_node(ht_engine_t *engine, job_t *job, double now)
{
	if (!job->group)
		_leave_namesakes(engine, job);
	_resolve_children(engine, job, now);
	_drop_parents(engine, job);
	workflow_leave(engine, job, now);
	ht_requests_release(&engine->requests, job->request);
	ht_id_map_remove(_map_of(engine, job->role), job->facts.id);
	graph_free_node(job);
}

void graph_remove(ht_engine_t *engine, job_t *job, double now)
{
	job_t *group = job->group;

	_remove_node(engine, job, now);
	if (group && !group->parent_count) {
		group->facts.state =
			group->some_link_failed ? HT_FAILED : HT_COMPLETED;
		_remove_node(engine, group, now);
	}
}
