/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the probe and the audits of "shetero check". */
#pragma once

#include "src/shetero/check/findings.h"
#include "src/shetero/check/probe.h"
#include "src/shetero/slurm/site.h"

typedef struct {
	const char *conf; /* NULL: ask the controller */
	probe_options_t probe;
	bool no_probe;
	bool strict;
	bool json;

	site_t site;
	probe_outcome_t outcome;
	status_t status;
	findings_t findings;
} check_t;

/* Fills in all but the options. Gives whether the check passed. */
bool check_run(check_t *check);
void check_free(check_t *check);
