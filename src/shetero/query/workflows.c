/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups the jobs into workflows, and counts their progress. */
#include "src/shetero/query/workflows.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/shetero/cli.h"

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
static void _unite_kin(const outlook_t *outlook, size_t *sets, ht_map_t *firsts,
		       size_t at)
{
	const step_t *step = &outlook->steps[at];
	const queued_job_t *job = step->job;
	const uint32_t kin[] = { job->note.memory.workflow, job->array_id,
				 job->het_id };

	for (uint32_t i = 0; i < HT_COUNT(kin); i++) {
		uint32_t key[3] = { i, job->uid, kin[i] };
		const size_t *first = ht_map_get(firsts, HT_KEY(key));

		if (first)
			_unite(sets, at, first - sets);
		else if (kin[i])
			ht_map_put(firsts, HT_KEY(key), &sets[at]);
	}
	for (size_t i = 0; i < step->need_count; i++)
		if (step->needs[i].parent->job->uid == job->uid)
			_unite(sets, at,
			       step->needs[i].parent - outlook->steps);
}

static void _group(outlook_t *outlook)
{
	size_t count = outlook->list.count, roots = 0;
	size_t *sets = ht_alloc(count, sizeof(*sets));
	ht_map_t firsts = { 0 };

	for (size_t i = 0; i < count; i++)
		sets[i] = i;
	for (size_t i = 0; i < count; i++)
		_unite_kin(outlook, sets, &firsts, i);
	for (size_t i = 0; i < count; i++)
		roots += (sets[i] == i);
	outlook->flows = ht_alloc(roots, sizeof(*outlook->flows));
	for (size_t i = 0; i < count; i++) {
		step_t *step = &outlook->steps[i];

		step->flow = (sets[i] == i)
				     ? &outlook->flows[outlook->flow_count++]
				     : outlook->steps[_root(sets, i)].flow;
		HT_PUSH(step->flow->steps, step->flow->step_count, step);
	}
	ht_map_clear(&firsts, NULL);
	free(sets);
}

static void _count_live(flow_t *flow, const step_t *step)
{
	const queued_job_t *job = step->job;

	if (job->state != HT_PENDING)
		flow->running += job->tasks;
	else if (step->dead)
		flow->dead += job->tasks;
	else if (job_is_held(job))
		flow->held += job->tasks;
	else if (*job->dependency)
		flow->blocked += job->tasks;
	else
		flow->ready += job->tasks;
	flow->linked |= (*job->dependency != '\0');
}

/*
 * The newest note counts the jobs that Slurm has purged too. A job that carries
 * the same count and has ended must have done so since.
 */
static uint32_t _count_done(const flow_t *flow)
{
	uint32_t shown = 0, noted = 0, since = 0;

	for (size_t i = 0; i < flow->step_count; i++)
		noted = HT_MAX(noted, flow->steps[i]->job->note.memory.done);
	for (size_t i = 0; i < flow->step_count; i++) {
		const queued_job_t *job = flow->steps[i]->job;

		if (step_is_live(flow->steps[i]))
			continue;
		shown += job->tasks;
		since += job->note.memory.workflow &&
			 (job->note.memory.done == noted);
	}
	return HT_MAX(shown, noted + since);
}

static void _count(flow_t *flow)
{
	const queued_job_t *first = flow->steps[0]->job;
	double began = INFINITY;

	flow->id = first->array_id ? first->array_id : first->id;
	for (size_t i = 0; i < flow->step_count; i++) {
		const step_t *step = flow->steps[i];
		const ht_memory_t *memory = &step->job->note.memory;

		if (step_is_live(step))
			_count_live(flow, step);
		if (step_is_live(step) && memory->workflow)
			flow->id = memory->workflow;
		flow->linked |= (memory->workflow != 0);
		if (memory->began > 0)
			began = fmin(began, memory->began);
		else if (*step->job->nodes && (step->job->start > 0))
			began = fmin(began, step->job->start);
	}
	flow->began = isfinite(began) ? began : 0;
	flow->done = _count_done(flow);
}

void outlook_build(outlook_t *outlook)
{
	outlook->steps = ht_alloc(outlook->list.count, sizeof(*outlook->steps));
	for (size_t i = 0; i < outlook->list.count; i++)
		outlook->steps[i].job = &outlook->list.jobs[i];
	outlook_link(outlook);
	_group(outlook);
	outlook_predict(outlook);
	for (size_t i = 0; i < outlook->flow_count; i++)
		_count(&outlook->flows[i]);
}

void outlook_load(outlook_t *outlook, const char *users)
{
	ht_error_t error;

	if (site_load_live(&outlook->site, NULL, &error)) {
		if (!site_value(&outlook->site, "SLURM_VERSION"))
			cli_die("%s", error.text);
		cli_warn("%s; all nodes count as factor 1", error.text);
	}
	if (jobs_load(&outlook->list, users, &error))
		cli_die("%s", error.text);
	outlook->now = ht_wall_time();
	outlook_build(outlook);
}

void outlook_free(outlook_t *outlook)
{
	for (size_t i = 0; i < outlook->flow_count; i++) {
		free(outlook->flows[i].steps);
		free(outlook->flows[i].path);
	}
	for (size_t i = 0; outlook->steps && (i < outlook->list.count); i++)
		free(outlook->steps[i].needs);
	free(outlook->flows);
	free(outlook->steps);
	jobs_free(&outlook->list);
	site_free(&outlook->site);
}

ht_short_text_t outlook_moment(double moment)
{
	ht_short_text_t out = { "Unknown" };
	time_t whole = (moment < 1e11) ? (time_t) round(moment) : 0;
	struct tm parts;

	if ((whole > 0) && localtime_r(&whole, &parts))
		strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S",
			 &parts);
	return out;
}
