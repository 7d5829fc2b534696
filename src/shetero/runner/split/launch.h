/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts a program under srun, with each rank's share in its environment. */
#pragma once

#include "src/shetero/runner/split/split.h"

/* Becomes srun, which starts split_become_rank() for each rank. */
_Noreturn void split_launch(const split_t *split);
_Noreturn void split_become_rank(char **words);
