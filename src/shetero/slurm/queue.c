/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads squeue's output. A job's name may hold any byte, so no character can
 * separate the fields: the separator is a random word, and the name has a fixed
 * width besides.
 */
#include "src/shetero/slurm/queue.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include "src/common/base/duration.h"
#include "src/common/base/text.h"
#include "src/shetero/slurm/command.h"

enum {
	ID,
	ARRAY_ID,
	TASK,
	HET_ID,
	HET_OFFSET,
	UID,
	USER,
	NAME,
	PARTITION,
	STATE,
	REASON,
	DEPENDENCY,
	NODES,
	CPUS,
	NODE_COUNT,
	MAX_NODES,
	TASKS,
	TASKS_PER_NODE,
	MIN_MEMORY,
	OVERSUBSCRIBE,
	CONSTRAINT,
	REQUIRED_NODES,
	EXCLUDED_NODES,
	PRIORITY,
	COMMENT,
	TRES,
	TRES_PER_TASK,
	TRES_PER_JOB,
	TRES_PER_NODE,
	START,
	ELAPSED,
	LIMIT,
	NOTE,
	SUBMIT,
	END,
	RESTARTS,
	FIELDS
};

static const char *const field_names[FIELDS] = {
	[ID] = "JobID",
	[ARRAY_ID] = "ArrayJobID",
	[TASK] = "ArrayTaskID",
	[HET_ID] = "HetJobID",
	[HET_OFFSET] = "HetJobOffset",
	[UID] = "UserID",
	[USER] = "UserName",
	[NAME] = "Name",
	[PARTITION] = "Partition",
	[STATE] = "State",
	[REASON] = "Reason",
	[DEPENDENCY] = "Dependency",
	[NODES] = "NodeList",
	[CPUS] = "NumCPUs",
	[NODE_COUNT] = "NumNodes",
	[MAX_NODES] = "MaxNodes",
	[TASKS] = "NumTasks",
	[TASKS_PER_NODE] = "NTPerNode",
	[MIN_MEMORY] = "MinMemory",
	[OVERSUBSCRIBE] = "OverSubscribe",
	[CONSTRAINT] = "Feature",
	[REQUIRED_NODES] = "ReqNodes",
	[EXCLUDED_NODES] = "ExcNodes",
	[PRIORITY] = "PriorityLong",
	[COMMENT] = "Comment",
	[TRES_PER_TASK] = "tres-per-task",
	[TRES] = "tres-alloc",
	[TRES_PER_JOB] = "tres-per-job",
	[TRES_PER_NODE] = "tres-per-node",
	[START] = "StartTime",
	[ELAPSED] = "TimeUsed",
	[LIMIT] = "TimeLimit",
	[NOTE] = "system_comment",
	[SUBMIT] = "SubmitTime",
	[END] = "EndTime",
	[RESTARTS] = "RestartCnt",
};

/* The value of squeue's --Format that jobs_parse() reads; to be freed. */
static char *_format(const char *separator)
{
	char *format = ht_format("%s", "");

	for (int i = 0; i < FIELDS; i++) {
		char *longer = ht_format(
			"%s%s%s:%d%s", format, i ? "," : "", field_names[i],
			(i == NAME) ? JOB_NAME_WIDTH : 0, separator);

		free(format);
		format = longer;
	}
	return format;
}

/* The leading number; 0 for "N/A". */
static uint32_t _number(const char *text)
{
	return (uint32_t) strtoul(text, NULL, 10);
}

static char *_text(const char *text)
{
	return ht_strdup(strcmp(text, "(null)") ? text : "");
}

static double _moment(const char *text)
{
	struct tm parts = { .tm_isdst = -1 };

	return strptime(text, "%Y-%m-%dT%H:%M:%S", &parts)
		       ? (double) mktime(&parts)
		       : 0;
}

static ht_state_t _state(const char *name)
{
	static const struct {
		const char *names;
		ht_state_t state;
	} states[] = {
		{ "PENDING,REQUEUED,REQUEUE_HOLD,REQUEUE_FED,RESV_DEL_HOLD,"
		  "SPECIAL_EXIT",
		  HT_PENDING },
		{ "SUSPENDED,STOPPED", HT_SUSPENDED },
		/* How a COMPLETING job ended is not shown yet. */
		{ "COMPLETED,COMPLETING,STAGE_OUT", HT_COMPLETED },
		{ "FAILED,NODE_FAIL,BOOT_FAIL,OUT_OF_MEMORY", HT_FAILED },
		{ "CANCELLED,PREEMPTED,REVOKED", HT_CANCELLED },
		{ "TIMEOUT,DEADLINE", HT_TIMEOUT },
	};

	for (size_t i = 0; i < HT_COUNT(states); i++)
		if (ht_list_has(states[i].names, ',', name))
			return states[i].state;
	return HT_RUNNING;
}

static char *_text_or_null(const char *text)
{
	return (*text && (strcmp(text, "(null)") != 0)) ? ht_strdup(text)
							: NULL;
}

/* 0 for "UNLIMITED" and the like. */
static double _seconds(const char *text)
{
	double seconds;

	return ht_parse_duration(text, 60, &seconds) ? seconds : 0;
}

/*
 * The first accelerator of the list, with its type if the list repeats it so.
 */
static void _read_gpus(ht_request_t *request, const char *list, ht_per_t per,
		       const ht_settings_t *settings)
{
	ht_request_t found = *request;
	bool had_gpus = request->gpus;
	ht_tres_t tres;

	while (!had_gpus && ht_tres_next(&list, &tres))
		if (ht_request_set_gres(&found, &tres, per, settings) &&
		    (strlen(found.gpu) > strlen(request->gpu)))
			*request = found;
}

static double _megabytes(const char *list)
{
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres))
		if (!strcmp(tres.name, "mem"))
			return fmax(0, fmin(ht_tres_count(&tres) / (1 << 20),
					    1e12));
	return 0;
}

/* squeue gives totals, which are shared out evenly. */
static ht_request_t _read_request(char *const *field, bool started,
				  const ht_settings_t *settings)
{
	uint32_t nodes = HT_MAX(_number(field[NODE_COUNT]), 1),
		 cpus = HT_MAX(_number(field[CPUS]), 1),
		 tasks = started ? nodes : HT_MAX(_number(field[TASKS]), nodes);
	double megabytes = _megabytes(field[TRES]);
	ht_request_t request = {
		.cpus_per_task = (uint16_t) fmin(ceil((double) cpus / tasks),
						 HT_MAX_TASK_CPUS),
		.exclusive = !strcmp(field[OVERSUBSCRIBE], "NO"),
	};

	if (!started) {
		request.nodes = nodes;
		request.max_nodes = _number(field[MAX_NODES]);
		request.tasks = (tasks > nodes) ? tasks : 0;
		request.tasks_per_node =
			HT_MIN(_number(field[TASKS_PER_NODE]), tasks);
		_read_gpus(&request, field[TRES_PER_TASK], HT_PER_TASK,
			   settings);
	}
	_read_gpus(&request, field[TRES_PER_NODE], HT_PER_NODE, settings);
	_read_gpus(&request, field[TRES_PER_JOB], HT_PER_JOB, settings);
	_read_gpus(&request, field[TRES], HT_PER_JOB, settings);
	if (started && (request.gpus_per == HT_PER_JOB)) {
		request.gpus = (request.gpus + nodes - 1) / nodes;
		request.gpus_per = HT_PER_NODE;
	}
	/*
	 * A pending job's total is only Slurm's guess, unless it stated some.
	 */
	if (started || request.gpus || _number(field[MIN_MEMORY])) {
		request.memory_mb =
			(uint64_t) (megabytes / (request.tasks ? cpus : nodes));
		request.memory_per = (request.tasks || !request.memory_mb)
					     ? HT_PER_CPU
					     : HT_PER_NODE;
	}
	return request;
}

/* An engine's job is called by its kind and sample: its name may be a UUID. */
static void _name_task(queued_job_t *job, const char *comment)
{
	ht_identity_t identity = ht_identify(
		&(ht_job_texts_t){ .name = job->name, .comment = comment },
		&job->hint);

	if (!*job->hint.task && identity.tool)
		snprintf(job->hint.task, sizeof(job->hint.task), "%.31s%s%.31s",
			 identity.kind, *identity.sample ? "." : "",
			 identity.sample);
}

static queued_job_t _read_job(char *const *field, const ht_settings_t *settings)
{
	char *name_end = field[NAME] + strlen(field[NAME]);
	queued_job_t job = {
		.id = _number(field[ID]),
		.het_id = _number(field[HET_ID]),
		.het_offset = _number(field[HET_OFFSET]),
		.uid = _number(field[UID]),
		.user = _text(field[USER]),
		.partitions = _text(field[PARTITION]),
		.state = _state(field[STATE]),
		.state_name = _text(field[STATE]),
		.reason = _text(field[REASON]),
		.dependency = _text(field[DEPENDENCY]),
		.nodes = _text(field[NODES]),
		.node_count = HT_MAX(_number(field[NODE_COUNT]), 1),
		.constraint = _text_or_null(field[CONSTRAINT]),
		.nodelist = _text_or_null(field[REQUIRED_NODES]),
		.exclude = _text_or_null(field[EXCLUDED_NODES]),
		.priority = _number(field[PRIORITY]),
		.hint = ht_hint_parse(field[COMMENT]),
		.submit = _moment(field[SUBMIT]),
		.start = _moment(field[START]),
		.end = _moment(field[END]),
		.restarts = _number(field[RESTARTS]),
		.elapsed = _seconds(field[ELAPSED]),
		.limit = _seconds(field[LIMIT]),
		.tasks = 1,
	};

	while ((name_end > field[NAME]) && (name_end[-1] == ' '))
		name_end--;
	job.name = ht_strndup(field[NAME], name_end - field[NAME]);
	_name_task(&job, field[COMMENT]);
	job.request = _read_request(field, job.state != HT_PENDING, settings);
	job.has_note = ht_note_parse(field[NOTE], &job.note);
	job.newer_note = !job.has_note && ht_note_is_ours(field[NOTE]);
	return job;
}

/* squeue --array prints a record once for each of its tasks. */
static void _add_row(job_list_t *list, char *const *field,
		     const ht_settings_t *settings)
{
	bool in_array = (strcmp(field[TASK], "N/A") != 0);
	queued_job_t *job = list->count ? &list->jobs[list->count - 1] : NULL;

	if (!in_array || !job || !job->array_id ||
	    (job->id != _number(field[ID]))) {
		HT_PUSH(list->jobs, list->count, _read_job(field, settings));
		job = &list->jobs[list->count - 1];
		job->array_id = in_array ? _number(field[ARRAY_ID]) : 0;
		job->tasks = !in_array;
	}
	if (in_array)
		HT_PUSH(job->indices, job->tasks, _number(field[TASK]));
}

static int _by_id(const void *left, const void *right)
{
	return HT_COMPARE(((const queued_job_t *) left)->id,
			  ((const queued_job_t *) right)->id);
}

static int _by_id_then_task(const void *left, const void *right)
{
	const queued_job_t *a = left, *b = right;

	return ((a->id == b->id) && a->indices && b->indices)
		       ? HT_COMPARE(a->indices[0], b->indices[0])
		       : _by_id(a, b);
}

void jobs_sort(job_list_t *list)
{
	if (list->count)
		qsort(list->jobs, list->count, sizeof(*list->jobs),
		      _by_id_then_task);
}

/* Under ASan, strstr() measures all the rest of the text at each call. */
static char *_find(char *text, const char *separator)
{
	while ((text = strchr(text, *separator)) &&
	       (strncmp(text, separator, strlen(separator)) != 0))
		text++;
	return text;
}

int jobs_parse(job_list_t *list, char *text, const char *separator,
	       const ht_settings_t *settings, ht_error_t *error)
{
	for (size_t row = 1; *text; row++) {
		char *field[FIELDS];

		for (int i = 0; i < FIELDS; i++) {
			size_t skip =
				(i == NAME) ? strnlen(text, JOB_NAME_WIDTH) : 0;
			char *end = _find(text + skip, separator);

			if (!end)
				return HT_FAIL(error,
					       "squeue's row %zu lacks %s", row,
					       field_names[i]);
			field[i] = text;
			*end = '\0';
			text = end + strlen(separator);
		}
		if ((*text++ != '\n') || !_number(field[ID]))
			return HT_FAIL(error, "squeue's row %zu is no job",
				       row);
		_add_row(list, field, settings);
	}
	jobs_sort(list);
	return 0;
}

static char *_squeue(const char *user, const char *option, const char *format,
		     ht_error_t *error)
{
	return command_output(COMMAND("squeue", "--noheader", "--all",
				      "--local", "--states=all", option,
				      "--Format", format,
				      user ? "--user" : NULL, user),
			      NULL, error);
}

/* --array hides the "%4" of an array's tasks, so that takes a second look. */
static void _load_throttles(job_list_t *list, const char *user)
{
	ht_error_t error;
	size_t first = 0;
	char *text, *rest;

	while ((first < list->count) && (list->jobs[first].tasks == 1))
		first++;
	if (first == list->count)
		return;
	setenv("SLURM_BITSTR_LEN", "0", 1);
	rest = text = _squeue(user, "--states=pending",
			      "JobID:0|,ArrayTaskID:0", &error);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		queued_job_t key = { .id = _number(line) }, *job;
		const char *percent = strchr(line, '%');

		if (percent && (job = bsearch(&key, list->jobs, list->count,
					      sizeof(key), _by_id)))
			job->throttle = _number(percent + 1);
	}
	free(text);
}

int jobs_load(job_list_t *list, uid_t uid, const ht_settings_t *settings,
	      ht_error_t *error)
{
	char separator[sizeof("|0123456789abcdef|")], *format, *text;
	char number[16], *user = (uid == JOBS_OF_ALL) ? NULL : number;
	uint64_t secret;
	int failed;

	if (getentropy(&secret, sizeof(secret)))
		return HT_FAIL(error, "cannot get random bytes");
	snprintf(separator, sizeof(separator), "|%016" PRIx64 "|", secret);
	snprintf(number, sizeof(number), "%u", uid);
	format = _format(separator);
	text = _squeue(user, "--array", format, error);
	failed = !text || jobs_parse(list, text, separator, settings, error);
	free(text);
	free(format);
	if (failed)
		return -1;
	_load_throttles(list, user);
	return 0;
}

void jobs_free(job_list_t *list)
{
	for (size_t i = 0; i < list->count; i++) {
		queued_job_t *job = &list->jobs[i];

		free(job->indices);
		free(job->user);
		free(job->name);
		free(job->partitions);
		free(job->state_name);
		free(job->reason);
		free(job->dependency);
		free(job->nodes);
		free(job->constraint);
		free(job->nodelist);
		free(job->exclude);
	}
	free(list->jobs);
	memset(list, 0, sizeof(*list));
}

/* Moves the record's tasks from that place on into a new record. */
static void _cut_record(job_list_t *list, size_t record, uint32_t place)
{
	queued_job_t *array = &list->jobs[record], rest = *array;
	char **texts[] = { &rest.user,	     &rest.name,       &rest.partitions,
			   &rest.state_name, &rest.reason,     &rest.dependency,
			   &rest.nodes,	     &rest.constraint, &rest.nodelist,
			   &rest.exclude };

	if (!place || (place == array->tasks))
		return;
	for (size_t i = 0; i < HT_COUNT(texts); i++)
		*texts[i] = ht_strdup(*texts[i]);
	rest.tasks -= place;
	rest.indices =
		memcpy(ht_alloc(rest.tasks, sizeof(uint32_t)),
		       array->indices + place, rest.tasks * sizeof(uint32_t));
	array->tasks = place;
	HT_PUSH(list->jobs, list->count, rest);
}

void jobs_split_task(job_list_t *list, const job_ref_t *task)
{
	for (size_t i = list->count; (task->kind == '_') && i--;) {
		uint32_t place = 0;

		if ((list->jobs[i].tasks == 1) ||
		    !job_ref_matches(task, &list->jobs[i]))
			continue;
		while (list->jobs[i].indices[place] != task->index)
			place++;
		_cut_record(list, i, place + 1);
		_cut_record(list, i, place);
		return;
	}
}
