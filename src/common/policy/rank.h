/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ranks a workflow's jobs by HCMMS (Wang and Zhou) or HEFT, over node classes.
 */
#pragma once

#include "src/common/policy/records.h"

double rank_stale_workflows(ht_engine_t *engine, double now);
