/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Many small allocations that are freed together. */
#pragma once

#include <stddef.h>

/* NULL is an empty pool. */
typedef struct pool_block *pool_t;

/* Zeroed memory. */
void *pool_alloc(pool_t *pool, size_t count, size_t size);
void *pool_copy(pool_t *pool, const void *items, size_t count, size_t size);
/* NULL gives NULL. */
char *pool_text(pool_t *pool, const char *text);
/* Moves text from the heap into the pool. */
char *pool_take(pool_t *pool, char *text);

void pool_free(pool_t *pool);
