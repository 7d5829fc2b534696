/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts each workflow's eligible jobs by rank into the places that they already
 * hold, and finds priorities that make Slurm read the queue in that order.
 */
#pragma once

#include "src/common/policy/records.h"

void order_window(ht_engine_t *engine, double now);
