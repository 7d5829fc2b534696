/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of shetero check. */
#pragma once

#include "src/shetero/slurm/site.h"

typedef enum {
	FINDING_ERROR,
	FINDING_WARNING,
	FINDING_REMARK,
	FINDING_LEVELS
} finding_level_t;

typedef struct {
	finding_level_t level;
	const char *topic; /* a fixed word, for scripts */
	char *message;
} finding_t;

/* All zero is an empty list. */
typedef struct {
	finding_t *items;
	size_t count;
	size_t at_level[FINDING_LEVELS];
} findings_t;

HT_PRINTF(4, 5)
void finding_add(findings_t *findings, finding_level_t level, const char *topic,
		 const char *format, ...);
void findings_free(findings_t *findings);

/* Names that the cluster lacks, and weights that contradict speed. */
void audit_settings(const site_t *site, findings_t *findings);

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

/* Why the wrappers are not in use, or will not be after a restart. */
void audit_wrappers(const site_t *site, probe_outcome_t outcome,
		    findings_t *findings);
