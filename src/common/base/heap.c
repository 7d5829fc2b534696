/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/heap.h"

#include <stdbool.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"

static bool _before(ht_heap_item_t a, ht_heap_item_t b)
{
	return (a.key < b.key) || ((a.key == b.key) && (a.id < b.id));
}

void ht_heap_push(ht_heap_t *heap, double key, size_t id)
{
	ht_heap_item_t item = { key, id };
	size_t at = heap->count++;

	if (at == heap->capacity) {
		heap->capacity = at ? (at * 2) : 8;
		heap->items =
			ht_realloc(heap->items, heap->capacity, sizeof(item));
	}
	for (; at && _before(item, heap->items[(at - 1) / 2]);
	     at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

void ht_heap_replace_top(ht_heap_t *heap, double key, size_t id)
{
	ht_heap_item_t item = { key, id };
	size_t at = 0, child;

	while ((child = (2 * at) + 1) < heap->count) {
		if ((child + 1 < heap->count) &&
		    _before(heap->items[child + 1], heap->items[child]))
			child++;
		if (!_before(heap->items[child], item))
			break;
		heap->items[at] = heap->items[child];
		at = child;
	}
	heap->items[at] = item;
}

ht_heap_item_t ht_heap_pop(ht_heap_t *heap)
{
	ht_heap_item_t top = heap->items[0], last = heap->items[--heap->count];

	ht_heap_replace_top(heap, last.key, last.id);
	return top;
}

void ht_heap_free(ht_heap_t *heap)
{
	free(heap->items);
	*heap = (ht_heap_t){ 0 };
}
