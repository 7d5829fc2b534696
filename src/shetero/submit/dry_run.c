/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A submission as a shell script. */
#include <stdlib.h>

#include "src/shetero/formats/shell.h"
#include "src/shetero/slurm/control.h"
#include "src/shetero/submit/environment.h"
#include "src/shetero/submit/logs.h"
#include "src/shetero/submit/send.h"

/* Of the jobs printed so far. */
typedef struct {
	bool *stays_held;
	size_t count;
} holds_t;

static int _print(void *context, const sbatch_call_t *job, ht_error_t *error)
{
	holds_t *holds = context;

	(void) error;
	HT_PUSH(holds->stays_held, holds->count, job->stays_held);
	printf("\n# %s\njob%zu=$(sbatch --parsable --hold", job->label,
	       holds->count);
	for (size_t i = 0; i < job->arguments.count; i++) {
		putchar(' ');
		shell_quote(stdout, job->arguments.items[i]);
	}
	if (job->dependency || job->after_count)
		fputs(" --dependency=", stdout);
	if (job->dependency) {
		shell_quote(stdout, job->dependency);
		fputs(job->after_count ? "," : "", stdout);
	}
	for (size_t i = 0; i < job->after_count; i++)
		printf("%s:$job%zu", i ? "" : "afterok", job->after[i] + 1);
	fputs(" --wrap ", stdout);
	shell_quote(stdout, job->script);
	puts(")");
	return 0;
}

static void _print_head(const submission_t *submission)
{
	workflow_words_t names = environment_strays(&submission->workflow);

	puts("#!/bin/sh\nset -e");
	for (size_t i = 0; i < names.count; i++) {
		fputs("unset ", stdout);
		shell_quote(stdout, names.items[i]);
		putchar('\n');
	}
	shell_free_words(&names);
	if (logs_are_needed(&submission->workflow))
		puts("mkdir -p " LOGS_FOLDER);
}

int send_dry_run(const submission_t *submission, ht_error_t *error)
{
	holds_t holds = { 0 };
	size_t total, released = 0;

	/* Half a script is worse than none, so look for mistakes first. */
	if (submission_count_jobs(submission, &total, error))
		return -1;
	_print_head(submission);
	submission_each_job(submission, _print, &holds, error);
	for (size_t i = 0; i < holds.count; i++)
		if (!holds.stays_held[i])
			printf("%s$job%zu",
			       (released++ % IDS_PER_CALL)
				       ? ","
				       : "\nscontrol release ",
			       i + 1);
	putchar('\n');
	free(holds.stays_held);
	return 0;
}
