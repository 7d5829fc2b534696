/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The line that the plugin keeps in a job's SystemComment:
 *
 *     hetero: waits for n7 to end 12 s sooner [v1 do=wait wf=31 ...]
 *
 * The sentence is for people. The fields are for shetero, and for a later
 * controller, which finds Slurm's own priority there after a crash.
 *
 * What others write there follows the note. Only a note at the very start is
 * believed, since their text may quote a user's.
 */
#pragma once

#include "src/common/learn/history.h"
#include "src/common/model/job.h"

#define HT_NOTE_CLASSES 6
#define HT_NOTE_NAME_SIZE 96

typedef enum {
	HT_DECISION_STOCK, /* left to Slurm */
	HT_DECISION_BLOCKED, /* its dependencies are not met */
	HT_DECISION_DEAD, /* and never will be */
	HT_DECISION_HELD,
	HT_DECISION_QUEUED, /* ready; takes the best node that is free */
	HT_DECISION_WAIT, /* for a busy node on which it ends sooner */
	HT_DECISION_LIMIT, /* it would hit its time limit on the free nodes */
	HT_DECISION_YIELD, /* leaves a fast node to a job that gains from it */
	HT_DECISION_PLACED, /* started on the best node that was free */
	HT_DECISION_WAITED, /* started on the class that it waited for */
	HT_DECISION_GAVE_UP, /* waited, then started elsewhere */
	HT_DECISIONS
} ht_decision_t;

/* Why a job that has started is not on better nodes that had room for it. */
typedef enum {
	HT_KEPT_BY_NOTHING, /* there were none */
	HT_KEPT_BY_WEIGHT,
	HT_KEPT_BY_BILLING,
	HT_KEPT_BY_MODE, /* hetero only observes */
} ht_kept_by_t;

/* Times are seconds; "began" and "at" count from the epoch. */
typedef struct {
	ht_decision_t decision;
	ht_reason_t reason; /* why it is not steered, or may not wait */
	ht_kept_by_t kept_by;
	bool observed; /* hetero_mode=observe: nothing was acted on */
	double at; /* when it was decided; 0 for a job that is not ready */
	char node[HT_NOTE_NAME_SIZE]; /* awaited, or run on; "" if neither */
	double gain; /* how much sooner it ends by waiting */
	double max_wait; /* the bound on that wait */
	uint32_t parallel; /* 1 if it waits for several nodes of like speed */

	ht_workflow_progress_t progress; /* "done" and "began" are as of "at" */
	double rank; /* higher goes first within the workflow */
	double path; /* its longest chain to the end, on the fastest nodes */
	ht_tool_t tool; /* whose run the workflow is */
	double tail; /* seconds at factor 1 that follow it, but are not queued
		      */

	double relative_input; /* as in ht_estimate_t */
	double work; /* one task's seconds at factor 1 */
	double run_time; /* expected on "node" */
	ht_source_t source;
	uint32_t samples;

	/* Seconds from "at" until it would end on each class, soonest first. */
	struct {
		char name[HT_NOTE_NAME_SIZE];
		double finish;
	} classes[HT_NOTE_CLASSES];
	size_t class_count;

	/* Both 0 unless hetero has changed the job's priority. */
	uint32_t stock_priority;
	uint32_t written_priority;
} ht_note_t;

/* The caller frees the line. */
char *ht_note_format(const ht_note_t *note);

/* Whether the comment begins with a line of hetero's, of any version. */
bool ht_note_is_ours(const char *comment);

/*
 * The comment with "line" in place of hetero's part. Either may be NULL, and so
 * is the result if nothing is left. The caller frees it.
 */
char *ht_note_replace(const char *comment, const char *line);

/* Fails for NULL, for others' text and for a later version's. */
bool ht_note_parse(const char *comment, ht_note_t *note);

const char *ht_decision_name(ht_decision_t decision);
const char *ht_kept_by_name(ht_kept_by_t cause);

/*
 * A held job with the hint "probe" gets this instead of a note, followed by
 * "version=V mode=M", by " unordered=SETTING" if one of Slurm's forbids writing
 * priorities, and by " drift=NODE:RATIO:SAMPLES" for each drifted node.
 */
#define HT_STATUS_PREFIX "hetero: status v1 "
