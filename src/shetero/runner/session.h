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

/* The srun that carries a node's worker. */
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
	link_t *links; /* by host */
	step_t *steps;
	size_t step_count;

	size_t unfinished; /* pending or running */
	size_t retried;
	double work_left;
	bool changed; /* since the last plan */
	int stop_signal; /* why the run ends early; else 0 */
	double seconds;
} session_t;

/* loop.c: runs the fleet's tasks until none is left, or until a signal. */
void session_run(session_t *session);

/* links.c */
void link_open(session_t *session, uint32_t index);
void link_send_task(session_t *session, const attempt_t *attempt);
void link_receive(session_t *session, uint32_t index);
/* Asks the worker to stop its tasks and end. */
void link_hang_up(link_t *link);
/* Gives the node up, with all that runs on it. "cause" may be NULL. */
void link_lose(session_t *session, uint32_t index, const char *cause);
void link_close(link_t *link);

/* steps.c */
void step_start(session_t *session, attempt_t *attempt);
void step_ended(session_t *session, pid_t pid, int status);

/* outcome.c. The first two free the attempt. */
void outcome_ended(session_t *session, attempt_t *attempt, int exit_code,
		   double seconds, int outputs[2]);
void outcome_interrupted(session_t *session, attempt_t *attempt);
/* Fails the pending tasks that the remaining nodes cannot run. */
void outcome_fail_unrunnable(session_t *session);
/* "n1,n2", which the caller frees. */
char *attempt_nodes(const session_t *session, const attempt_t *attempt);

static inline unsigned task_attempt_number(const task_t *task)
{
	return 1 + task->failures + task->interruptions;
}

/* summary.c */
void summary_print(const session_t *session);
json_object *summary_json(const session_t *session);
