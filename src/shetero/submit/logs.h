/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The folder in which the jobs of a version 2 file write their output. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"

#define LOGS_FOLDER "logs"

bool logs_are_needed(const workflow_t *workflow);

/* The job's --output, to be freed; NULL if it is not for submit to choose. */
char *logs_pattern(const workflow_t *workflow, const char *label,
		   const workflow_words_t *options);
