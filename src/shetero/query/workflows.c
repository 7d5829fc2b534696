/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups the jobs into workflows, and counts their progress. */
#include "src/shetero/query/workflows.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/shetero/cli.h"
#include "src/shetero/query/critical_path.h"
#include "src/shetero/query/dependencies.h"
#include "src/shetero/slurm/control.h"
#include "src/shetero/slurm/site_live.h"

static size_t _root(size_t *sets, size_t at)
{
	while (sets[at] != at)
		at = sets[at] = sets[sets[at]];
	return at;
}

/* A set's root is its first job. */
static void _unite(size_t *sets, size_t a, size_t b)
{
	a = _root(sets, a);
	b = _root(sets, b);
	sets[HT_MAX(a, b)] = HT_MIN(a, b);
}

/* Notes still join jobs whose edges Slurm has dropped. */
static void _unite_kin(const workflows_t *queue, size_t *sets, ht_map_t *firsts,
		       size_t at)
{
	const workflow_job_t *member = &queue->members[at];
	const queued_job_t *job = member->job;
	const uint32_t kin[] = { job->note.progress.workflow, job->array_id,
				 job->het_id };

	for (uint32_t i = 0; i < HT_COUNT(kin); i++) {
		uint32_t key[3] = { i, job->uid, kin[i] };
		const size_t *first = ht_map_get(firsts, HT_KEY(key));

		if (first)
			_unite(sets, at, first - sets);
		else if (kin[i])
			ht_map_put(firsts, HT_KEY(key), &sets[at]);
	}
	for (GRAPH_EACH_EDGE(&queue->graph.parents, at, parent))
		if (queue->members[parent->task].job->uid == job->uid)
			_unite(sets, at, parent->task);
}

static void _group(workflows_t *queue)
{
	size_t count = queue->list.count, roots = 0;
	size_t *sets = ht_alloc(count, sizeof(*sets));
	ht_map_t firsts = { 0 };

	for (size_t i = 0; i < count; i++)
		sets[i] = i;
	for (size_t i = 0; i < count; i++)
		_unite_kin(queue, sets, &firsts, i);
	for (size_t i = 0; i < count; i++)
		roots += (sets[i] == i);
	queue->workflows = ht_alloc(roots, sizeof(*queue->workflows));
	for (size_t i = 0; i < count; i++) {
		workflow_job_t *member = &queue->members[i];

		member->workflow =
			(sets[i] == i)
				? &queue->workflows[queue->workflow_count++]
				: queue->members[_root(sets, i)].workflow;
		HT_PUSH(member->workflow->members,
			member->workflow->member_count, member);
	}
	ht_map_clear(&firsts, NULL);
	free(sets);
}

static void _count_live(queued_workflow_t *workflow,
			const workflow_job_t *member)
{
	const queued_job_t *job = member->job;

	if (job->state != HT_PENDING)
		workflow->running += job->tasks;
	else if (member->dead)
		workflow->dead += job->tasks;
	else if (job_is_held(job))
		workflow->held += job->tasks;
	else if (*job->dependency)
		workflow->blocked += job->tasks;
	else
		workflow->ready += job->tasks;
	workflow->linked |= (*job->dependency != '\0');
}

static void _count_ended(queued_workflow_t *workflow, const queued_job_t *job)
{
	if (job->state == HT_CANCELLED)
		workflow->cancelled += job->tasks;
	if (!job_has_failed(job))
		return;
	workflow->failed += job->tasks;
	if (!workflow->first_failure ||
	    (job->end < workflow->first_failure->end))
		workflow->first_failure = job;
}

/*
 * The newest note counts the jobs that Slurm has purged too. A job that carries
 * the same count and has ended must have done so since, unless it had been
 * counted before a requeue.
 */
static uint32_t _count_done(const queued_workflow_t *workflow)
{
	uint32_t shown = 0, noted = 0, since = 0, back = 0;

	for (size_t i = 0; i < workflow->member_count; i++)
		noted = HT_MAX(noted,
			       workflow->members[i]->job->note.progress.done);
	for (size_t i = 0; i < workflow->member_count; i++) {
		const queued_job_t *job = workflow->members[i]->job;

		if (job_is_live(workflow->members[i])) {
			back += job->note.progress.counted;
			continue;
		}
		shown += job->tasks;
		since += job->note.progress.workflow &&
			 !job->note.progress.counted &&
			 (job->note.progress.done == noted);
	}
	return HT_MAX(shown, noted + since - HT_MIN(back, noted));
}

static void _count(queued_workflow_t *workflow)
{
	double began = INFINITY;

	workflow->id = job_whole_id(workflow->members[0]->job);
	for (size_t i = 0; i < workflow->member_count; i++) {
		const workflow_job_t *member = workflow->members[i];
		const ht_workflow_progress_t *progress =
			&member->job->note.progress;

		if (job_is_live(member))
			_count_live(workflow, member);
		else
			_count_ended(workflow, member->job);
		if (job_is_live(member) && progress->workflow)
			workflow->id = progress->workflow;
		workflow->linked |= (progress->workflow != 0);
		if (member->job->note.tool)
			workflow->tool = member->job->note.tool;
		if (progress->began > 0)
			began = fmin(began, progress->began);
		else if (*member->job->nodes && (member->job->start > 0))
			began = fmin(began, member->job->start);
	}
	workflow->began = isfinite(began) ? began : 0;
	workflow->done = _count_done(workflow);
}

void workflows_build(workflows_t *queue, const job_ref_t *named, size_t count)
{
	dependencies_split_tasks(&queue->list, named, count);
	queue->members = ht_alloc(queue->list.count, sizeof(*queue->members));
	for (size_t i = 0; i < queue->list.count; i++)
		queue->members[i].job = &queue->list.jobs[i];
	dependencies_link(queue);
	_group(queue);
	critical_paths_find(queue);
	for (size_t i = 0; i < queue->workflow_count; i++)
		_count(&queue->workflows[i]);
}

void workflows_load(workflows_t *queue, const job_ref_t *named, size_t count)
{
	ht_error_t error;

	if (site_load_live(&queue->site, NULL, &error)) {
		if (!site_value(&queue->site, "SLURM_VERSION"))
			cli_die("%s", error.text);
		cli_warn("%s; all nodes count as factor 1", error.text);
	}
	if (jobs_load(&queue->list, JOBS_OF_ALL, &queue->site.settings, &error))
		cli_die("%s", error.text);
	queue->now = ht_wall_time();
	workflows_build(queue, named, count);
}

static void _free_jobs(workflows_t *queue)
{
	for (size_t i = 0; i < queue->workflow_count; i++) {
		free(queue->workflows[i].members);
		free(queue->workflows[i].path);
	}
	for (size_t i = 0; queue->members && (i < queue->list.count); i++)
		free(queue->members[i].class_ends);
	graph_free(&queue->graph);
	free(queue->workflows);
	free(queue->members);
	jobs_free(&queue->list);
}

int workflows_reload(workflows_t *queue, uid_t uid, ht_error_t *error)
{
	_free_jobs(queue);
	*queue = (workflows_t){ .site = queue->site, .now = ht_wall_time() };
	if (jobs_load(&queue->list, uid, &queue->site.settings, error))
		return -1;
	workflows_build(queue, NULL, 0);
	return 0;
}

void workflows_free(workflows_t *queue)
{
	_free_jobs(queue);
	site_free(&queue->site);
}

bool workflow_matches(const queued_workflow_t *workflow, const job_ref_t *ref)
{
	for (size_t i = 0; i < workflow->member_count; i++)
		if (job_ref_matches(ref, workflow->members[i]->job))
			return true;
	return !ref->kind && (ref->id == workflow->id);
}

char *job_describe_end(const queued_job_t *job, const char *task)
{
	char *log = *job->nodes ? job_log(job) : NULL;
	char *text = ht_format("%s (job %s) ended as %s%s%s", task,
			       job_label(job).text, job->state_name,
			       log ? "; see " : "", log ? log : "");

	free(log);
	return ht_make_printable(text);
}

ht_short_text_t workflows_moment(double moment)
{
	ht_short_text_t out = { "Unknown" };
	time_t whole = (moment < 1e11) ? (time_t) round(moment) : 0;
	struct tm parts;

	if ((whole > 0) && localtime_r(&whole, &parts))
		strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S",
			 &parts);
	return out;
}
