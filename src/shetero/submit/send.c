/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/send.h"
#include "src/shetero/slurm/control.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/slurm/command.h"
#include "src/shetero/slurm/queue.h"
#include "src/shetero/submit/environment.h"
#include "src/shetero/submit/logs.h"

/* By which the controller's clock may be behind this host's. */
#define CLOCK_SLACK_SECONDS 10

static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

typedef struct {
	char *label;
	const workflow_task_t *task;
	bool is_helper;
	uint64_t id;
	bool stays_held;
} sent_t;

typedef struct {
	sent_t *jobs;
	size_t count;
	size_t total;
} ledger_t;

/*
 * sbatch inherits the mask. So Ctrl-C cannot end it between the making of a job
 * and the printing of its id, which would leave a job that nobody knows of.
 */
static void _defer_signals(sigset_t *before)
{
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < HT_COUNT(endings); i++)
		if (!sigaction(endings[i], NULL, &action) &&
		    (action.sa_handler != SIG_IGN))
			sigaddset(&set, endings[i]);
	sigprocmask(SIG_BLOCK, &set, before);
}

static bool _interrupted(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < HT_COUNT(endings); i++)
		if (sigismember(&pending, endings[i]))
			return true;
	return false;
}

static char *_dependency(const ledger_t *ledger, const sbatch_call_t *job)
{
	draft_t draft;
	FILE *out = draft_open(&draft);

	fprintf(out, "--dependency=%s%s",
		job->dependency ? job->dependency : "",
		(job->dependency && job->after_count) ? "," : "");
	for (size_t i = 0; i < job->after_count; i++)
		fprintf(out, "%s:%ju", i ? "" : "afterok",
			(uintmax_t) ledger->jobs[job->after[i]].id);
	return draft_close(&draft);
}

static char *_sbatch(const ledger_t *ledger, const sbatch_call_t *job,
		     ht_error_t *error)
{
	const char **argv = ht_alloc(job->arguments.count + 7, sizeof(*argv));
	char *dependency = _dependency(ledger, job), *output;
	size_t count = 0;

	argv[count++] = "sbatch";
	argv[count++] = "--parsable";
	argv[count++] = "--hold";
	for (size_t i = 0; i < job->arguments.count; i++)
		argv[count++] = job->arguments.items[i];
	if (job->dependency || job->after_count)
		argv[count++] = dependency;
	argv[count++] = "--wrap";
	argv[count] = job->script;
	output = command_output(argv, NULL, error);
	free(dependency);
	free(argv);
	return output;
}

/* A site's wrapper may print lines of its own around ID[;CLUSTER]. */
static uint64_t _read_id(char *output)
{
	uint64_t id = 0, number;

	for (char *line; (line = strsep(&output, "\n"));)
		if (ht_parse_unsigned(ht_trim(strsep(&line, ";")), &number))
			id = number;
	return id;
}

static bool _has_script(const queued_job_t *job, const char *script)
{
	ht_error_t ignored;
	char *id = ht_format("%u", job->id),
	     *text = command_output(
		     COMMAND("scontrol", "write", "batch_script", id, "-"),
		     NULL, &ignored);
	bool has = text && strstr(text, script);

	free(text);
	free(id);
	return has;
}

/* Slurm may have made the job though sbatch gave no id. 0 if none is found. */
static uint64_t _find_lost(const ledger_t *ledger, const sbatch_call_t *job,
			   double since)
{
	uint64_t last = ledger->count ? ledger->jobs[ledger->count - 1].id : 0,
		 id = 0;
	job_list_t list = { 0 };
	ht_error_t ignored;

	jobs_load(&list, getuid(), NULL, &ignored);
	for (size_t i = list.count; !id && i-- && (list.jobs[i].id > last);)
		if (job_is_held(&list.jobs[i]) &&
		    (list.jobs[i].submit > since - CLOCK_SLACK_SECONDS) &&
		    _has_script(&list.jobs[i], job->script))
			id = list.jobs[i].id;
	jobs_free(&list);
	return id;
}

static int _submit(void *context, const sbatch_call_t *job, ht_error_t *error)
{
	ledger_t *ledger = context;
	sent_t sent = { .task = job->task,
			.is_helper = job->is_helper,
			.stays_held = job->stays_held };
	double began = ht_wall_time();
	bool refused;
	char *output;
	int status;

	if (_interrupted())
		return -1;
	output = _sbatch(ledger, job, error);
	refused = !output && !strstr(error->text, "timed out") &&
		  !strstr(error->text, "receive");
	if (output)
		ht_error_set(error, "sbatch printed \"%.200s\", not a job id",
			     ht_trim(output));
	sent.id = _read_id(output);
	free(output);
	status = sent.id ? 0 : -1;
	if (sent.id || (sent.id = _find_lost(ledger, job, began))) {
		sent.label = ht_strdup(job->label);
		HT_PUSH(ledger->jobs, ledger->count, sent);
	} else if (!refused) {
		ht_error_set(error,
			     "%.800s; a held job may yet appear for it, so "
			     "look at \"squeue --me\"",
			     error->text);
	}
	progress_show("submitting", (double) ledger->count,
		      (double) ledger->total);
	return status;
}

/* "ID,ID,..." for one call, starting at job number "first". */
static char *_ids_to_release(const ledger_t *ledger, size_t first)
{
	size_t end = HT_MIN(first + IDS_PER_CALL, ledger->count);
	draft_t draft;
	FILE *out = draft_open(&draft);

	for (size_t i = first; i < end; i++)
		if (!ledger->jobs[i].stays_held)
			fprintf(out, "%s%ju", ftell(out) ? "," : "",
				(uintmax_t) ledger->jobs[i].id);
	return draft_close(&draft);
}

/* In the order of submission: under priority/basic, it sets the priorities. */
static int _release(const ledger_t *ledger, ht_error_t *error)
{
	int status = 0;

	for (size_t at = 0; !status && (at < ledger->count);
	     at += IDS_PER_CALL) {
		char *ids = _ids_to_release(ledger, at), *output = NULL;

		if (_interrupted() ||
		    (*ids && !(output = command_output(
				       COMMAND("scontrol", "release", ids),
				       NULL, error))))
			status = -1;
		free(output);
		free(ids);
	}
	return status;
}

/* Adds the outcome to the error. */
static void _cancel(const ledger_t *ledger, ht_error_t *error)
{
	uint32_t *ids = ht_alloc(ledger->count, sizeof(*ids));

	for (size_t i = 0; i < ledger->count; i++)
		ids[i] = ledger->jobs[i].id;
	if (jobs_cancel(ids, ledger->count))
		ht_error_set(error, "%.900s; some jobs remain", error->text);
	else if (ledger->count)
		ht_error_set(error, "%.900s; cancelled %zu submitted job%s",
			     error->text, ledger->count,
			     (ledger->count == 1) ? "" : "s");
	free(ids);
}

static void _report(const ledger_t *ledger, const char *name, bool parsable)
{
	uintmax_t first = ledger->count ? ledger->jobs[0].id : 0;

	if (parsable) {
		for (size_t i = 0; i < ledger->count; i++)
			printf("%s %ju\n", ledger->jobs[i].label,
			       (uintmax_t) ledger->jobs[i].id);
	} else if (!ledger->count) {
		printf("Nothing is left to submit of %s\n", name);
	} else if (ledger->count == 1) {
		printf("Submitted %s as job %ju\n", name, first);
	} else {
		printf("Submitted %s as %zu jobs, from %ju to %ju\n", name,
		       ledger->count, first,
		       (uintmax_t) ledger->jobs[ledger->count - 1].id);
	}
	fflush(stdout);
}

/* Past this limit sbatch would retry for minutes, since held jobs never end. */
static int _check_room(const site_t *site, size_t jobs, ht_error_t *error)
{
	const char *text = site_value(site, "MaxJobCount");
	uint64_t limit;

	if (text && ht_parse_unsigned(text, &limit) && (jobs > limit))
		return HT_FAIL(error,
			       "the workflow needs %zu jobs, and the cluster's "
			       "MaxJobCount is %s",
			       jobs, text);
	return 0;
}

/* A job that cannot open its log fails without a word. */
static int _make_logs_folder(const workflow_t *workflow, ht_error_t *error)
{
	if (logs_are_needed(workflow) &&
	    ((mkdir(LOGS_FOLDER, 0777) && (errno != EEXIST)) ||
	     access(LOGS_FOLDER "/.", W_OK)))
		return HT_FAIL(error, "cannot write in the folder \"%s\": %s",
			       LOGS_FOLDER, strerror(errno));
	return 0;
}

static void _clean_environment(const workflow_t *workflow)
{
	workflow_words_t names = environment_strays(workflow);

	if (getenv("SBATCH_CLUSTERS"))
		cli_warn("SBATCH_CLUSTERS is ignored: the jobs go to this "
			 "cluster");
	for (size_t i = 0; i < names.count; i++)
		unsetenv(names.items[i]);
	shell_free_words(&names);
}

/* A marker's name is unique, so that no job of an earlier try can leave it. */
static void _name_markers(submission_t *submission)
{
	double microseconds = 1e6 * ht_wall_time();
	ht_error_t error;

	submission->record_path =
		record_make_folder(&submission->record, &error);
	if (!submission->record_path)
		cli_warn("%s; --resume will not know of these jobs",
			 error.text);
	for (size_t i = 0; i < submission->workflow.task_count; i++)
		if (!submission->decisions[i].marker)
			submission->decisions[i].marker = pool_take(
				&submission->workflow.pool,
				ht_format("%.0f-%zu", microseconds, i));
}

/* The jobs are still held, so none can run that the record lacks. */
static int _record(submission_t *submission, const ledger_t *ledger,
		   ht_error_t *error)
{
	submit_record_t *record = &submission->record;
	job_list_t list = { 0 };
	ht_map_t by_id = { 0 };
	int status = jobs_load(&list, getuid(), NULL, error);

	for (size_t i = 0; i < list.count; i++)
		ht_map_put(&by_id, HT_KEY(list.jobs[i].id), &list.jobs[i]);
	for (size_t i = 0; i < ledger->count; i++) {
		const sent_t *sent = &ledger->jobs[i];
		size_t task = sent->task - submission->workflow.tasks;
		recorded_job_t job = { .id = sent->id, .task = sent->task->id };
		const queued_job_t *shown = ht_map_get(&by_id, HT_KEY(job.id));

		if (!sent->is_helper)
			job.marker = submission->decisions[task].marker;
		job.submit = shown ? shown->submit : 0;
		job.array_tasks = (shown && shown->array_id) ? shown->tasks : 0;
		record_add(record, job);
	}
	ht_map_clear(&by_id, NULL);
	jobs_free(&list);
	return (status || !submission->record_path)
		       ? status
		       : record_save(record, error);
}

int send_jobs(submission_t *submission, const site_t *site, bool parsable,
	      ht_error_t *error)
{
	ledger_t ledger = { 0 };
	sigset_t before;
	int status;

	if (submission_count_jobs(submission, &ledger.total, error) ||
	    _check_room(site, ledger.total, error) ||
	    _make_logs_folder(&submission->workflow, error))
		return -1;
	if (jobs_cancel(submission->stale_jobs, submission->stale_count))
		return HT_FAIL(error, "cannot cancel the last try's jobs");
	_name_markers(submission);
	_clean_environment(&submission->workflow);
	_defer_signals(&before);
	status = submission_each_job(submission, _submit, &ledger, error);
	if (!status && !_interrupted())
		status = _record(submission, &ledger, error);
	if (!status)
		status = _release(&ledger, error);
	progress_clear();
	if (_interrupted())
		status = HT_FAIL(error, "interrupted");
	if (status)
		_cancel(&ledger, error);
	else
		_report(&ledger, submission->workflow.name, parsable);
	if (status && _interrupted())
		cli_warn("%s", error->text);
	sigprocmask(SIG_SETMASK, &before, NULL);
	for (size_t i = 0; i < ledger.count; i++)
		free(ledger.jobs[i].label);
	free(ledger.jobs);
	return status;
}
