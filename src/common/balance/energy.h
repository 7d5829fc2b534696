/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU and GPU shares and frequencies of least modelled energy under a
 * deadline, after Narayana and Babu's TFM-OTP.
 *
 * At a share f of its top frequency, a device works at f x speed and draws
 * idle + (watts - idle) x f^3. Both draw their idle power until the later one
 * ends and nothing after that, so ending before the deadline can pay.
 */
#pragma once

#include "src/common/model/settings.h"

enum {
	HT_CPU,
	HT_GPU,
	HT_DEVICES
};

typedef struct {
	double speed; /* at the top frequency; above 0 */
	double watts; /* at the top frequency; at least idle_watts */
	double idle_watts;
	ht_frequency_levels_t
		levels; /* if empty, every thousandth of the top */
} ht_device_t;

typedef struct {
	double share;
	double frequency; /* over the top one */
	double mhz; /* 0 without frequency levels */
	double seconds;
	double joules;
} ht_device_use_t;

typedef struct {
	ht_device_use_t use[HT_DEVICES];
	double seconds;
	double joules;
} ht_energy_split_t;

/* Both devices at their top frequency, ending together. */
ht_energy_split_t ht_fastest_split(const ht_device_t devices[HT_DEVICES],
				   double work);

/* Work is in seconds at speed 1. Fails if no split meets the deadline. */
int ht_energy_split(const ht_device_t devices[HT_DEVICES], double work,
		    double deadline, ht_energy_split_t *split,
		    ht_error_t *error);
