/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/runlog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/shetero/cli.h"
#include "src/shetero/runner/process.h"

#define FIRST_BYTES "{\"format\":\"" RUNLOG_FORMAT "\""

typedef struct {
	uint64_t *keys;
	size_t count;
} done_t;

static int _by_value(const void *left, const void *right)
{
	return HT_COMPARE(*(const uint64_t *) left, *(const uint64_t *) right);
}

static int _replay_record(const json_object *record, done_t *done,
			  ht_error_t *error)
{
	const char *key = ht_json_get_text(record, "key");
	const char *outcome = ht_json_get_text(record, "outcome");

	if (ht_json_get_text(record, "format")) {
		double version = ht_json_get_number(record, "version", 0);

		if (version != RUNLOG_VERSION)
			return HT_FAIL(error,
				       "the log has version %g, but this "
				       "shetero reads version %d",
				       version, RUNLOG_VERSION);
		if (!json_object_get_boolean(ht_json_member(record, "resumed",
							    json_type_boolean)))
			done->count = 0;
	} else if (key && outcome && !strcmp(outcome, "done")) {
		HT_PUSH(done->keys, done->count, strtoull(key, NULL, 16));
	}
	return 0;
}

int runlog_replay(FILE *file, const char *name, task_list_t *list,
		  ht_error_t *error)
{
	size_t capacity = 0, number = 0;
	done_t done = { 0 };
	char *line = NULL;
	int rc = 0;

	/* A record that was cut short does not parse; its task runs again. */
	while (!rc && (getline(&line, &capacity, file) >= 0)) {
		json_object *record = json_tokener_parse(line);

		number++;
		if (_replay_record(record, &done, error))
			rc = HT_FAIL(error, "%s:%zu: %s", name, number,
				     error->text);
		json_object_put(record);
	}
	if (!rc && ferror(file))
		rc = HT_FAIL(error, "cannot read %s: %s", name,
			     strerror(errno));
	if (!rc && done.count) {
		qsort(done.keys, done.count, sizeof(*done.keys), _by_value);
		for (size_t i = 0; i < list->count; i++)
			if (bsearch(&list->tasks[i].key, done.keys, done.count,
				    sizeof(*done.keys), _by_value))
				list->tasks[i].state = TASK_SKIPPED;
	}
	free(done.keys);
	free(line);
	return rc;
}

static bool _append(runlog_t *runlog, json_object *record)
{
	char *line = ht_format("%s\n", ht_json_line(record));
	bool written = process_write(runlog->fd, line, strlen(line));

	free(line);
	json_object_put(record);
	return written;
}

static int _begin(runlog_t *runlog, bool resume, ht_error_t *error)
{
	off_t size = lseek(runlog->fd, 0, SEEK_END);
	json_object *header = json_object_new_object();
	char last = '\n';

	if ((size > 0) && (pread(runlog->fd, &last, 1, size - 1) == 1) &&
	    (last != '\n'))
		process_write(runlog->fd, "\n", 1);
	ht_json_set_text(header, "format", RUNLOG_FORMAT);
	ht_json_set_integer(header, "version", RUNLOG_VERSION);
	ht_json_set_bool(header, "resumed", resume);
	ht_json_set_text(header, "job", getenv("SLURM_JOB_ID"));
	ht_json_set_number(header, "time", ht_wall_time());
	if (!_append(runlog, header))
		return HT_FAIL(error, "cannot write %s: %s", runlog->path,
			       strerror(errno));
	return 0;
}

static int _examine(runlog_t *runlog, bool resume, task_list_t *list,
		    ht_error_t *error)
{
	char start[sizeof(FIRST_BYTES)] = "";
	ssize_t length;
	FILE *file;
	int rc;

	/* Some shared file systems have no locks; that is no reason to stop. */
	if (flock(runlog->fd, LOCK_EX | LOCK_NB) && (errno == EWOULDBLOCK))
		return HT_FAIL(error, "another run is using the log %s",
			       runlog->path);
	length = pread(runlog->fd, start, sizeof(start) - 1, 0);
	if ((length > 0) && (memcmp(start, FIRST_BYTES, length) != 0))
		return HT_FAIL(error, "%s is not a log of \"shetero run\"",
			       runlog->path);
	if (!resume || (length <= 0))
		return 0;
	if (!(file = fdopen(dup(runlog->fd), "r")))
		return HT_FAIL(error, "cannot read %s: %s", runlog->path,
			       strerror(errno));
	rc = runlog_replay(file, runlog->path, list, error);
	fclose(file);
	return rc;
}

int runlog_open(runlog_t *runlog, const char *path, bool resume,
		task_list_t *list, ht_error_t *error)
{
	runlog->path = path;
	runlog->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (runlog->fd < 0)
		return HT_FAIL(error, "cannot open the log %s: %s", path,
			       strerror(errno));
	if (_examine(runlog, resume, list, error) ||
	    _begin(runlog, resume, error)) {
		runlog_close(runlog);
		return -1;
	}
	return 0;
}

void runlog_add(runlog_t *runlog, const task_t *task, const char *outcome,
		const char *nodes, int exit_code)
{
	json_object *record;
	char key[20];

	if (runlog->fd < 0)
		return;
	record = json_object_new_object();
	snprintf(key, sizeof(key), "%016" PRIx64, task->key);
	ht_json_set_integer(record, "line", (int64_t) task->line);
	ht_json_set_text(record, "key", key);
	ht_json_set_text(record, "outcome", outcome);
	ht_json_set_text(record, "nodes", nodes);
	ht_json_set_number(record, "exit_code",
			   (exit_code < 0) ? NAN : exit_code);
	ht_json_set_number(record, "seconds",
			   (exit_code < 0) ? NAN : task->seconds);
	ht_json_set_number(record, "time", ht_wall_time());
	ht_json_set_text(record, "command", task->command);
	if (!_append(runlog, record)) {
		cli_warn("cannot write %s: %s; --resume would repeat the tasks "
			 "that end from now on",
			 runlog->path, strerror(errno));
		runlog_close(runlog);
	}
}

void runlog_close(runlog_t *runlog)
{
	if (runlog->fd >= 0)
		close(runlog->fd);
	runlog->fd = -1;
}
