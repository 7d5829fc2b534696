/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts parents before their children, or shows the cycle that prevents it. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"

int order_tasks(workflow_t *workflow, ht_error_t *error);
