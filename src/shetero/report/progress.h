/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A progress bar on stderr, shown only on a terminal. */
#pragma once

/* Cheap enough to call often: it redraws ten times a second at most. */
void progress_show(const char *label, double done, double total);

/* Erases the bar. Call it before other output, and at the end. */
void progress_clear(void);
