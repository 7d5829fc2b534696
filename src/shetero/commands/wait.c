/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero wait: until a workflow has ended. */
#include <stdlib.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/submit/watch.h"

static const char help[] =
	"Usage: shetero wait WORKFLOW\n"
	"Waits until none of a workflow's jobs can run any more. Unless all\n"
	"succeeded, it names the failures and exits with 1. WORKFLOW is its "
	"id\n"
	"in \"shetero queue\", or that of any of its jobs.\n";

static void _warn_of_purged(const workflows_t *queue)
{
	for (size_t i = 0; i < queue->workflow_count; i++) {
		const queued_workflow_t *workflow = &queue->workflows[i];
		uint32_t purged = workflow->asked_for ? workflow->done : 0;

		for (size_t k = 0; purged && (k < workflow->member_count); k++)
			if (!job_is_live(workflow->members[k]))
				purged -= workflow->members[k]->job->tasks;
		if (purged)
			cli_warn(
				"Slurm has forgotten how %u of its jobs ended, "
				"so they do not count",
				purged);
	}
}

int command_wait(int argc, char **argv)
{
	job_selection_t selection;
	ht_error_t error;
	int status;

	selection_open(&selection, argc, argv, help);
	if (!selection.record.count)
		_warn_of_purged(&selection.queue);
	status = watch_jobs(&selection, &error);
	selection_free(&selection);
	if (status)
		cli_die("%s", error.text);
	return EXIT_SUCCESS;
}
