/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The method "best". */
#pragma once

#include "src/shetero/planner/planner.h"

/* Fills the plan's slots for the list scheduler's current workflow. */
void ht_planner_best(ht_planner_t *planner);
