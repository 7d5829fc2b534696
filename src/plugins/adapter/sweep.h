/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the jobs that no hook tells of: those that were there first, those
 * submitted held, and those that have been updated, cancelled, or requeued
 * after their end.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

void sweep_restart(void);
/*
 * Reads jobs until the hold of the locks is over. Gives whether none is left to
 * read.
 */
bool sweep_continue(bool everything);
void sweep_stop(void);
