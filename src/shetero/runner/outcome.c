/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/outcome.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/cli.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/runner/process.h"

/* A task that loses its node this often fails, as it may be the cause. */
#define MAX_INTERRUPTIONS 3

char *attempt_nodes(const session_t *session, const attempt_t *attempt)
{
	protocol_buffer_t names = { 0 };

	for (uint32_t i = 0; i < attempt->shape->request.nodes; i++) {
		protocol_append(&names, i ? "," : "");
		protocol_append(&names, session->nodes.items[attempt->nodes[i]]
						.allocated->name);
	}
	return names.bytes;
}

static bool _copy(int from, int to)
{
	char bytes[65536];
	ssize_t length = 0;

	for (off_t at = 0;
	     (from >= 0) &&
	     ((length = pread(from, bytes, sizeof(bytes), at)) > 0);
	     at += length) {
		progress_clear();
		if (!process_write(to, bytes, length))
			return false;
	}
	return !length;
}

/* A task whose output is lost does not count as done, and the run stops. */
static bool _print_output(session_t *session, int outputs[2])
{
	bool printed = _copy(outputs[0], STDOUT_FILENO) &&
		       _copy(outputs[1], STDERR_FILENO);

	if (!printed && !session->stop_signal) {
		cli_warn("cannot write the output: %s", strerror(errno));
		session->stop_signal = SIGPIPE;
	}
	process_close_outputs(outputs);
	return printed;
}

static void _set_state(session_t *session, task_t *task, task_state_t state)
{
	task->state = state;
	session->changed = true;
	if (state == TASK_PENDING)
		return;
	session->unfinished--;
	session->work_left -= task->size;
}

static void _warn(const session_t *session, const task_t *task,
		  const char *what)
{
	progress_clear();
	cli_warn("%s:%zu: %s%s: %.80s", session->options.name, task->line, what,
		 (task->state == TASK_PENDING) ? ", to be run again" : "",
		 task->command);
}

void outcome_ended(session_t *session, attempt_t *attempt, int exit_code,
		   double seconds, int outputs[2])
{
	char *nodes = attempt_nodes(session, attempt);
	task_t *task = attempt->task;
	ht_error_t what;

	run_nodes_record(&session->nodes, attempt, seconds, !exit_code);
	run_nodes_release(&session->nodes, attempt);
	if (!_print_output(session, outputs)) {
		_set_state(session, task, TASK_PENDING);
	} else if (!exit_code) {
		_set_state(session, task, TASK_DONE);
		runlog_add(&session->runlog, task, "done", nodes, 0);
	} else {
		bool again = (task->failures++ < session->options.retries);

		session->retried += again;
		_set_state(session, task, again ? TASK_PENDING : TASK_FAILED);
		runlog_add(&session->runlog, task, again ? "retry" : "failed",
			   nodes, exit_code);
		ht_error_set(&what, "exit code %d on %s", exit_code, nodes);
		_warn(session, task, what.text);
		if (again && !run_nodes_can_run(
				     &session->nodes,
				     &session->nodes.list->shapes[task->shape]))
			outcome_fail_unrunnable(session);
	}
	free(nodes);
}

/* Ends the attempt's srun, if it has one, and ignores how it went. */
static void _abandon_step(session_t *session, const attempt_t *attempt)
{
	for (size_t i = 0; i < session->step_count; i++) {
		if (session->steps[i].attempt == attempt) {
			kill(session->steps[i].pid, SIGTERM);
			session->steps[i].attempt = NULL;
		}
	}
}

void outcome_interrupted(session_t *session, attempt_t *attempt)
{
	char *nodes = attempt_nodes(session, attempt);
	task_t *task = attempt->task;
	bool again = session->stop_signal ||
		     (!session->options.no_requeue &&
		      (++task->interruptions < MAX_INTERRUPTIONS));

	_abandon_step(session, attempt);
	run_nodes_release(&session->nodes, attempt);
	_set_state(session, task, again ? TASK_PENDING : TASK_FAILED);
	runlog_add(&session->runlog, task, again ? "interrupted" : "failed",
		   nodes, -1);
	if (!session->stop_signal) {
		session->retried += again;
		_warn(session, task, "lost its node");
	}
	free(nodes);
}

void outcome_fail_unrunnable(session_t *session)
{
	const task_list_t *list = session->nodes.list;
	bool *possible = ht_alloc(list->shape_count, sizeof(*possible));
	size_t count = 0, first_line = 0;

	for (size_t i = 0; i < list->shape_count; i++)
		possible[i] =
			run_nodes_can_run(&session->nodes, &list->shapes[i]);
	for (size_t i = 0; i < list->count; i++) {
		task_t *task = &list->tasks[i];

		if ((task->state != TASK_PENDING) || possible[task->shape])
			continue;
		_set_state(session, task, TASK_FAILED);
		runlog_add(&session->runlog, task, "failed", NULL, -1);
		if (!count++)
			first_line = task->line;
	}
	if (count)
		cli_warn("%s:%zu: no node is left for this task and %zu more",
			 session->options.name, first_line, count - 1);
	free(possible);
}
