/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/logs.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/options.h"

/* A file's name has 255 bytes. */
#define MAX_STEM 200

static bool _applies(const workflow_t *workflow,
		     const workflow_words_t *options)
{
	return (workflow->version >= 2) && !options_value(options, "output");
}

bool logs_are_needed(const workflow_t *workflow)
{
	for (size_t i = 0; i < workflow->task_count; i++)
		if (_applies(workflow, &workflow->tasks[i].options))
			return true;
	return false;
}

char *logs_pattern(const workflow_t *workflow, const char *label,
		   const workflow_words_t *options)
{
	draft_t draft;
	char *here;
	FILE *out;

	if (!_applies(workflow, options))
		return NULL;
	out = draft_open(&draft);
	if (options_value(options, "chdir") && (here = getcwd(NULL, 0))) {
		for (const char *at = here; *at; at++)
			fprintf(out, "%s%c", (*at == '%') ? "%" : "", *at);
		fputc('/', out);
		free(here);
	}
	fputs(LOGS_FOLDER "/", out);
	/* The job's id keeps apart both the tries and labels that end alike. */
	for (size_t i = 0; (i < MAX_STEM) && label[i]; i++)
		fputc((isalnum((unsigned char) label[i]) ||
		       strchr(".-", label[i]))
			      ? label[i]
			      : '_',
		      out);
	fputs(options_value(options, "array") ? "-%A_%a.log" : "-%j.log", out);
	return draft_close(&draft);
}
