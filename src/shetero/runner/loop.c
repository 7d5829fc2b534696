/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/loop.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/runner/links.h"
#include "src/shetero/runner/outcome.h"
#include "src/shetero/runner/process.h"
#include "src/shetero/runner/steps.h"

/* Plans are this many times their CPU cost apart; fewer if a node is idle. */
#define PLAN_SPACING 50
#define URGENT_PLAN_SPACING 2
#define LONGEST_WAIT 1.0
#define SHORTEST_QUIET_WAIT 0.02
/* The first tasks wait this long for the workers that are slower to start. */
#define START_GRACE 3.0
/* A starting worker gets this many node timeouts, as a prolog may run first. */
#define START_TIMEOUTS 5
#define SHUTDOWN_SECONDS 15.0

typedef struct {
	session_t *session;
	planner_t planner;
	int signals;
	struct pollfd *watched;
	double started;
	double last_change;
	double last_plan;
	double plan_cost;
	bool plan_is_old;
} loop_t;

static bool _may_begin(const loop_t *loop, double now)
{
	const run_nodes_t *nodes = &loop->session->nodes;

	for (size_t i = 0; i < nodes->count; i++)
		if (nodes->items[i].state == NODE_STARTING)
			return now > loop->started + START_GRACE;
	return true;
}

static bool _some_node_idles(const run_nodes_t *nodes)
{
	for (size_t i = 0; i < nodes->count; i++) {
		const run_node_t *node = &nodes->items[i];

		if ((node->state == NODE_READY) && node->free_cpus &&
		    (node->queue_head == node->queue_length))
			return true;
	}
	return false;
}

/* Even when nothing happens a plan ages, because tasks become overdue. */
static double _next_plan(const loop_t *loop)
{
	double quiet = fmax(SHORTEST_QUIET_WAIT,
			    (loop->last_plan - loop->last_change) / 10);
	double spacing = PLAN_SPACING * loop->plan_cost;

	if (!loop->plan_is_old)
		return loop->last_plan + fmax(quiet, spacing);
	if (_some_node_idles(&loop->session->nodes))
		spacing = URGENT_PLAN_SPACING * loop->plan_cost;
	return loop->last_plan + spacing;
}

static void _plan_if_due(loop_t *loop, double now)
{
	double cpu_time;

	if (loop->session->changed) {
		loop->session->changed = false;
		loop->plan_is_old = true;
		loop->last_change = now;
	}
	if (now < _next_plan(loop))
		return;
	cpu_time = ht_clock(CLOCK_PROCESS_CPUTIME_ID);
	planner_plan(&loop->planner, now);
	loop->plan_cost = ht_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_time;
	loop->last_plan = ht_monotonic();
	loop->plan_is_old = false;
}

static void _dispatch(session_t *session)
{
	run_nodes_t *nodes = &session->nodes;
	double now = ht_monotonic();

	/* Starting a multi-node step can unblock a node that was passed. */
	for (bool again = true; again;) {
		again = false;
		for (size_t i = 0; i < nodes->count; i++) {
			attempt_t *attempt;

			while ((attempt = run_nodes_start_next(
					nodes, &nodes->items[i], now))) {
				again = again ||
					(attempt->shape->request.nodes > 1);
				if (attempt->shape->step)
					step_start(session, attempt);
				else
					link_send_task(session, attempt);
			}
		}
	}
}

static void _reap(session_t *session)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		step_ended(session, pid, status);
		for (size_t i = 0; i < session->nodes.count; i++)
			if (session->links[i].pid == pid)
				session->links[i].pid = 0;
	}
}

/* Polls the workers and children once. Gives a signal to stop on, or 0. */
static int _exchange(loop_t *loop, double seconds)
{
	session_t *session = loop->session;
	size_t count = session->nodes.count;
	struct pollfd *watched = loop->watched;
	int stop;

	for (size_t i = 0; i < count; i++) {
		link_t *link = &session->links[i];
		const protocol_buffer_t *unsent = &link->sending;
		/*
		 * A failed write is ignored: the read notices that srun died.
		 */
		bool blocked = (link->to >= 0) &&
			       (unsent->start < unsent->end) &&
			       protocol_send(&link->sending, link->to) &&
			       (unsent->start < unsent->end);

		watched[i] = (struct pollfd){ link->from, POLLIN, 0 };
		watched[count + i] =
			(struct pollfd){ blocked ? link->to : -1, POLLOUT, 0 };
	}
	watched[2 * count] = (struct pollfd){ loop->signals, POLLIN, 0 };
	poll(watched, (2 * count) + 1, (int) ceil(fmax(seconds, 0) * 1000));
	stop = watched[2 * count].revents ? process_stop_signal(loop->signals)
					  : 0;
	for (size_t i = 0; i < count; i++)
		if (watched[i].revents && !stop)
			link_receive(session, i);
	if (watched[2 * count].revents)
		_reap(session);
	return stop;
}

/* Time during which this process was suspended or blocked is not counted. */
static void _check_silence(session_t *session, double seconds)
{
	for (size_t i = 0; i < session->nodes.count; i++) {
		run_node_state_t state = session->nodes.items[i].state;
		double limit = session->options.node_timeout *
			       ((state == NODE_STARTING) ? START_TIMEOUTS : 1);

		if ((state != NODE_LOST) && (session->links[i].silence > limit))
			link_lose(session, i, "its worker does not answer");
		session->links[i].silence += fmin(seconds, LONGEST_WAIT);
	}
}

static void _work(loop_t *loop)
{
	session_t *session = loop->session;
	size_t total = session->unfinished;
	double work = session->work_left;

	while (session->unfinished && !session->stop_signal) {
		double now = ht_monotonic(), wait = LONGEST_WAIT;
		char label[64];
		int stop;

		if (_may_begin(loop, now)) {
			_plan_if_due(loop, now);
			_dispatch(session);
			wait = fmin(wait, _next_plan(loop) - ht_monotonic());
		}
		snprintf(label, sizeof(label), "%zu of %zu tasks",
			 total - session->unfinished, total);
		if (!session->options.quiet)
			progress_show(label, work - session->work_left, work);
		if ((stop = _exchange(loop, wait)))
			session->stop_signal = stop;
		else
			_check_silence(session, ht_monotonic() - now);
	}
	progress_clear();
}

/* Lost nodes are not waited for. */
static bool _anything_left(const session_t *session)
{
	for (size_t i = 0; i < session->nodes.count; i++)
		if (session->links[i].from >= 0)
			return true;
	return session->stop_signal && session->step_count;
}

static void _ask_to_stop(session_t *session)
{
	for (size_t i = 0; i < session->step_count; i++)
		if (session->steps[i].attempt)
			outcome_interrupted(session, session->steps[i].attempt);
	for (size_t i = 0; i < session->nodes.count; i++) {
		link_t *link = &session->links[i];

		link_hang_up(link);
		if (link->pid &&
		    (session->nodes.items[i].state == NODE_STARTING))
			kill(link->pid, SIGTERM);
	}
}

/*
 * Waits for the workers to end, and counts the results that still arrive. A
 * second signal ends the wait.
 */
static void _shut_down(loop_t *loop)
{
	session_t *session = loop->session;
	double deadline = ht_monotonic() + SHUTDOWN_SECONDS;

	_ask_to_stop(session);
	while (_anything_left(session) && (ht_monotonic() < deadline))
		if (_exchange(loop, LONGEST_WAIT))
			break;
	for (size_t i = 0; i < session->nodes.count; i++) {
		run_node_t *node = &session->nodes.items[i];
		link_t *link = &session->links[i];

		if (link->pid && (node->state == NODE_LOST))
			kill(link->pid, SIGKILL);
		else if (link->pid && (link->from >= 0))
			kill(link->pid, SIGTERM);
		link_close(link);
		for (uint32_t slot = 0; slot < node->allocated->cpus; slot++)
			if (node->cpus[slot])
				outcome_interrupted(session, node->cpus[slot]);
	}
	for (size_t i = 0; i < session->step_count; i++) {
		kill(session->steps[i].pid, SIGKILL);
		process_close_outputs(session->steps[i].outputs);
	}
}

void session_run(session_t *session)
{
	const task_list_t *list = session->nodes.list;
	size_t count = session->nodes.count;
	loop_t loop = { .session = session, .started = ht_monotonic() };

	for (size_t i = 0; i < list->count; i++) {
		if (list->tasks[i].state == TASK_PENDING) {
			session->unfinished++;
			session->work_left += list->tasks[i].size;
		}
	}
	if (!session->unfinished)
		return;
	loop.signals = process_supervise();
	loop.watched = ht_alloc((2 * count) + 1, sizeof(*loop.watched));
	session->links = ht_alloc(count, sizeof(*session->links));
	for (size_t i = 0; i < count; i++)
		link_open(session, i);
	planner_init(&loop.planner, &session->nodes, session->options.method);
	_work(&loop);
	session->seconds = ht_monotonic() - loop.started;
	_shut_down(&loop);
	planner_free(&loop.planner);
	close(loop.signals);
	free(loop.watched);
	free(session->links);
	free(session->steps);
}
