/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the running plugin for its status, through a held job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/common/base/error.h"

typedef enum {
	PROBE_SKIPPED,
	PROBE_FAILED, /* Slurm refused the job */
	PROBE_UNANSWERED,
	PROBE_ANSWERED
} probe_outcome_t;

typedef struct {
	const char *partition;
	const char *account;
	const char *qos;
	double timeout;
} probe_options_t;

typedef struct {
	char *node;
	double ratio; /* observed speed over the factor */
	uint64_t samples;
} drift_t;

/* All zero is no answer. */
typedef struct {
	char *version;
	char *mode;
	char *unordered; /* the setting that forbids reordering, or NULL */
	drift_t *drifts;
	size_t drift_count;
} status_t;

/* Asks the controller through a held job, which is cancelled in every case. */
probe_outcome_t probe_run(const probe_options_t *options, status_t *status,
			  ht_error_t *error);
/* Fails for anything but the plugin's answer. */
bool status_parse(const char *comment, status_t *status);
void status_free(status_t *status);
