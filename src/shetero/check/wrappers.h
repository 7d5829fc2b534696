/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Repeats Slurm's PluginDir search for hetero's two plugins, on this host. */
#pragma once

#include "src/shetero/check/findings.h"
#include "src/shetero/check/probe.h"
#include "src/shetero/slurm/site.h"

/* Why the wrappers are not in use, or will not be after a restart. */
void audit_wrappers(const site_t *site, probe_outcome_t outcome,
		    findings_t *findings);
