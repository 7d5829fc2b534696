/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/links.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/runner/outcome.h"
#include "src/shetero/runner/process.h"
#include "src/shetero/runner/srun.h"

_Noreturn static void _become_srun(const session_t *session, const link_t *link,
				   const allocated_node_t *node)
{
	const allocation_t *allocation = session->nodes.allocation;
	srun_t srun = { 0 };

	srun_forget_request(allocation);
	srun_forget_preferences();
	srun_begin(&srun, allocation, node->component);
	srun_add(&srun, "--job-name=shetero-run");
	srun_add(&srun, "--nodelist=%s", node->name);
	srun_add(&srun, "--nodes=1");
	srun_add(&srun, "--ntasks=1");
	srun_add(&srun, "--whole");
	srun_add(&srun, "--overlap");
	srun_add(&srun, "--mpi=none");
	/* Else srun inherits GPU counts that are per job or per task. */
	if (node->gpu_count)
		srun_add(&srun, "%s%zu", link_gpu_option(link),
			 node->gpu_count);
	srun_add(&srun, "%s", process_own_path());
	srun_add(&srun, "run");
	srun_add(&srun, "--worker=%u", node->cpus);
	if (session->options.output_dir)
		srun_add(&srun, "--output-dir=%s", session->options.output_dir);
	process_exec(srun.words);
}

void link_open(session_t *session, uint32_t index)
{
	const allocated_node_t *node = session->nodes.items[index].allocated;
	link_t *link = &session->links[index];
	int to[2], from[2];

	*link = (link_t){ .outputs = { -1, -1 },
			  .gres_refused = link->gres_refused };
	if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC) ||
	    ((link->errors = process_spool()) < 0) ||
	    ((link->pid = process_fork(to[0], from[1], link->errors, 0)) < 0))
		cli_die("cannot start srun for %s: %s", node->name,
			strerror(errno));
	if (!link->pid)
		_become_srun(session, link, node);
	close(to[0]);
	close(from[1]);
	link->to = to[1];
	link->from = from[0];
	fcntl(link->to, F_SETFL, O_NONBLOCK);
	fcntl(link->from, F_SETFL, O_NONBLOCK);
}

static void _append_slots(link_t *link, attempt_t *const *holders, size_t count,
			  const attempt_t *attempt)
{
	bool any = false;

	for (size_t slot = 0; slot < count; slot++) {
		char word[32];

		if (holders[slot] != attempt)
			continue;
		snprintf(word, sizeof(word), "%s%zu", any ? "," : "", slot);
		protocol_append(&link->sending, word);
		any = true;
	}
	protocol_append(&link->sending, any ? " " : "- ");
}

void link_send_task(session_t *session, const attempt_t *attempt)
{
	const run_node_t *node = &session->nodes.items[attempt->nodes[0]];
	link_t *link = &session->links[attempt->nodes[0]];
	char start[96];

	snprintf(start, sizeof(start), "%zu %u %.10g ", attempt->task->line,
		 task_attempt_number(attempt->task),
		 run_node_held_factor(node, attempt));
	protocol_append(&link->sending, start);
	_append_slots(link, node->cpus, node->allocated->cpus, attempt);
	if (node->allocated->gpu_count)
		_append_slots(link, node->gpus, node->allocated->gpu_count,
			      attempt);
	else
		protocol_append(&link->sending, "* ");
	protocol_append(&link->sending, attempt->task->command);
	protocol_append(&link->sending, "\n");
}

/* Spools output until the task's @end, so that a rerun prints none twice. */
static void _hold_output(int *spool, char *text)
{
	size_t length = protocol_unescape(text);

	if (((*spool < 0) && ((*spool = process_spool()) < 0)) ||
	    !process_write(*spool, text, length))
		cli_die("cannot hold a task's output in TMPDIR: %s",
			strerror(errno));
}

static void _task_ended(session_t *session, uint32_t index, char *text)
{
	const run_node_t *node = &session->nodes.items[index];
	unsigned long slot = strtoul(text, &text, 10);
	int exit_code = (int) strtol(text, &text, 10);
	attempt_t *attempt =
		(slot < node->allocated->cpus) ? node->cpus[slot] : NULL;

	if (!attempt || attempt->shape->step)
		link_lose(session, index, "its worker named an unknown task");
	else
		outcome_ended(session, attempt, exit_code, strtod(text, NULL),
			      session->links[index].outputs);
}

static void _handle(session_t *session, uint32_t index, char *line)
{
	link_t *link = &session->links[index];
	const char *word = strsep(&line, " ");

	if (!line)
		return;
	if (!strcmp(word, "@out")) {
		_hold_output(&link->outputs[0], line);
	} else if (!strcmp(word, "@err")) {
		_hold_output(&link->outputs[1], line);
	} else if (!strcmp(word, "@end")) {
		_task_ended(session, index, line);
	} else if (!strcmp(word, "@ready")) {
		session->nodes.items[index].state = NODE_READY;
		session->changed = true;
		if (strcmp(line, PROTOCOL_VERSION) != 0)
			link_lose(session, index,
				  "it has another version of shetero");
	}
}

static void _close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/*
 * If a job's nodes differ in their number of GPUs, Slurm 22.05 refuses --gres
 * on some of them but accepts --gpus. With --gpus, 24.11 may wait for ever, so
 * that is only the second try.
 */
static bool _try_other_gpu_option(session_t *session, uint32_t index)
{
	const run_node_t *node = &session->nodes.items[index];
	link_t *link = &session->links[index];

	if ((node->state != NODE_STARTING) || !node->allocated->gpu_count ||
	    link->gres_refused)
		return false;
	link_close(link);
	link->gres_refused = true;
	link_open(session, index);
	return true;
}

void link_receive(session_t *session, uint32_t index)
{
	link_t *link = &session->links[index];
	bool open = protocol_receive(&link->receiving, link->from);

	link->silence = 0;
	for (char *line;
	     (link->from >= 0) && (line = protocol_line(&link->receiving));)
		_handle(session, index, line);
	if (open)
		return;
	if ((link->to >= 0) && _try_other_gpu_option(session, index))
		return;
	if (link->to >= 0)
		link_lose(session, index, NULL);
	_close(&link->from);
}

void link_hang_up(link_t *link)
{
	_close(&link->to);
}

static void _warn_of_loss(const link_t *link, const char *node,
			  const char *cause)
{
	char said[400] = "";

	if (!cause && (pread(link->errors, said, sizeof(said) - 1, 0) > 0)) {
		for (char *end; (end = strchr(ht_trim(said), '\n'));)
			*end = ' ';
		cause = ht_trim(said);
	}
	progress_clear();
	cli_warn("going on without %s: %s", node,
		 cause ? cause : "its worker has ended");
}

void link_lose(session_t *session, uint32_t index, const char *cause)
{
	run_node_t *node = &session->nodes.items[index];
	link_t *link = &session->links[index];

	_warn_of_loss(link, node->allocated->name, cause);
	node->state = NODE_LOST;
	session->changed = true;
	/* On this signal srun has Slurm kill whatever is left of the step. */
	if (link->pid)
		kill(link->pid, SIGTERM);
	_close(&link->to);
	_close(&link->from);
	for (uint32_t slot = 0; slot < node->allocated->cpus; slot++)
		if (node->cpus[slot])
			outcome_interrupted(session, node->cpus[slot]);
	outcome_fail_unrunnable(session);
}

void link_close(link_t *link)
{
	_close(&link->to);
	_close(&link->from);
	_close(&link->errors);
	process_close_outputs(link->outputs);
	free(link->sending.bytes);
	free(link->receiving.bytes);
}
