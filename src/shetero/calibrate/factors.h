/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Derives speed factors from the targets' run times. */
#pragma once

#include "src/shetero/calibrate/calibration.h"

/* Targets of nearly one speed share a factor, so that classes stay few. */
typedef struct {
	calibrate_target_t **members;
	size_t count;
	double seconds;
	double spread;
} calibrate_group_t;

typedef struct {
	calibrate_target_t **sorted; /* those measured, slowest first */
	calibrate_group_t *groups;
	size_t count;
} calibrate_groups_t;

/* Fills in the targets' factors. The caller frees both arrays. */
calibrate_groups_t calibrate_find_factors(calibration_t *calibration);
