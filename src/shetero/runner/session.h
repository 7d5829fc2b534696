/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one "shetero run", which its parts share. */
#pragma once

#include "src/shetero/runner/planner.h"
#include "src/shetero/runner/protocol.h"
#include "src/shetero/runner/runlog.h"

typedef struct {
	const char *name; /* of the list, for messages */
	const char *output_dir; /* NULL: each task's output is printed whole */
	ht_balance_method_t method;
	unsigned retries;
	bool no_requeue;
	bool quiet;
	double node_timeout;
} session_options_t;

/* The srun that runs a node's worker, and the pipes to it. */
typedef struct {
	pid_t pid; /* 0 once it has ended */
	int to;
	int from;
	int errors; /* a spool of its stderr */
	protocol_buffer_t sending;
	protocol_buffer_t receiving;
	int outputs[2]; /* of the task that is being reported */
	double silence;
	bool gres_refused;
} link_t;

/* How a step asks for GPUs on this node; the count follows. */
static inline const char *link_gpu_option(const link_t *link)
{
	return link->gres_refused ? "--gpus=" : "--gres=gpu:";
}

/* The srun of a task that runs as a step. */
typedef struct {
	pid_t pid;
	attempt_t *attempt;
	int outputs[2];
} step_t;

typedef struct {
	session_options_t options;
	run_nodes_t nodes;
	runlog_t runlog;
	link_t *links; /* by node */
	step_t *steps;
	size_t step_count;

	size_t unfinished; /* pending or running */
	size_t retried;
	double work_left;
	bool changed; /* since the last plan */
	int stop_signal; /* why the run ends early; else 0 */
	double seconds;
} session_t;

static inline unsigned task_attempt_number(const task_t *task)
{
	return 1 + task->failures + task->interruptions;
}

/* Ends the program if a task needs more than the allocation has. */
void session_check_needs(const session_t *session);
int session_exit_code(const session_t *session);
