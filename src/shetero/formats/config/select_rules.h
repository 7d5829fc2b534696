/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of slurm.conf that decide what a request is granted. */
#pragma once

#include "src/common/model/cluster.h"
#include "src/shetero/formats/config/conf.h"

/*
 * For a file that says nothing of them: cores, and memory only where asked for.
 */
#define SELECT_RULES_UNSTATED \
	((ht_select_rules_t){ .counts_memory = true, \
			      .default_memory_per = HT_PER_CPU })

/* Applies a line of the whole cluster's, or a partition's. */
int select_rules_read(ht_select_rules_t *rules, const conf_line_t *line,
		      ht_error_t *error);
