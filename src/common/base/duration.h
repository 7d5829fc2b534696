/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lengths of time, as people and Slurm write them. */
#pragma once

#include <stdbool.h>

/*
 * Reads "90s", "1.5 h", "2h30m", or one of Slurm's MM:SS, HH:MM:SS and
 * D-HH[:MM[:SS]]. A bare number counts in "unit" seconds.
 */
bool ht_parse_duration(const char *text, double unit, double *seconds);
