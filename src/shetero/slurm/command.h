/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs Slurm's own commands. shetero does not link libslurm, so one binary
 * works with every release, and still works right after an upgrade.
 */
#pragma once

#include "src/common/base/error.h"

/*
 * Runs argv[0] from PATH, without a shell, and gives its standard output, which
 * the caller frees. "input" may be NULL. If the command fails, the result is
 * NULL and the error holds what it said. Variables such as SQUEUE_FORMAT, which
 * would change what the query commands print, are left out.
 */
char *command_output(const char *const *argv, const char *input,
		     ht_error_t *error);

#define COMMAND(...) ((const char *const[]){ __VA_ARGS__, NULL })
