/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An engine submits a job only once it is ready, so Slurm never sees its graph.
 * A run stands in for that. It keeps the jobs in one workflow, also between one
 * job's end and the next one's submission, and remembers for each sample how
 * large it has proved and which kind it has last been through.
 */
#include "src/common/policy/runs.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/policy/workflow.h"

/* Engines look for ended jobs at least every three minutes, by default. */
#define IDLE_SECONDS 240
/* Past these limits, a run forgets its oldest sample and notes no new kind. */
#define MAX_SAMPLES 50000
#define MAX_KINDS HT_HISTORY_MAX_USER_KINDS

typedef struct {
	/* Of its completed jobs, and the mean of their kinds for comparison. */
	double work;
	double usual_work;
	ht_kind_key_t last_kind;
} run_sample_t;

struct tool_run {
	job_t member; /* keeps the workflow alive while it has no jobs */
	char *key;
	uint32_t job_count;
	double idle_since;
	ht_map_t samples; /* run_sample_t by name, least recently used first */
	ht_map_t kinds; /* a set, of those that have been submitted */
	ht_kind_key_t last_kind; /* to complete, for any sample */
};

static tool_run_t *_find_or_add(ht_engine_t *engine, const job_t *job,
				const ht_identity_t *identity)
{
	char *key = ht_format("%x %d %.*s", job->facts.uid, identity->tool,
			      (int) identity->run.length, identity->run.start);
	tool_run_t *run = ht_map_get(&engine->runs, HT_TEXT_KEY(key));

	if (run) {
		ht_map_remove(&engine->idle_runs, HT_TEXT_KEY(key));
		free(key);
		return run;
	}
	run = ht_alloc(1, sizeof(*run));
	run->member.role = ROLE_GROUP;
	run->member.facts.id = job->facts.id;
	run->member.facts.uid = job->facts.uid;
	run->key = key;
	ht_map_put(&engine->runs, HT_TEXT_KEY(key), run);
	return run;
}

static run_sample_t *_sample_of(const job_t *job)
{
	const pipeline_stage_t *stage = job->stage;

	return stage->run ? ht_map_get(&stage->run->samples,
				       HT_TEXT_KEY(stage->sample))
			  : NULL;
}

/*
 * A job follows the last one of its sample. If there is none, only the first of
 * a kind is sure to follow the last job of the run.
 */
static void _learn_predecessor(const ht_engine_t *engine, const job_t *job,
			       const ht_subject_t *subject)
{
	tool_run_t *run = job->stage->run;
	const run_sample_t *sample = _sample_of(job);
	bool is_first = (ht_map_count(&run->kinds) < MAX_KINDS) &&
			!ht_map_get(&run->kinds, HT_TEXT_KEY(job->kind));

	if (is_first)
		ht_map_put(&run->kinds, HT_TEXT_KEY(job->kind), run);
	if (engine->history && (sample || is_first))
		ht_history_observe_successor(
			engine->history,
			sample ? &sample->last_kind : &run->last_kind, subject);
}

void runs_read_job(ht_engine_t *engine, job_t *job,
		   const ht_identity_t *identity, const ht_hint_t *hint,
		   const ht_subject_t *subject)
{
	bool is_in_run =
		identity->run.length && !job->opted_out && !job->facts.excluded;
	pipeline_stage_t *stage = job->stage;

	if (!stage && !is_in_run && !hint->size && !hint->tail)
		return;
	if (!stage)
		stage = job->stage = ht_alloc(1, sizeof(*stage));
	stage->size_hint = (float) fmin(hint->size, 1e30);
	stage->tail_hint = (float) fmin(hint->tail, 1e30);
	if (stage->run || !is_in_run)
		return;
	stage->run = _find_or_add(engine, job, identity);
	stage->run->job_count++;
	stage->sample = ht_strdup(identity->sample);
	stage->tool = identity->tool;
	workflow_join(engine, &stage->run->member, job, true);
	_learn_predecessor(engine, job, subject);
}

double runs_input(const job_t *job)
{
	const run_sample_t *sample = _sample_of(job);

	if (job->stage->size_hint || !sample || !sample->usual_work)
		return job->stage->size_hint;
	return sample->work / sample->usual_work;
}

/* Makes it the most recently used. NULL if there is no room for it. */
static run_sample_t *_touch_sample(ht_engine_t *engine, tool_run_t *run,
				   const char *name)
{
	run_sample_t *sample = ht_map_remove(&run->samples, HT_TEXT_KEY(name));

	if (!sample && (engine->sample_count == MAX_SAMPLES)) {
		if (!run->samples.head)
			return NULL;
		free(ht_map_remove(&run->samples,
				   HT_TEXT_KEY(ht_map_key(run->samples.head))));
		engine->sample_count--;
	}
	if (!sample) {
		sample = ht_alloc(1, sizeof(*sample));
		engine->sample_count++;
	}
	ht_map_put(&run->samples, HT_TEXT_KEY(name), sample);
	return sample;
}

void runs_learn(ht_engine_t *engine, const job_t *job,
		const ht_subject_t *subject, double work)
{
	tool_run_t *run = job->stage ? job->stage->run : NULL;
	run_sample_t *sample;
	double usual;

	if (!run)
		return;
	run->last_kind =
		ht_kind_key(subject->kind, subject->gpu, subject->size);
	if (!*job->stage->sample ||
	    !(sample = _touch_sample(engine, run, job->stage->sample)))
		return;
	sample->last_kind = run->last_kind;
	if ((usual = ht_history_usual_work(engine->history, subject)) > 0) {
		sample->work += work;
		sample->usual_work += usual;
	}
}

void runs_leave(ht_engine_t *engine, job_t *job, double now)
{
	tool_run_t *run = job->stage ? job->stage->run : NULL;

	if (!run || --run->job_count)
		return;
	run->idle_since = now;
	ht_map_put(&engine->idle_runs, HT_TEXT_KEY(run->key), run);
}

static void _free_run(void *value)
{
	tool_run_t *run = value;

	ht_map_clear(&run->samples, free);
	ht_map_clear(&run->kinds, NULL);
	free(run->key);
	free(run);
}

double runs_end_idle(ht_engine_t *engine, double now, bool all)
{
	HT_MAP_EACH(&engine->idle_runs, entry) {
		tool_run_t *run = ht_map_value(entry);

		if (!all && (now < run->idle_since + IDLE_SECONDS))
			return run->idle_since + IDLE_SECONDS;
		workflow_leave(engine, &run->member, run->idle_since);
		engine->sample_count -= ht_map_count(&run->samples);
		ht_map_remove(&engine->idle_runs, HT_TEXT_KEY(run->key));
		_free_run(ht_map_remove(&engine->runs, HT_TEXT_KEY(run->key)));
	}
	return INFINITY;
}

void ht_engine_end_idle_runs(ht_engine_t *engine, double now)
{
	runs_end_idle(engine, now, true);
}

void runs_destroy(ht_engine_t *engine)
{
	ht_map_clear(&engine->idle_runs, NULL);
	ht_map_clear(&engine->runs, _free_run);
}
