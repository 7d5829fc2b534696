/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole calibration: chooses the targets, measures them, and reports. */
#pragma once

#include "src/shetero/calibrate/calibration.h"
#include "src/shetero/report/table.h"

/* Prints JSON if "table" is NULL. Gives the exit code. */
int calibrate_run(calibration_t *calibration, table_t *table, bool with_lines);
