/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs "shetero calibrate --local" on each target, through srun. */
#pragma once

#include "src/shetero/calibrate/calibration.h"

/* Times the runs on this machine, and prints a line for each. */
void calibrate_here(const calibrate_options_t *options);

/* Runs a job on each target, and fills in its seconds or its failure. */
void calibrate_measure(calibration_t *calibration);
