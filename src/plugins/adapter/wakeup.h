/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the hooks wake the worker, and how it sleeps. */
#pragma once

#include "src/plugins/adapter/shared.h"

/* Why the worker is woken; these combine. */
enum {
	WAKE_SOON = 1,
	WAKE_NOW = 2,
	WAKE_SITE = 4,
	WAKE_STOP = 8
};

void wakeup_open(void);
void wakeup_close(void);
/* From any thread, with any of Slurm's locks held. */
void wakeup_send(int reason);
/*
 * Ends early for those reasons, or WAKE_STOP. Gives the ones that are pending.
 */
int wakeup_sleep(double seconds, int early_for);
/* Gives the pending reasons, and clears all but WAKE_STOP. */
int wakeup_take(void);
