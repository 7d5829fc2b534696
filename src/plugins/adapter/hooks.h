/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happens on Slurm's own threads, under its job write lock. */
#pragma once

#include "src/plugins/adapter/shared.h"

extern const hooks_t adapter_hooks;
/* Frees what the hooks remember of the last passes. */
void hooks_forget(void);
