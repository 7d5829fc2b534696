/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the dependencies alone say of each workflow: its dead jobs and its
 * critical path.
 */
#pragma once

#include "src/shetero/query/workflows.h"

void critical_paths_find(workflows_t *queue);
