/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Walks the queue as Slurm is about to, until no node is free, and decides who
 * waits. Bookings are made afresh each time.
 */
#pragma once

#include "src/common/policy/records.h"

ht_pass_summary_t pass_run(ht_engine_t *engine, double now);
