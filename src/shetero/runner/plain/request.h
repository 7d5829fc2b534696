/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an srun asks for, from its command line and its variables. */
#pragma once

#include "src/common/model/request.h"

typedef struct {
	ht_request_t asks;
	uint32_t nodes;
	uint32_t node_cpus; /* the most that its tasks need on one node */
	bool exact; /* it takes only those, not the whole node */
	bool without_gres;
} step_request_t;

/*
 * False unless the step is plain: it leaves its nodes to Slurm, and all its
 * options are known to let it run on any node that has room.
 */
bool step_request_read(step_request_t *request, int argc, char **argv);
