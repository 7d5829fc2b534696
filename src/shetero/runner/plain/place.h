/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the nodes of an srun that is about to ask for its step. */
#pragma once

#include <sys/types.h>

#include "src/common/base/error.h"

/*
 * Sets "nodes" to a list, which the caller frees, or to NULL if the step is
 * left to Slurm. The arguments and this process's variables are srun's.
 */
int place_step(pid_t srun, int argc, char **argv, char **nodes,
	       ht_error_t *error);
