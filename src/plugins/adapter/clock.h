/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The plugin's clock, which an admin's or NTP's change of the time does not
 * move.
 */
#pragma once

#include "src/plugins/adapter/shared.h"

void clock_start(void);
/* Seconds since the epoch at start-up, but deaf to later jumps. */
double clock_now(void);
/* How far the system's clock has jumped since. */
double clock_jump(void);
