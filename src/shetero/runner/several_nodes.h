/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Books each multi-node step on the nodes where it would end first. */
#pragma once

#include "src/shetero/runner/draft.h"

void plan_several_node_tasks(draft_plan_t *draft, const batch_t *batch);
