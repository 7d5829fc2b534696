/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero queue: workflows, their progress and their predicted end. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/query/workflows.h"
#include "src/shetero/report/table.h"
#include "src/shetero/simulator/forecast.h"
#include "src/shetero/slurm/control.h"

#define COLUMNS \
	"Workflow,User,Name,State,>Jobs,>Done,>Running,>Ready,>Blocked,>Held," \
	">Dead,Began,>PathTime,>WorkTime,>Left,End,CriticalPath,>Failed," \
	">Cancelled,FirstFailure,Log,RunOf"
#define DEFAULT_COLUMNS \
	"Workflow,User,State,Jobs,Done,Running,Dead,Left,End,CriticalPath," \
	"Failed,Cancelled"
#define PATH_SHOWN 4
#define PATH_SHOWN_PARSABLE 64

static const char help[] =
	"Usage: shetero queue [OPTION]...\n"
	"Lists the workflows in the queue, with their progress, critical path\n"
	"and predicted end.\n\n"
	"  -j, --jobs ID,...    only the workflows with these ids or jobs\n"
	"  -u, --user NAME,...  only these users' workflows\n"
	"      --me             only your own\n"
	"  -a, --all            also jobs and arrays without "
	"dependencies\n" TABLE_HELP "      --json           print JSON\n\n"
	"Columns: Workflow User Name State Jobs Done Running Ready Blocked\n"
	"Held Dead Began PathTime WorkTime Left End CriticalPath Failed\n"
	"Cancelled FirstFailure Log RunOf, or \"all\".\n";

typedef struct {
	job_ref_t *refs;
	size_t ref_count;
	const char *users;
	char own_uid[16];
	bool all;
	bool json;
	bool footnotes; /* under the usual table, for people */
	table_style_t style;
} queue_options_t;

static void _add_refs(queue_options_t *wanted, char *list)
{
	for (char *text; (text = strsep(&list, ","));) {
		job_ref_t ref;

		if (!job_ref_parse(ht_trim(text), &ref))
			cli_usage_error("--jobs: \"%s\" is no job id", text);
		HT_PUSH(wanted->refs, wanted->ref_count, ref);
	}
}

static void _read_options(queue_options_t *wanted, int argc, char **argv)
{
	static const struct option options[] = {
		{ "jobs", required_argument, NULL, 'j' },
		{ "user", required_argument, NULL, 'u' },
		{ "me", no_argument, NULL, 'M' },
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, 'J' },
		TABLE_OPTIONS,
		{ 0 }
	};
	int option;

	snprintf(wanted->own_uid, sizeof(wanted->own_uid), "%u", getuid());
	while ((option = cli_option(argc, argv, "j:u:a" TABLE_LETTERS, options,
				    help)) >= 0) {
		if (option == 'j')
			_add_refs(wanted, optarg);
		else if (option == 'u')
			wanted->users = optarg;
		else if (option == 'M')
			wanted->users = wanted->own_uid;
		else
			table_option(&wanted->style, option, optarg);
		wanted->all |= (option == 'a');
		wanted->json |= (option == 'J');
	}
	if (optind < argc)
		cli_usage_error("unexpected argument \"%s\"; try -j",
				argv[optind]);
	wanted->footnotes = !wanted->json && !wanted->style.format &&
			    !wanted->style.no_header && !wanted->style.parsable;
	if (!wanted->style.format)
		wanted->style.format = DEFAULT_COLUMNS;
	else if (!strcasecmp(wanted->style.format, "all"))
		wanted->style.format = NULL;
}

static uint32_t _live(const queued_workflow_t *workflow)
{
	return workflow->running + workflow->ready + workflow->blocked +
	       workflow->held + workflow->dead;
}

static bool _is_of_users(const char *users, const queued_job_t *job)
{
	char uid[16];

	snprintf(uid, sizeof(uid), "%u", job->uid);
	return !users || ht_list_has(users, ',', job->user) ||
	       ht_list_has(users, ',', uid);
}

static bool _is_wanted(const queue_options_t *wanted,
		       const queued_workflow_t *workflow)
{
	if (!_is_of_users(wanted->users, workflow->members[0]->job))
		return false;
	for (size_t i = 0; i < wanted->ref_count; i++)
		if (workflow_matches(workflow, &wanted->refs[i]))
			return true;
	return !wanted->ref_count && _live(workflow) &&
	       (workflow->linked || wanted->all);
}

static const char *_state(const queued_workflow_t *workflow)
{
	if (workflow->running)
		return "RUNNING";
	if (workflow->held && !workflow->ready)
		return "HELD";
	if (workflow->ready || workflow->blocked)
		return "PENDING";
	return workflow->dead ? "DEAD" : "ENDED";
}

/* The last job stands for the goal, and stays in the queue longest. */
static const queued_job_t *_last_job(const queued_workflow_t *workflow)
{
	size_t at = workflow->member_count - 1;

	/* An array's tasks get their ids later, as they start. */
	while (at && workflow->members[at]->job->array_id &&
	       (workflow->members[at]->job->array_id <
		workflow->members[at - 1]->job->id))
		at--;
	return workflow->members[at]->job;
}

/* As Slurm prints it: [DAYS-]HH:MM:SS. */
static void _duration_cell(table_t *table, double seconds)
{
	long whole = (seconds < 1e12) ? lround(seconds) : -1;

	if (whole < 0)
		table_cell(table, "Unknown");
	else if (whole >= 86400)
		table_cell(table, "%ld-%02ld:%02ld:%02ld", whole / 86400,
			   whole / 3600 % 24, whole / 60 % 60, whole % 60);
	else
		table_cell(table, "%02ld:%02ld:%02ld", whole / 3600,
			   whole / 60 % 60, whole % 60);
}

/* A long path keeps its first jobs and its last. */
static void _path_cell(table_t *table, const queued_workflow_t *workflow,
		       size_t most)
{
	ht_error_t path = { "" };

	for (size_t i = 0; i < workflow->path_length; i++) {
		const queued_job_t *job;

		if ((i + 1 == most) && (workflow->path_length > most)) {
			ht_error_set(&path, "%s>...", path.text);
			i = workflow->path_length - 1;
		}
		job = workflow->path[i]->job;
		ht_error_set(&path, "%s%s%s", path.text, i ? ">" : "",
			     *job->hint.task ? job->hint.task
					     : job_label(job).text);
	}
	table_cell(table, "%s", *path.text ? path.text : "None");
}

static void _add_row(table_t *table, const queue_options_t *wanted,
		     const queued_workflow_t *workflow, double now)
{
	const uint32_t counts[] = { workflow->done + _live(workflow),
				    workflow->done,
				    workflow->running,
				    workflow->ready,
				    workflow->blocked,
				    workflow->held,
				    workflow->dead };
	const queued_job_t *failure = workflow->first_failure;
	char *log = (failure && !wanted->footnotes) ? job_log(failure) : NULL;

	table_cell(table, "%u", workflow->id);
	table_cell(table, "%s", _last_job(workflow)->user);
	table_cell(table, "%s", _last_job(workflow)->name);
	table_cell(table, "%s", _state(workflow));
	for (size_t i = 0; i < HT_COUNT(counts); i++)
		table_cell(table, "%u", counts[i]);
	table_cell(table, "%s", workflows_moment(workflow->began).text);
	_duration_cell(table, workflow->path_time);
	_duration_cell(table, workflow->work_time);
	_duration_cell(table, workflow->left);
	table_cell(table, "%s", workflows_moment(now + workflow->left).text);
	_path_cell(table, workflow,
		   wanted->style.parsable ? PATH_SHOWN_PARSABLE : PATH_SHOWN);
	table_cell(table, "%u", workflow->failed);
	table_cell(table, "%u", workflow->cancelled);
	table_cell(table, "%s", failure ? job_task(failure) : "None");
	table_cell(table, "%s", log ? log : "None");
	table_cell(table, "%s",
		   workflow->tool ? ht_tool_name(workflow->tool) : "None");
	free(log);
}

static void _print_footnotes(const workflows_t *queue)
{
	for (size_t i = 0; i < queue->workflow_count; i++) {
		const queued_workflow_t *workflow = &queue->workflows[i];
		const queued_job_t *failure = workflow->first_failure;
		char *text;

		if (!workflow->asked_for || !failure)
			continue;
		text = job_describe_end(failure, job_task(failure));
		printf("First failure in %u: %s\n", workflow->id, text);
		free(text);
	}
}

static json_object *_job_json(const queued_job_t *job)
{
	json_object *json = json_object_new_object();

	ht_json_set_text(json, "id", job_label(job).text);
	ht_json_set_text(json, "name", job->name);
	ht_json_set_text(json, "task", *job->hint.task ? job->hint.task : NULL);
	return json;
}

static json_object *_failure_json(const queued_job_t *job)
{
	json_object *json = _job_json(job);
	char *log = job_log(job);

	ht_json_set_text(json, "state", job->state_name);
	ht_json_set_text(json, "log", log);
	free(log);
	return json;
}

static json_object *_flow_json(const queued_workflow_t *workflow, double now)
{
	json_object *json = json_object_new_object(), *part;

	ht_json_set_integer(json, "id", workflow->id);
	ht_json_set_text(json, "user", _last_job(workflow)->user);
	ht_json_set_text(json, "name", _last_job(workflow)->name);
	ht_json_set_text(json, "state", _state(workflow));
	ht_json_set_text(json, "run_of",
			 workflow->tool ? ht_tool_name(workflow->tool) : NULL);
	part = ht_json_add_object(json, "jobs");
	ht_json_set_integer(part, "total", workflow->done + _live(workflow));
	ht_json_set_integer(part, "done", workflow->done);
	ht_json_set_integer(part, "failed", workflow->failed);
	ht_json_set_integer(part, "cancelled", workflow->cancelled);
	ht_json_set_integer(part, "running", workflow->running);
	ht_json_set_integer(part, "ready", workflow->ready);
	ht_json_set_integer(part, "blocked", workflow->blocked);
	ht_json_set_integer(part, "held", workflow->held);
	ht_json_set_integer(part, "dead", workflow->dead);
	ht_json_set_number(json, "began",
			   (workflow->began > 0) ? workflow->began : NAN);
	ht_json_set_number(json, "path_seconds", workflow->path_time);
	ht_json_set_number(json, "work_seconds", workflow->work_time);
	ht_json_set_number(json, "left_seconds", workflow->left);
	ht_json_set_number(json, "predicted_end", now + workflow->left);
	part = ht_json_add_array(json, "critical_path");
	for (size_t i = 0; i < workflow->path_length; i++) {
		const workflow_job_t *member = workflow->path[i];
		json_object *item = _job_json(member->job);

		ht_json_set_number(item, "seconds", member->duration);
		json_object_array_add(part, item);
	}
	json_object_object_add(json, "first_failure",
			       workflow->first_failure
				       ? _failure_json(workflow->first_failure)
				       : NULL);
	part = ht_json_add_array(json, "dead_jobs");
	for (size_t i = 0; i < workflow->member_count; i++)
		if (workflow->members[i]->dead)
			json_object_array_add(
				part,
				ht_json_text(
					job_label(workflow->members[i]->job)
						.text));
	return json;
}

static void _print_json(const workflows_t *queue)
{
	json_object *json = json_object_new_object(), *list;

	ht_json_set_integer(json, "version", 1);
	ht_json_set_number(json, "time", queue->now);
	list = ht_json_add_array(json, "workflows");
	for (size_t i = 0; i < queue->workflow_count; i++)
		if (queue->workflows[i].asked_for)
			json_object_array_add(
				list,
				_flow_json(&queue->workflows[i], queue->now));
	cli_print_json(json);
}

int command_queue(int argc, char **argv)
{
	queue_options_t wanted = { 0 };
	workflows_t queue = { 0 };
	table_t *table = NULL;

	_read_options(&wanted, argc, argv);
	if (!wanted.json)
		table = table_create(COLUMNS, &wanted.style);
	workflows_load(&queue, NULL, 0);
	for (size_t i = 0; i < queue.workflow_count; i++)
		queue.workflows[i].asked_for =
			_is_wanted(&wanted, &queue.workflows[i]);
	forecast_workflows(&queue);
	for (size_t i = 0; table && (i < queue.workflow_count); i++)
		if (queue.workflows[i].asked_for)
			_add_row(table, &wanted, &queue.workflows[i],
				 queue.now);
	if (table)
		table_print(table);
	else
		_print_json(&queue);
	if (wanted.footnotes)
		_print_footnotes(&queue);
	workflows_free(&queue);
	free(wanted.refs);
	return EXIT_SUCCESS;
}
