/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The forms of "shetero split". Each ends the program on a mistake. */
#pragma once

#include <stdio.h>

#include "src/common/balance/balance.h"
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

/* The number of items that --total gives, or 0. */
uint64_t split_items(const split_t *split);

void split_print_shares(const split_t *split);
void split_print_hostfile(const split_t *split);
void split_print_assignment(const split_t *split);
void split_print_energy(const split_t *split);

/* Becomes srun, which starts split_become_rank() for each rank. */
_Noreturn void split_launch(const split_t *split);
_Noreturn void split_become_rank(char **words);

/* Reads one size a line, into an array that the caller frees. */
int split_read_sizes(FILE *file, const char *name, double **sizes,
		     size_t *count, ht_error_t *error);

/* Starts an entry of "nodes" or "ranks" in the JSON output. */
json_object *split_member_json(const split_t *split, size_t index,
			       json_object *array);
/* Fills the first columns of a row, which these name. */
const char *split_member_columns(const split_t *split);
void split_member_cells(const split_t *split, size_t index, table_t *table);
