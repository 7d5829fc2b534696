/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's host lists, such as "login,r[1-2]n[01-15,50]". */
#pragma once

#include "src/common/base/error.h"

#define HOSTLIST_MAX_NAMES 1000000

/* All zero is an empty list. */
typedef struct {
	char **names;
	size_t count;
} hostlist_t;

/* Appends the names in Slurm's order. After a failure, some may be there. */
int hostlist_expand(hostlist_t *list, const char *text, ht_error_t *error);

void hostlist_free(hostlist_t *list);
