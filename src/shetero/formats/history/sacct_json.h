/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs of sacct --json, in the forms of Slurm 21.08 to 26.05. */
#pragma once

#include "src/common/base/error.h"
#include "src/shetero/formats/history/sacct_row.h"

/* Whether the text is a JSON object with "jobs" among its first members. */
bool sacct_json_is(const char *text);
/* Passes each job to "take". "path" is for messages. */
int sacct_json_read(const char *path, const char *text, sacct_row_taker_t *take,
		    void *context, ht_error_t *error);
