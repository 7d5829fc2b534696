/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every parser behind one signature, for the fuzzer and for the unit test. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"

/* What a parser promises of its result, whatever the input. */
#define REQUIRE(condition) \
	do { \
		if (!(condition)) { \
			fprintf(stderr, "%s:%d: broken promise: %s\n", \
				__FILE__, __LINE__, #condition); \
			abort(); \
		} \
	} while (0)

#define IS_TERMINATED(array) (memchr((array), '\0', sizeof(array)) != NULL)

/* A private copy of the bytes, followed by a NUL, and also open for reading. */
typedef struct {
	char *text;
	size_t size;
	FILE *file;
} input_t;

typedef struct {
	const char *name; /* also that of its folder in tests/fuzz/inputs */
	void (*parse)(input_t input);
} target_t;

/* Each ends with a NULL name. */
extern const target_t controller_targets[], command_targets[];

/* Counts through both tables; NULL past the last. */
static inline const target_t *target_at(size_t index)
{
	const target_t *tables[] = { controller_targets, command_targets };

	for (size_t i = 0; i < HT_COUNT(tables); i++)
		for (const target_t *target = tables[i]; target->name; target++)
			if (!index--)
				return target;
	return NULL;
}

static inline void target_run(const target_t *target, const void *data,
			      size_t size)
{
	char *text = memcpy(ht_alloc(size + 1, 1), data, size);
	FILE *file = fmemopen(text, size, "r");

	REQUIRE(file);
	target->parse((input_t){ text, size, file });
	fclose(file);
	free(text);
}
