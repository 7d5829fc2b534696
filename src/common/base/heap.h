/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A binary min-heap, ordered by key and then by id. */
#pragma once

#include <stddef.h>

typedef struct {
	double key;
	size_t id;
} ht_heap_item_t;

/* All zero is an empty heap. items[0] is the least. */
typedef struct {
	ht_heap_item_t *items;
	size_t count;
	size_t capacity;
} ht_heap_t;

void ht_heap_push(ht_heap_t *heap, double key, size_t id);

/* These two need a heap that is not empty. */
ht_heap_item_t ht_heap_pop(ht_heap_t *heap);
void ht_heap_replace_top(ht_heap_t *heap, double key, size_t id);

void ht_heap_free(ht_heap_t *heap);
