/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Open addressing with linear probing; the capacity is a power of two. */
#include "src/common/base/id_map.h"

#include <stdlib.h>

#include "src/common/base/alloc.h"

static size_t _home(const ht_id_map_t *map, uint32_t id)
{
	return ((id * 0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

/* The id's slot, or the empty one where it would go. */
static size_t _slot(const ht_id_map_t *map, uint32_t id)
{
	size_t slot = _home(map, id);

	while (map->values[slot] && (map->ids[slot] != id))
		slot = (slot + 1) & (map->capacity - 1);
	return slot;
}

static void _place(ht_id_map_t *map, uint32_t id, void *value)
{
	size_t slot = _slot(map, id);

	map->ids[slot] = id;
	map->values[slot] = value;
}

void *ht_id_map_get(const ht_id_map_t *map, uint32_t id)
{
	return map->count ? map->values[_slot(map, id)] : NULL;
}

void ht_id_map_add(ht_id_map_t *map, uint32_t id, void *value)
{
	if (5 * ++map->count > 4 * map->capacity) {
		ht_id_map_t old = *map;

		map->capacity = old.capacity ? (2 * old.capacity) : 16;
		map->ids = ht_alloc(map->capacity, sizeof(*map->ids));
		map->values = ht_alloc(map->capacity, sizeof(*map->values));
		for (size_t i = 0; i < old.capacity; i++)
			if (old.values[i])
				_place(map, old.ids[i], old.values[i]);
		free(old.ids);
		free(old.values);
	}
	_place(map, id, value);
}

void *ht_id_map_remove(ht_id_map_t *map, uint32_t id)
{
	void *value = ht_id_map_get(map, id);
	size_t mask = map->capacity - 1, hole;

	if (!value)
		return NULL;
	/* Move back each entry that the hole would cut off from its home. */
	hole = _slot(map, id);
	for (size_t next = (hole + 1) & mask; map->values[next];
	     next = (next + 1) & mask) {
		if (((next - _home(map, map->ids[next])) & mask) >=
		    ((next - hole) & mask)) {
			map->ids[hole] = map->ids[next];
			map->values[hole] = map->values[next];
			hole = next;
		}
	}
	map->values[hole] = NULL;
	map->count--;
	return value;
}

void ht_id_map_clear(ht_id_map_t *map, void (*release)(void *value))
{
	for (size_t i = 0; i < map->capacity; i++)
		if (map->values[i])
			release(map->values[i]);
	free(map->ids);
	free(map->values);
	*map = (ht_id_map_t){ 0 };
}
