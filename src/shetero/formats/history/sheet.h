/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * sacct's output as a table: with any delimiter, or in columns of fixed width.
 */
#pragma once

#include "src/common/base/error.h"
#include "src/shetero/formats/history/sacct_row.h"

/* Whether the line is a header of sacct's. */
bool sheet_is_header(const char *line);
/* Passes each row to "take". "path" is for messages. */
int sheet_read(const char *path, const char *text, sacct_row_taker_t *take,
	       void *context, ht_error_t *error);
