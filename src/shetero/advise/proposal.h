/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The slurm.conf under which hetero could do the most for a site. */
#pragma once

#include "src/shetero/advise/generations.h"
#include "src/shetero/formats/config/conf_edit.h"

typedef struct {
	conf_edit_t edit;
	site_t present; /* with the factors, which stock Slurm ignores */
	site_t proposed;
	/*
	 * By the present site's partition: the name of the one that its jobs
	 * would use, or NULL.
	 */
	char **moves;
	bool lacks_plugin; /* its directory is not there, so PluginDir is only a
			      comment */
} proposal_t;

/*
 * "plugins" is hetero's directory. It ends the program if the result cannot be
 * read.
 */
void proposal_make(proposal_t *proposal, const conf_t *conf, const site_t *site,
		   const generations_t *cpus, const generations_t *gpus,
		   const char *plugins);
void proposal_free(proposal_t *proposal);
