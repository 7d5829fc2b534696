/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readers of job histories. Each overwrites the text, and adds its jobs. */
#pragma once

#include "src/shetero/formats/history/trace.h"

/* "path" is for messages. */
int trace_parse_swf(trace_t *trace, const char *path, char *text,
		    ht_error_t *error);
int trace_parse_sacct(trace_t *trace, const char *path, char *text,
		      ht_error_t *error);
int trace_parse_journal(trace_t *trace, const char *path, char *text,
			ht_error_t *error);
