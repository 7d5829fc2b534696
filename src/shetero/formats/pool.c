/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/pool.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"

#define BLOCK_SIZE 65536

struct pool_block {
	struct pool_block *next;
	size_t used;
	size_t size;
	_Alignas(double) char bytes[];
};

static void *_reserve(pool_t *pool, size_t size, size_t alignment)
{
	struct pool_block *block = *pool;
	size_t at = block ? ((block->used + alignment - 1) & -alignment) : 0;

	if (!block || ((at + size) > block->size)) {
		size_t room = (size > (BLOCK_SIZE / 8)) ? size : BLOCK_SIZE;

		/* A large item goes behind the block that is being filled. */
		if (block && (room == size))
			pool = &block->next;
		block = ht_alloc(1, sizeof(*block) + room);
		block->size = room;
		block->next = *pool;
		*pool = block;
		at = 0;
	}
	block->used = at + size;
	return block->bytes + at;
}

void *pool_alloc(pool_t *pool, size_t count, size_t size)
{
	return _reserve(pool, count * size, _Alignof(double));
}

void *pool_copy(pool_t *pool, const void *items, size_t count, size_t size)
{
	if (!count)
		return NULL;
	return memcpy(pool_alloc(pool, count, size), items, count * size);
}

char *pool_text(pool_t *pool, const char *text)
{
	size_t size = text ? (strlen(text) + 1) : 0;

	return text ? memcpy(_reserve(pool, size, 1), text, size) : NULL;
}

char *pool_take(pool_t *pool, char *text)
{
	char *copy = pool_text(pool, text);

	free(text);
	return copy;
}

void pool_free(pool_t *pool)
{
	while (*pool) {
		struct pool_block *next = (*pool)->next;

		free(*pool);
		*pool = next;
	}
}
