/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A message for a person, passed up to whoever can show it. */
#pragma once

#include "src/common/base/alloc.h"

typedef struct {
	char text[1024];
} ht_error_t;

HT_PRINTF(2, 3) void ht_error_set(ht_error_t *error, const char *format, ...);

/* Sets the message and gives -1, for "return HT_FAIL(error, ...)". */
#define HT_FAIL(error, ...) (ht_error_set((error), __VA_ARGS__), -1)

/* Where code that carries on after an error reports it. */
typedef struct {
	void (*report)(void *context, const char *message);
	void *context;
} ht_problems_t;

/* Control characters in the message are replaced. "problems" may be NULL. */
HT_PRINTF(2, 3)
void ht_problem(const ht_problems_t *problems, const char *format, ...);
