/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes or ranks among which "shetero split" shares work. */
#pragma once

#include "src/shetero/runner/allocation.h"

#define MEMBERS_MAX 10000000

/* All zero is an empty list. Each array has an entry a member. */
typedef struct {
	double *speeds;
	char **nodes; /* the name of its node, or NULL */
	unsigned *components;
	size_t count;
} members_t;

/* Takes "1,1,4", "1*2,4" or "n1=1,n2=4". */
int members_parse(members_t *members, const char *list, ht_error_t *error);
/* The speeds alone in that form, which the caller frees. */
char *members_format(const members_t *members);

/*
 * A member for each node, or for each rank that the job asked for. With "gpus",
 * nodes that have none are left out.
 */
int members_of_allocation(members_t *members, const allocation_t *allocation,
			  bool by_rank, bool gpus, ht_error_t *error);

double members_speed(const members_t *members);
void members_free(members_t *members);
