/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a cluster from its configuration files, with no controller. */
#pragma once

#include "src/shetero/formats/config/conf.h"
#include "src/shetero/slurm/site.h"

/*
 * Fills an empty site from slurm.conf, its Include files, and the topology.conf
 * beside it, and classifies the nodes. Call site_free() whether or not it
 * succeeds.
 */
int site_load_conf(site_t *site, const char *path,
		   const ht_problems_t *problems, ht_error_t *error);

/* The same from files that have been read. */
int site_from_conf(site_t *site, const conf_t *conf,
		   const ht_problems_t *problems, ht_error_t *error);

/* The same for text in memory, which can include no file. */
int site_parse_conf(site_t *site, const char *text, size_t size,
		    const ht_problems_t *problems, ht_error_t *error);
