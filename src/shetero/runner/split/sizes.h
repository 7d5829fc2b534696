/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assigns a list of task sizes to the members, and prints the result. */
#pragma once

#include <stdio.h>

#include "src/shetero/runner/split/split.h"

void split_print_assignment(const split_t *split);

/* Reads one size a line, into an array that the caller frees. */
int split_read_sizes(FILE *file, const char *name, double **sizes,
		     size_t *count, ht_error_t *error);
