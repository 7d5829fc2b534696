/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads squeue's output. A job's name may hold any byte, so no character can
 * separate the fields: the separator is a random word, and the name, the only
 * free text that is asked for, has a fixed width besides.
 */
#include "src/shetero/slurm/queue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include "src/common/base/text.h"
#include "src/shetero/slurm/command.h"
#include "src/shetero/slurm/site.h"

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
	TRES,
	TRES_PER_JOB,
	TRES_PER_NODE,
	START,
	ELAPSED,
	LIMIT,
	NOTE,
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
	[TRES] = "tres-alloc",
	[TRES_PER_JOB] = "tres-per-job",
	[TRES_PER_NODE] = "tres-per-node",
	[START] = "StartTime",
	[ELAPSED] = "TimeUsed",
	[LIMIT] = "TimeLimit",
	[NOTE] = "system_comment",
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

/* Reads "gres/gpu:a100=2" or "gres:gpu:a100:2" out of a list. */
static void _read_gpus(queued_job_t *job, char *list, uint32_t times)
{
	for (char *entry; (entry = strsep(&list, ","));) {
		uint64_t count = 1;

		if (ht_after_prefix(entry, "gres") && entry[strlen("gres")])
			entry += strlen("gres/");
		if (strcmp(strsep(&entry, ":="), "gpu") != 0)
			continue;
		if (!*job->gpu)
			snprintf(job->gpu, sizeof(job->gpu), "gpu");
		for (const char *word; (word = strsep(&entry, ":="));)
			if (entry || !ht_parse_unsigned(word, &count))
				snprintf(job->gpu, sizeof(job->gpu), "gpu:%s",
					 word);
		job->gpus = HT_MAX(job->gpus, (uint32_t) count * times);
	}
}

static queued_job_t _read_job(char *const *field)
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
		.cpus = HT_MAX(_number(field[CPUS]), 1),
		.start = _moment(field[START]),
		.elapsed = site_seconds(field[ELAPSED]),
		.limit = site_seconds(field[LIMIT]),
		.tasks = 1,
	};

	while ((name_end > field[NAME]) && (name_end[-1] == ' '))
		name_end--;
	job.name = ht_strndup(field[NAME], name_end - field[NAME]);
	_read_gpus(&job, field[TRES], 1);
	_read_gpus(&job, field[TRES_PER_JOB], 1);
	_read_gpus(&job, field[TRES_PER_NODE], _number(field[NODE_COUNT]));
	job.has_note = ht_note_parse(field[NOTE], &job.note);
	job.newer_note = !job.has_note && ht_note_is_ours(field[NOTE]);
	return job;
}

/* squeue --array prints a record once for each of its tasks. */
static void _add_row(job_list_t *list, char *const *field)
{
	bool in_array = (strcmp(field[TASK], "N/A") != 0);
	queued_job_t *job = list->count ? &list->jobs[list->count - 1] : NULL;

	if (!in_array || !job || !job->array_id ||
	    (job->id != _number(field[ID]))) {
		HT_PUSH(list->jobs, list->count, _read_job(field));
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

/* Under ASan, strstr() measures all the rest of the text at each call. */
static char *_find(char *text, const char *separator)
{
	while ((text = strchr(text, *separator)) &&
	       (strncmp(text, separator, strlen(separator)) != 0))
		text++;
	return text;
}

int jobs_parse(job_list_t *list, char *text, const char *separator,
	       ht_error_t *error)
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
		_add_row(list, field);
	}
	if (list->count)
		qsort(list->jobs, list->count, sizeof(*list->jobs), _by_id);
	return 0;
}

static char *_squeue(const char *users, const char *option, const char *format,
		     ht_error_t *error)
{
	/* Without users, the list ends early. */
	return command_output(COMMAND("squeue", "--noheader", "--all",
				      "--local", "--states=all", option,
				      "--Format", format,
				      users ? "--user" : NULL, users),
			      NULL, error);
}

/* --array hides the "%4" of an array's tasks, so that takes a second look. */
static void _load_throttles(job_list_t *list, const char *users)
{
	ht_error_t error;
	size_t first = 0;
	char *text, *rest;

	while ((first < list->count) && (list->jobs[first].tasks == 1))
		first++;
	if (first == list->count)
		return;
	setenv("SLURM_BITSTR_LEN", "0", 1);
	rest = text = _squeue(users, "--states=pending",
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

int jobs_load(job_list_t *list, const char *users, ht_error_t *error)
{
	char separator[sizeof("|0123456789abcdef|")], *format, *text;
	uint64_t secret;
	int failed;

	if (getentropy(&secret, sizeof(secret)))
		return HT_FAIL(error, "cannot get random bytes");
	snprintf(separator, sizeof(separator), "|%016" PRIx64 "|", secret);
	format = _format(separator);
	text = _squeue(users, "--array", format, error);
	failed = !text || jobs_parse(list, text, separator, error);
	free(text);
	free(format);
	if (failed)
		return -1;
	_load_throttles(list, users);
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
	}
	free(list->jobs);
	memset(list, 0, sizeof(*list));
}
