/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The site of the running controller. */
#pragma once

#include "src/shetero/slurm/site.h"

/* Mistaken settings go to "problems". */
int site_load_live(site_t *site, const ht_problems_t *problems,
		   ht_error_t *error);
/* The same from what scontrol printed, which it overwrites. */
int site_parse_live(site_t *site, char *config, char *nodes, char *partitions,
		    const ht_problems_t *problems, ht_error_t *error);
