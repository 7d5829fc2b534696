/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The log of a run: a JSON object a line, only ever appended to. */
#pragma once

#include "src/common/base/json.h"
#include "src/shetero/runner/tasks.h"

#define JOURNAL_FORMAT "shetero-run"
#define JOURNAL_VERSION 1

/* With fd -1, nothing is logged. */
typedef struct {
	int fd;
	const char *path;
} journal_t;

/*
 * Locks the log and begins a run in it. With "resume", marks the tasks that it
 * shows as done. A file that is not such a log is refused, and left as it is.
 */
int journal_open(journal_t *journal, const char *path, bool resume,
		 task_list_t *list, ht_error_t *error);

/* Marks as skipped the tasks done since the last run that was not resumed. */
int journal_replay(FILE *file, const char *name, task_list_t *list,
		   ht_error_t *error);

/* "nodes" may be NULL, and "exit_code" is -1 if there is none. */
void journal_add(journal_t *journal, const task_t *task, const char *outcome,
		 const char *nodes, int exit_code);

void journal_close(journal_t *journal);
