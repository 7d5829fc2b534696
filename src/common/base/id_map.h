/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hash table from job ids to pointers. It takes a quarter of the memory of
 * ht_map_t, which matters where there is an entry for every job.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* All zero is an empty map. To visit all, read "values" and skip the NULLs. */
typedef struct {
	uint32_t *ids;
	void **values;
	size_t capacity;
	size_t count;
} ht_id_map_t;

void *ht_id_map_get(const ht_id_map_t *map, uint32_t id);

/* The id must be new, and the value not NULL. */
void ht_id_map_add(ht_id_map_t *map, uint32_t id, void *value);

/* Gives the value that was removed, or NULL. */
void *ht_id_map_remove(ht_id_map_t *map, uint32_t id);

/* Empties the map, and passes each value to "release". */
void ht_id_map_clear(ht_id_map_t *map, void (*release)(void *value));
