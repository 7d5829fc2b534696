/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero cancel: all that is left of a workflow. */
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/commands/commands.h"
#include "src/shetero/slurm/control.h"
#include "src/shetero/submit/selection.h"

static const char help[] =
	"Usage: shetero cancel WORKFLOW\n"
	"Cancels a workflow's pending and running jobs. WORKFLOW is its id in\n"
	"\"shetero queue\", or that of any of its jobs.\n";

int command_cancel(int argc, char **argv)
{
	size_t count = 0, jobs = 0;
	job_selection_t selection;
	uint32_t *ids = NULL;
	int status;

	selection_open(&selection, argc, argv, help);
	for (size_t i = 0; i < selection.queue.list.count; i++) {
		const workflow_job_t *member = &selection.queue.members[i];

		if (job_is_live(member) && selection_has(&selection, member)) {
			HT_PUSH(ids, count, member->job->id);
			jobs += member->job->tasks;
		}
	}
	if (!(status = jobs_cancel(ids, count)))
		printf("Cancelled %zu job%s\n", jobs, (jobs == 1) ? "" : "s");
	selection_free(&selection);
	free(ids);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
