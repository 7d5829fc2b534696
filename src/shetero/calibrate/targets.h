/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the nodes or gres types to measure, and a partition for each. */
#pragma once

#include "src/shetero/calibrate/calibration.h"

void calibrate_choose_targets(calibration_t *calibration, const site_t *site);
