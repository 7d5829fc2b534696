/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/watch.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/shetero/cli.h"
#include "src/shetero/report/progress.h"

/* A long wait asks the controller less often. */
#define LEAST_PAUSE 0.5
#define MOST_PAUSE 10.0
#define PAUSE_SHARE 0.02
/* A restart or a takeover is shorter. */
#define MAX_SILENT_SECONDS 900
#define MAX_NAMED 20

typedef enum {
	OUTCOME_OPEN,
	OUTCOME_SUCCEEDED,
	OUTCOME_FAILED,
	OUTCOME_CANCELLED,
	OUTCOME_DEAD,
	OUTCOME_FORGOTTEN, /* by Slurm, with no sign of success */
	OUTCOMES
} job_outcome_t;

/* A job, or one task of an array. */
typedef struct {
	uint32_t id;
	uint32_t index;
	job_outcome_t outcome;
	unsigned last_seen; /* the round */
} watched_t;

typedef struct {
	job_selection_t *selection;
	ht_map_t jobs; /* watched_t by id and index */
	ht_map_t shown; /* the recorded jobs that Slurm has shown, by id */
	unsigned round;
	size_t named;
	size_t counts[OUTCOMES];
} watch_t;

static job_outcome_t _outcome(const workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	/* A job for the case of a failure is not meant to run otherwise. */
	bool spare = strstr(job->dependency, "afternotok");

	if (member->dead)
		return spare ? OUTCOME_SUCCEEDED : OUTCOME_DEAD;
	if (job_is_live(member) || job_is_completing(job))
		return OUTCOME_OPEN;
	if (job->state == HT_CANCELLED)
		return spare ? OUTCOME_SUCCEEDED : OUTCOME_CANCELLED;
	return job_has_failed(job) ? OUTCOME_FAILED : OUTCOME_SUCCEEDED;
}

/* Frees the text. */
static void _name(watch_t *watch, char *text)
{
	progress_clear();
	cli_warn("%s", text);
	watch->named++;
	free(text);
}

static void _see(watch_t *watch, const workflow_job_t *member, uint32_t index)
{
	const queued_job_t *job = member->job;
	const submit_record_t *record = &watch->selection->record;
	recorded_job_t *recorded = record_find(record, job);
	uint32_t key[2] = { job_whole_id(job), index };
	watched_t *watched = ht_map_get(&watch->jobs, HT_KEY(key));
	job_outcome_t outcome = _outcome(member);

	if (!watched) {
		watched = ht_alloc(1, sizeof(*watched));
		*watched = (watched_t){ .id = key[0], .index = index };
		ht_map_put(&watch->jobs, HT_KEY(key), watched);
		if (recorded)
			ht_map_put(&watch->shown, HT_KEY(key[0]), recorded);
	}
	watched->last_seen = watch->round;
	if (outcome == watched->outcome)
		return;
	watched->outcome = outcome;
	record_mark(record, job);
	/* A job that was cancelled before its start is seldom the cause. */
	if (((outcome == OUTCOME_FAILED) || (outcome == OUTCOME_CANCELLED)) &&
	    (watch->named <
	     (((outcome == OUTCOME_FAILED) || *job->nodes) ? MAX_NAMED : 1)))
		_name(watch, job_describe_end(job, recorded ? recorded->task
							    : job_task(job)));
}

/* For a job that Slurm has forgotten, only its marker can tell. */
static job_outcome_t _recall(watch_t *watch, uint32_t id, uint32_t index)
{
	const submit_record_t *record = &watch->selection->record;
	const recorded_job_t *job = ht_map_get(&record->by_id, HT_KEY(id));

	if (job && (!job->marker || record_is_marked(record, job, index)))
		return OUTCOME_SUCCEEDED;
	if (watch->named < MAX_NAMED)
		_name(watch,
		      job ? ht_format("%s (job %u) is gone, and has not "
				      "succeeded",
				      job->task, id)
			  : ht_format(
				    "job %u is gone, and its end was not seen",
				    id));
	return OUTCOME_FORGOTTEN;
}

/* A job of the workflow may be the one that waits. */
static bool _is_this_job(const queued_job_t *job)
{
	const char *own = getenv("SLURM_JOB_ID");

	return own && (strtoul(own, NULL, 10) == job->id);
}

static void _look(watch_t *watch)
{
	const workflows_t *queue = &watch->selection->queue;

	watch->round++;
	for (size_t i = 0; i < queue->list.count; i++) {
		const queued_job_t *job = &queue->list.jobs[i];

		if (!selection_has(watch->selection, &queue->members[i]) ||
		    _is_this_job(job))
			continue;
		for (uint32_t k = 0; k < job->tasks; k++)
			_see(watch, &queue->members[i],
			     job->array_id ? job->indices[k] : 0);
	}
	memset(watch->counts, 0, sizeof(watch->counts));
	HT_MAP_EACH(&watch->jobs, entry) {
		watched_t *job = ht_map_value(entry);

		if (!job->outcome && (job->last_seen != watch->round))
			job->outcome = _recall(watch, job->id, job->index);
		watch->counts[job->outcome]++;
	}
}

/* Counts the jobs that Slurm had forgotten before the first look. */
static void _add_unseen(watch_t *watch, bool any_bad)
{
	const submit_record_t *record = &watch->selection->record;

	for (size_t i = 0; i < record->count; i++) {
		const recorded_job_t *job = record->jobs[i];

		if (job->replaced || !job->marker)
			continue;
		/* Of an array, it may have been some of the tasks. */
		if (!ht_map_get(&watch->shown, HT_KEY(job->id)) ||
		    (job->array_tasks && !any_bad &&
		     !record_is_marked(record, job, RECORD_WHOLE)))
			watch->counts[_recall(watch, job->id, RECORD_WHOLE)]++;
	}
}

static size_t _count_from(const watch_t *watch, job_outcome_t first)
{
	size_t count = 0;

	for (int i = first; i < OUTCOMES; i++)
		count += watch->counts[i];
	return count;
}

static int _conclude(watch_t *watch, ht_error_t *error)
{
	static const char *const words[OUTCOMES] = {
		[OUTCOME_FAILED] = "failed",
		[OUTCOME_CANCELLED] = "cancelled",
		[OUTCOME_DEAD] = "dead in the queue",
		[OUTCOME_FORGOTTEN] = "gone",
	};

	_add_unseen(watch, _count_from(watch, OUTCOME_FAILED));
	if (!_count_from(watch, OUTCOME_FAILED))
		return 0;
	ht_error_set(error, "%zu of %zu jobs succeeded",
		     watch->counts[OUTCOME_SUCCEEDED],
		     _count_from(watch, OUTCOME_SUCCEEDED));
	for (int i = OUTCOME_FAILED; i < OUTCOMES; i++)
		if (watch->counts[i])
			ht_error_set(error, "%s, %zu %s", error->text,
				     watch->counts[i], words[i]);
	return -1;
}

static void _show_progress(const watch_t *watch)
{
	size_t ended = _count_from(watch, OUTCOME_SUCCEEDED),
	       total = _count_from(watch, OUTCOME_OPEN);
	char *label = ht_format("%zu of %zu jobs, %zu failed", ended, total,
				watch->counts[OUTCOME_FAILED]);

	progress_show(label, (double) ended, (double) total);
	free(label);
}

static int _poll(watch_t *watch, ht_error_t *error)
{
	double began = ht_monotonic(), answered = began;

	for (;;) {
		if (!selection_refresh(watch->selection, error)) {
			answered = ht_monotonic();
			_look(watch);
			if (!watch->counts[OUTCOME_OPEN])
				return 0;
			_show_progress(watch);
		} else if (ht_monotonic() > answered + MAX_SILENT_SECONDS) {
			return -1;
		}
		usleep((useconds_t) (1e6 * fmin(MOST_PAUSE,
						LEAST_PAUSE + (PAUSE_SHARE *
							       (ht_monotonic() -
								began)))));
	}
}

int watch_jobs(job_selection_t *selection, ht_error_t *error)
{
	watch_t watch = { .selection = selection };
	int status = _poll(&watch, error);

	progress_clear();
	if (!status)
		status = _conclude(&watch, error);
	ht_map_clear(&watch.jobs, free);
	ht_map_clear(&watch.shown, NULL);
	return status;
}
