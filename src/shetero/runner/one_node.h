/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Balances single-node tasks over the task slots that could run them. */
#pragma once

#include "src/shetero/runner/draft.h"

void plan_one_node_tasks(draft_plan_t *draft, const batch_t *batch);
