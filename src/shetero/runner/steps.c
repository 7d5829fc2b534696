/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/steps.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/shetero/cli.h"
#include "src/shetero/runner/outcome.h"
#include "src/shetero/runner/process.h"
#include "src/shetero/runner/srun.h"

#define EXIT_CANNOT_START 126

_Noreturn static void _become_srun(const session_t *session,
				   const attempt_t *attempt)
{
	const run_nodes_t *nodes = &session->nodes;
	const shape_t *shape = attempt->shape;
	const task_t *task = attempt->task;
	srun_t srun = { 0 };

	srun_forget_request(nodes->allocation);
	srun_forget_preferences();
	process_describe_task(task->line, task_attempt_number(task),
			      run_nodes_attempt_factor(nodes, attempt),
			      shape->request.cpus_per_task);
	srun_begin(&srun, nodes->allocation,
		   nodes->items[attempt->nodes[0]].allocated->component);
	srun_add(&srun, "--job-name=task-%zu", task->line);
	srun_add(&srun, "--nodelist=%s", attempt_nodes(session, attempt));
	srun_add(&srun, "--nodes=%u", shape->request.nodes);
	srun_add(&srun, "--ntasks=%u",
		 shape->request.nodes * shape->request.tasks_per_node);
	srun_add(&srun, "--ntasks-per-node=%u", shape->request.tasks_per_node);
	srun_add(&srun, "--cpus-per-task=%u", shape->request.cpus_per_task);
	srun_add(&srun, "--exact");
	/* Shares the job's memory instead of taking all of it. */
	srun_add(&srun, "--mem=0");
	srun_add(&srun, "--kill-on-bad-exit");
	srun_add(&srun, "--quiet");
	if (!shape->request.gpus)
		srun_add(&srun, "--gres=none");
	else if (shape->request.nodes == 1)
		srun_add(&srun, "%s%u",
			 link_gpu_option(&session->links[attempt->nodes[0]]),
			 shape->request.gpus);
	else
		srun_add(&srun, "--gres=gpu:%u", shape->request.gpus);
	srun_add(&srun, "/bin/sh");
	srun_add(&srun, "-c");
	/* The space stops sh from taking "-x", and srun ":", as its own. */
	srun_add(&srun, " %s", task->command);
	process_exec(srun.words);
}

void step_start(session_t *session, attempt_t *attempt)
{
	step_t step = { .pid = -1, .attempt = attempt };
	ht_error_t error;

	if (!process_open_outputs(session->options.output_dir,
				  attempt->task->line, step.outputs, &error)) {
		step.pid = process_fork(-1, step.outputs[0], step.outputs[1],
					SIGTERM);
		ht_error_set(&error, "cannot start srun: %s", strerror(errno));
	}
	if (!step.pid)
		_become_srun(session, attempt);
	if (step.pid > 0) {
		HT_PUSH(session->steps, session->step_count, step);
		return;
	}
	cli_warn("%s", error.text);
	process_close_outputs(step.outputs);
	outcome_ended(session, attempt, EXIT_CANNOT_START, 0, step.outputs);
}

void step_ended(session_t *session, pid_t pid, int status)
{
	for (size_t i = 0; i < session->step_count; i++) {
		step_t step = session->steps[i];

		if (step.pid != pid)
			continue;
		session->steps[i] = session->steps[--session->step_count];
		if (!step.attempt || session->options.output_dir)
			process_close_outputs(step.outputs);
		if (step.attempt)
			outcome_ended(session, step.attempt,
				      process_exit_code(status),
				      ht_monotonic() - step.attempt->started,
				      step.outputs);
		return;
	}
}
