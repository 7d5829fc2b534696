/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/split/split.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/cli.h"
#include "src/shetero/formats/config/slurm_conf.h"

static void _find_members(split_t *split)
{
	ht_error_t error;

	if (split->perf && members_parse(&split->members, split->perf, &error))
		cli_usage_error("--perf: %s", error.text);
	if (!split->perf &&
	    (allocation_load(&split->allocation, &cli_warnings, &error) ||
	     members_of_allocation(&split->members, &split->allocation,
				   split->by_rank, split->gpus, &error)))
		cli_die("%s", error.text);
}

/* With --perf no controller is asked, so that there need not be one. */
static void _find_settings(split_t *split)
{
	bool needed = split->deadline || (split->method == HT_BALANCE_RELATION);
	const char *path = getenv("SLURM_CONF"), *given;
	const site_t *source = &split->allocation.site;
	site_t site = { 0 };
	ht_error_t error;
	char *all;

	path = split->conf ? split->conf
	       : path	   ? path
			   : "/etc/slurm/slurm.conf";
	if (split->conf || (needed && split->perf && !access(path, R_OK))) {
		source = &site;
		if (site_load_conf(&site, path, NULL, &error)) {
			if (split->conf)
				cli_die("%s", error.text);
			cli_warn("%s; using the default settings", error.text);
		}
	}
	given = site_value(source, "SchedulerParameters");
	all = ht_format("%s,%s", given ? given : "",
			split->parameters ? split->parameters : "");
	ht_settings_parse(&split->settings, all,
			  (split->perf || split->parameters) ? &cli_warnings
							     : NULL);
	free(all);
	site_free(&site);
}

void split_load(split_t *split)
{
	_find_members(split);
	_find_settings(split);
}

void split_free(split_t *split)
{
	shell_free_words(&split->srun_options);
	ht_settings_free(&split->settings);
	members_free(&split->members);
	allocation_free(&split->allocation);
}
