/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole input file in memory, unpacked and in UTF-8. */
#pragma once

#include "src/common/base/error.h"

typedef struct {
	/* ends with a NUL and holds no other; release with free() */
	char *text;
	size_t size;
} source_t;

/*
 * Both undo gzip and UTF-16, drop a byte-order mark, and refuse more than
 * "limit" bytes, packed or not. The path "-" is standard input.
 */
int source_read(source_t *source, const char *path, size_t limit,
		ht_error_t *error);
int source_copy(source_t *source, const char *path, const void *data,
		size_t size, size_t limit, ht_error_t *error);

/* The number of the line that holds this byte. */
unsigned source_line(const source_t *source, size_t offset);

/* Sets the error to "PATH:LINE: message", and gives -1. */
#define FAIL_AT(error, path, line, format, ...) \
	HT_FAIL((error), "%s:%u: " format, (path), (unsigned) (line), \
		##__VA_ARGS__)
