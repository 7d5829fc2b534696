/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Switches a job to another of its variants. The change goes through Slurm's
 * own update path under the owner's uid, so it meets every check that the
 * owner's "scontrol update" would: access, limits, and job_submit's modify
 * hook.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Takes the locks itself. Gives whether any job was to change. */
bool variants_switch(ht_engine_t *engine, double now);
