/* SPDX-License-Identifier: GPL-2.0-or-later */
/* hetero's thread: when it runs a cycle, and when it sleeps. */
#pragma once

#include "src/plugins/adapter/shared.h"

void worker_start(attach_t *attach);
void worker_stop(void);
