/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The methods "umda" and "ga". */
#pragma once

#include "src/shetero/planner/planner.h"

/* Fills the plan's slots for the list scheduler's current workflow. */
void ht_planner_evolve(ht_planner_t *planner);
