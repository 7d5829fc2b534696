/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/session.h"

#include <stdlib.h>

#include "src/shetero/cli.h"

void session_check_needs(const session_t *session)
{
	const task_list_t *list = session->nodes.list;
	uint32_t checked = 0;

	/* Shapes are numbered in the order in which they first appear. */
	for (size_t i = 0; i < list->count; i++) {
		const shape_t *shape = &list->shapes[list->tasks[i].shape];

		if (list->tasks[i].shape < checked)
			continue;
		checked++;
		if (!run_nodes_can_run(&session->nodes, shape))
			cli_die("%s:%zu: the task needs %u node(s)%s, each "
				"with %u CPU(s) and %u %s, which is more than "
				"the job asked for",
				session->options.name, list->tasks[i].line,
				shape->request.nodes,
				(shape->request.nodes > 1) ? " of one component"
							   : "",
				shape_node_cpus(shape), shape->request.gpus,
				shape->request.gpus ? shape->request.gpu
						    : "gpu");
	}
}

int session_exit_code(const session_t *session)
{
	const task_list_t *list = session->nodes.list;

	if (session->stop_signal)
		return 128 + session->stop_signal;
	for (size_t i = 0; i < list->count; i++)
		if (list->tasks[i].state == TASK_FAILED)
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
