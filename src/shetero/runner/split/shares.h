/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints each member's share of divisible work, or a host file. */
#pragma once

#include "src/shetero/runner/split/split.h"

/* The number of items that --total gives, or 0. */
uint64_t split_items(const split_t *split);

void split_print_shares(const split_t *split);
void split_print_hostfile(const split_t *split);
/* Starts an entry of "nodes" or "ranks" in the JSON output. */
json_object *split_member_json(const split_t *split, size_t index,
			       json_object *array);
/* Fills the first columns of a row, which these name. */
const char *split_member_columns(const split_t *split);
void split_member_cells(const split_t *split, size_t index, table_t *table);
