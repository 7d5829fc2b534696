/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The variables of submit's own environment that must not reach sbatch. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"

/* The names of those that are set. Free them with shell_free_words(). */
workflow_words_t environment_strays(const workflow_t *workflow);
