/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash table from bytes to pointers, which keeps the order of insertion. */
#pragma once

#include <stddef.h>
#include <string.h>

typedef struct ht_map_entry ht_map_entry_t;

/* All zero is an empty map. */
typedef struct {
	ht_map_entry_t *head;
} ht_map_t;

/* For a string as the key: ht_map_get(&map, HT_TEXT_KEY(name)). */
#define HT_TEXT_KEY(text) (text), strlen(text)
/* For a variable as the key. A struct must have no padding. */
#define HT_KEY(variable) &(variable), sizeof(variable)

void *ht_map_get(const ht_map_t *map, const void *key, size_t length);

/* Copies the key. An existing key gets the new value and keeps its place. */
void ht_map_put(ht_map_t *map, const void *key, size_t length, void *value);

/* Gives the value that was removed, or NULL. */
void *ht_map_remove(ht_map_t *map, const void *key, size_t length);

size_t ht_map_count(const ht_map_t *map);

/* Empties the map, and passes each value to "release" unless that is NULL. */
void ht_map_clear(ht_map_t *map, void (*release)(void *value));

ht_map_entry_t *ht_map_next(const ht_map_entry_t *entry);
void *ht_map_value(const ht_map_entry_t *entry);
/* The key, with a NUL after it. */
const char *ht_map_key(const ht_map_entry_t *entry);

/* Oldest first. The body may remove the current entry. */
#define HT_MAP_EACH(map, entry) \
	for (ht_map_entry_t * (entry) = (map)->head, \
			      *entry##_next = ht_map_next(entry); \
	     (entry); \
	     (entry) = entry##_next, entry##_next = ht_map_next(entry))
