/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The log of a run: a JSON object a line, only ever appended to. */
#pragma once

#include "src/common/base/json.h"
#include "src/shetero/runner/tasks.h"

#define RUNLOG_FORMAT "shetero-run"
#define RUNLOG_VERSION 1

/* With fd -1, nothing is logged. */
typedef struct {
	int fd;
	const char *path;
} runlog_t;

/*
 * Locks the log and begins a run in it. With "resume", marks the tasks that it
 * shows as done. A file that is not such a log is refused, and left as it is.
 */
int runlog_open(runlog_t *runlog, const char *path, bool resume,
		task_list_t *list, ht_error_t *error);

/* Marks as skipped the tasks done since the last run that was not resumed. */
int runlog_replay(FILE *file, const char *name, task_list_t *list,
		  ht_error_t *error);

/* "nodes" may be NULL, and "exit_code" is -1 if there is none. */
void runlog_add(runlog_t *runlog, const task_t *task, const char *outcome,
		const char *nodes, int exit_code);

void runlog_close(runlog_t *runlog);
