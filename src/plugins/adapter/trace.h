/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks may not write to the log, so the worker does it for them. */
#pragma once

#include "src/plugins/adapter/shared.h"

/* With hetero_debug, a line for each decision of a hook. */
__attribute__((format(printf, 2, 3))) void trace(const job_record_t *job,
						 const char *format, ...);
/* Takes the locks itself, and logs without them. */
void trace_flush(void);
