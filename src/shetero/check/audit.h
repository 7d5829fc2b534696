/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds settings that are well formed, but do not suit the cluster. */
#pragma once

#include "src/shetero/check/findings.h"
#include "src/shetero/slurm/site.h"

/* Names that the cluster lacks, and weights that contradict speed. */
void audit_settings(const site_t *site, findings_t *findings);
