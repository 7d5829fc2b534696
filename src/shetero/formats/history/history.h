/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Knows a job history by its content, and reads it. */
#pragma once

#include "src/shetero/formats/history/trace.h"

/* Whether the text is a history, rather than a workflow file. */
bool trace_is_history(const char *text);

/*
 * Adds the jobs of an SWF trace, of sacct's output or of a jobs.jsonl, and
 * overwrites the text. "path" is for messages.
 */
int trace_parse(trace_t *trace, const char *path, char *text,
		ht_error_t *error);
