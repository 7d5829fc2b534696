/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading numbers and words from text, and making users' text safe to show. */
#pragma once

#include "src/common/base/alloc.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The whole text must be one finite decimal number. */
bool ht_parse_number(const char *text, double *value);

/* The whole text must be decimal digits that fit. */
bool ht_parse_unsigned(const char *text, uint64_t *value);

/* A number of at least 0 with an optional K, M, G, T or P (powers of 1024). */
bool ht_parse_bytes(const char *text, double *value);

/* Cuts white space off both ends, in place. */
char *ht_trim(char *text);

/* What follows the prefix, or NULL if it is not there. Ignores letter case. */
const char *ht_after_prefix(const char *text, const char *prefix);

/* Whether a list with the given separator holds exactly this item. */
bool ht_list_has(const char *list, char separator, const char *item);

/* Appends to a list on the heap, which is NULL at first. */
HT_PRINTF(3, 4)
void ht_append_item(char **list, const char *separator, const char *format,
		    ...);

/* Replaces control characters and invalid UTF-8 with '?', in place. */
char *ht_make_printable(char *text);

typedef struct {
	char text[32];
} ht_short_text_t;

/* "0.25 s", "90 s", "12.5 min", "3.2 h" or "2.0 days". */
ht_short_text_t ht_duration_text(double seconds);
