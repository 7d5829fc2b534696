/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages for slurmctld's log. */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Each distinct message is logged once. Not for use under the locks. */
extern const ht_problems_t log_once;
void log_forget(void);
