/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collects what a reader reports through ht_problems_t. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "src/common/base/error.h"
#include "tests/unit/unit.h"

typedef struct {
	int count;
	ht_error_t last;
} complaints_t;

static inline void complaints_add(void *context, const char *message)
{
	complaints_t *complaints = context;

	complaints->count++;
	ht_error_set(&complaints->last, "%s", message);
}

#define COLLECT(complaints) (&(ht_problems_t){ complaints_add, (complaints) })

static inline void assert_one_complaint(const complaints_t *complaints,
					const char *words)
{
	if ((complaints->count != 1) || !strstr(complaints->last.text, words))
		fail_msg("expected one complaint with \"%s\", got %d: %s",
			 words, complaints->count, complaints->last.text);
}
