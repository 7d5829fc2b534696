/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options and input of "shetero split", whose errors end the program. */
#pragma once

#include "src/common/balance/balance.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/report/table.h"
#include "src/shetero/runner/split/members.h"

typedef struct {
	const char *perf;
	const char *total;
	const char *sizes;
	const char *watts;
	const char *idle_watts;
	const char *conf;
	const char *parameters;
	char **program; /* ends with NULL; NULL if there is none */
	workflow_words_t srun_options;
	uint64_t hostfile_ranks;
	double deadline;
	ht_balance_method_t method;
	bool unrefined;
	bool by_rank;
	bool gpus;
	bool json;
	table_style_t style;

	allocation_t allocation; /* empty with --perf */
	members_t members;
	ht_settings_t settings;
} split_t;

/* Fills in the allocation, members and settings, as the options ask. */
void split_load(split_t *split);
void split_free(split_t *split);
