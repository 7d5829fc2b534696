/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows the factors as a table or JSON, and as slurm.conf lines. */
#pragma once

#include "src/shetero/calibrate/calibration.h"
#include "src/shetero/report/table.h"

table_t *calibrate_table(const table_style_t *style);

/* Derives the factors, and prints them in the table, or as JSON without one. */
void calibrate_report(calibration_t *calibration, table_t *table,
		      bool with_lines);
