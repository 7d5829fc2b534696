/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/map.h"

#include <stdlib.h>

#include "src/common/base/alloc.h"

#define uthash_malloc(size) ht_alloc(1, (size))
#include <uthash.h>

struct ht_map_entry {
	UT_hash_handle hh;
	void *value;
	char key[];
};

static ht_map_entry_t *_find(const ht_map_t *map, const void *key,
			     size_t length)
{
	ht_map_entry_t *entry;

	HASH_FIND(hh, map->head, key, length, entry);
	return entry;
}

void *ht_map_get(const ht_map_t *map, const void *key, size_t length)
{
	const ht_map_entry_t *entry = _find(map, key, length);

	return entry ? entry->value : NULL;
}

void ht_map_put(ht_map_t *map, const void *key, size_t length, void *value)
{
	ht_map_entry_t *entry = _find(map, key, length);

	if (!entry) {
		entry = ht_alloc(1, sizeof(*entry) + length + 1);
		memcpy(entry->key, key, length);
		HASH_ADD_KEYPTR(hh, map->head, entry->key, length, entry);
	}
	entry->value = value;
}

void *ht_map_remove(ht_map_t *map, const void *key, size_t length)
{
	ht_map_entry_t *entry = _find(map, key, length);
	void *value;

	if (!entry)
		return NULL;
	value = entry->value;
	HASH_DELETE(hh, map->head, entry);
	free(entry);
	return value;
}

size_t ht_map_count(const ht_map_t *map)
{
	return HASH_COUNT(map->head);
}

void ht_map_clear(ht_map_t *map, void (*release)(void *value))
{
	ht_map_entry_t *entry = map->head;

	HASH_CLEAR(hh, map->head);
	while (entry) {
		ht_map_entry_t *next = entry->hh.next;

		if (release)
			release(entry->value);
		free(entry);
		entry = next;
	}
}

ht_map_entry_t *ht_map_next(const ht_map_entry_t *entry)
{
	return entry ? entry->hh.next : NULL;
}

void *ht_map_value(const ht_map_entry_t *entry)
{
	return entry->value;
}

const char *ht_map_key(const ht_map_entry_t *entry)
{
	return entry->key;
}
