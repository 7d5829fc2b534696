/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the CPU and GPU shares and frequencies that use the least energy. */
#pragma once

#include "src/shetero/runner/split/split.h"

void split_print_energy(const split_t *split);
