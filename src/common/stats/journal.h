/* SPDX-License-Identifier: GPL-2.0-or-later */
/* jobs.jsonl: one line of JSON for each job and each workflow that ended. */
#pragma once

#include <stdio.h>

#include "src/common/base/error.h"
#include "src/common/stats/record.h"

#define HT_JOURNAL_FILE "jobs.jsonl"
#define HT_JOURNAL_VERSION 1
/* Older lines are in jobs.jsonl.1 and so on, up to this. */
#define HT_JOURNAL_KEEP 9
#define HT_JOURNAL_MAX_LINE (16 << 20)

/* A line with its newline, which the caller frees. */
char *ht_journal_job_line(const ht_job_record_t *job);
char *ht_journal_workflow_line(const ht_workflow_record_t *workflow);

/* Either may be NULL. A record and its text last for that call only. */
typedef struct {
	void (*job)(void *context, const ht_job_record_t *job);
	void (*workflow)(void *context, const ht_workflow_record_t *workflow);
	void *context;
} ht_journal_visitor_t;

/*
 * Passes on each record; "name" is for messages. A damaged line, as a crash may
 * leave, goes to "problems" and is skipped. Fails on a read error, a newer
 * version, an overlong line, or a file that does not look like a journal.
 */
int ht_journal_read(FILE *file, const char *name,
		    const ht_journal_visitor_t *visitor,
		    const ht_problems_t *problems, ht_error_t *error);
