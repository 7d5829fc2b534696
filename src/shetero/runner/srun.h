/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds srun's command line, and unsets variables that would add options. */
#pragma once

#include "src/shetero/runner/allocation.h"

/* All zero is an empty command. "words" ends with NULL. */
typedef struct {
	char **words;
	size_t count;
} srun_t;

HT_PRINTF(2, 3) void srun_add(srun_t *srun, const char *format, ...);

/* "srun" or, for a further component, ":"; then the component's option. */
void srun_begin(srun_t *srun, const allocation_t *allocation,
		unsigned component);

/*
 * Drops the variables through which a job's request becomes its steps'. They
 * may be those of another job, from inside which this one was submitted.
 */
void srun_forget_request(const allocation_t *allocation);
/* Drops those that say how steps bind, share CPUs and print. */
void srun_forget_preferences(void);

/* Ends the program in every task of a step but the first. */
void srun_refuse_copies(void);
