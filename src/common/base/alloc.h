/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Allocation that cannot return NULL. Like Slurm's xmalloc(), it aborts when
 * the process is out of memory, so callers bound their input instead.
 */
#pragma once

#include <stddef.h>

#define HT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HT_MIN(a, b) (((a) < (b)) ? (a) : (b))
#define HT_MAX(a, b) (((a) > (b)) ? (a) : (b))
#define HT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define HT_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define HT_NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed memory; release it with free(). */
HT_NEVER_NULL void *ht_alloc(size_t count, size_t size);
HT_NEVER_NULL void *ht_realloc(void *memory, size_t count, size_t size);

/* NULL gives NULL. */
char *ht_strdup(const char *text);
HT_NEVER_NULL char *ht_strndup(const char *text, size_t length);
HT_NEVER_NULL HT_PRINTF(1, 2) char *ht_format(const char *format, ...);

/* Makes room for one more element in an array that grew only this way. */
HT_NEVER_NULL void *ht_grow(void *array, size_t count, size_t size);

/* Closes the gap that removing an element leaves. Gives the new count. */
int ht_remove_at(void *array, int count, size_t size, int index);

/* Appends a value; the capacity follows from the count. */
#define HT_PUSH(array, count, ...) \
	do { \
		(array) = ht_grow((array), (count), sizeof(*(array))); \
		(array)[(count)] = (__VA_ARGS__); \
		(count)++; \
	} while (0)
