/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The annealing stage of the energy search. */
#pragma once

#include "src/shetero/planner/energy/search.h"

/* Anneals the best plan's nodes, order and speeds together. */
void ht_energy_anneal(ht_energy_search_t *search);
