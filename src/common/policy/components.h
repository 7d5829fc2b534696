/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plans the components of a heterogeneous job, so that they end together. */
#pragma once

#include "src/common/policy/walk.h"

/* Plans all components of a heterogeneous job. */
void components_place(pass_t *pass, const job_t *group);
