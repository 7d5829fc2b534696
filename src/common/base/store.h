/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads and saves versioned JSON state, and never overwrites a bad file. */
#pragma once

#include "src/common/base/json.h"
#include "src/common/base/writer.h"

typedef struct {
	const char *path;
	const char *format;
	int version;
	/* Builds the state, or gives NULL and the reason. */
	void *(*decode)(const json_object *json, ht_error_t *error);
	/* Set by a load that could neither use the file nor set it aside. */
	bool read_only;
} ht_store_t;

/*
 * Gives the decoded state, or NULL if there is none. A file that is damaged,
 * newer than "version" or open to other users' writes is renamed to a name that
 * is still free, with one message. The writer's thread makes the file calls,
 * and a file that it cannot read in time is left alone.
 */
void *ht_store_load(ht_store_t *store, ht_writer_t *writer,
		    const ht_problems_t *problems);

/* Adds the format and version. */
void ht_store_label(const ht_store_t *store, json_object *json);

/*
 * Does that, queues the file (mode 0600), and frees "json".
 */
void ht_store_save(const ht_store_t *store, ht_writer_t *writer,
		   json_object *json);

/* What a load does with the file's bytes, which a NUL must follow. */
void *ht_store_decode(const ht_store_t *store, const char *text, size_t length,
		      ht_error_t *error);
