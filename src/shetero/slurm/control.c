/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/slurm/control.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/slurm/command.h"

int jobs_cancel(const uint32_t *ids, size_t count)
{
	int status = 0;

	/* Children go first, or the end of a parent could start them. */
	while (count) {
		char *list = NULL, *output;
		ht_error_t error;

		for (int i = 0; count && (i < IDS_PER_CALL); i++)
			ht_append_item(&list, ",", "%u", ids[--count]);
		output = command_output(COMMAND("scancel", "--quiet", list),
					NULL, &error);
		if (!output) {
			if (!status)
				cli_warn("%s", error.text);
			fprintf(stderr, "To clean up, run: scancel %s\n", list);
			status = -1;
		}
		free(output);
		free(list);
	}
	return status;
}

/* squeue would give the pattern, with its %j. */
char *job_log(const queued_job_t *job)
{
	job_label_t label = job_label(job);
	ht_error_t ignored;
	char *text = command_output(
		     COMMAND("scontrol", "show", "job", label.text), NULL,
		     &ignored),
	     *rest = text, *log;
	const char *errors = "", *output = "", *path;

	for (char *line; (line = strsep(&rest, "\n"));) {
		if ((path = ht_after_prefix(line, "   StdErr=")))
			errors = path;
		else if ((path = ht_after_prefix(line, "   StdOut=")))
			output = path;
	}
	path = *errors ? errors : output;
	log = (*path && (strcmp(path, "/dev/null") != 0))
		      ? ht_make_printable(ht_strdup(path))
		      : NULL;
	free(text);
	return log;
}
