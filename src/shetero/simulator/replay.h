/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plays Slurm's part, event by event, round the plugin's own policy. */
#pragma once

#include "src/common/learn/history.h"
#include "src/common/stats/tally.h"
#include "src/shetero/formats/history/trace.h"

typedef enum {
	POLICY_STOCK,
	POLICY_TUNED, /* among nodes of one Weight, the fastest first */
	POLICY_HETERO,
	POLICY_ONE_CLASS, /* tuned, and no job mixes speeds unless it must */
	POLICY_COUNT
} policy_t;

/*
 * What became of one job. The caller sets the first two, and zeroes the rest.
 */
typedef struct {
	bool awaited; /* the replay stops once all such jobs have ended */
	/*
	 * NULL, or one for each class: when the job would end there, as seen
	 * when its turn first came. It stays 0 for a class that cannot run it.
	 */
	double *class_ends;
	double start;
	double end; /* 0 if it never ran */
	bool overran; /* it was killed at its limit, though it once completed */
	double billed;
	/* Seconds x the factors of its GPUs, or else of its CPUs. */
	double held;
	const ht_variant_t *variant; /* NULL if it has none */
} job_result_t;

typedef struct {
	const trace_t *trace;
	/* The jobs to replay; an "end" of 0 is the trace's. */
	size_t first;
	size_t end;
	policy_t policy;
	const ht_settings_t *settings; /* NULL: the site's */
	/* Seconds for which a job holds its nodes, on top of its work. */
	double launch;
	/* Without a hand-off, passes are this far apart; 0 for no delay. */
	double tick;
	bool fair_share; /* users go by their recent usage, least first */
	/*
	 * For a quick answer. Later jobs wait outside a queue of so many ready
	 * ones, if that is not 0. A coarse run time is rounded by up to 1%, so
	 * that many jobs end at one moment.
	 */
	size_t max_queued;
	bool coarse;
	bool learns_nothing; /* the estimates stay as they are given */
	double deadline; /* by ht_monotonic(), when it stops; 0 for never */
	job_result_t *results; /* by job of this replay; may be NULL */
	ht_history_t *history; /* NULL: start with nothing learned */
	ht_tally_t *tally; /* may be NULL; a user's uid is the trace's index */
	const char *progress; /* the label of a progress bar, or NULL */
} replay_t;

/* Sums, in seconds. A submission is a workflow, or a job that is in none. */
typedef struct {
	double jobs;
	double wait;
	double submissions;
	double turnaround;
	double workflows;
	double workflow_turnaround;
	double timeouts;
	double billed;
	double joules;
} totals_t;

typedef struct {
	totals_t all;
	totals_t *users; /* by the trace's index; the caller frees it */
	bool cut_short; /* by the deadline */
	double makespan; /* from the first submission to the last end */
} outcome_t;

/* It changes nothing that is const, so replays may run side by side. */
outcome_t replay_run(const replay_t *replay);

void totals_add(totals_t *sum, const totals_t *part);
