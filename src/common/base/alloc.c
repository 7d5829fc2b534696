/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *_checked(void *memory)
{
	if (!memory) {
		fputs("hetero: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *ht_alloc(size_t count, size_t size)
{
	return _checked(calloc(count ? count : 1, size ? size : 1));
}

void *ht_realloc(void *memory, size_t count, size_t size)
{
	return _checked(
		reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *ht_strdup(const char *text)
{
	return text ? _checked(strdup(text)) : NULL;
}

char *ht_strndup(const char *text, size_t length)
{
	return _checked(strndup(text, length));
}

char *ht_format(const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return _checked(text);
}

void *ht_grow(void *array, size_t count, size_t size)
{
	/* The array is full exactly when its count is a power of two. */
	if (array && (count & (count - 1)))
		return array;
	return ht_realloc(array, count ? (count * 2) : 1, size);
}

int ht_remove_at(void *array, int count, size_t size, int index)
{
	char *gap = (char *) array + (index * size);

	memmove(gap, gap + size, (count - index - 1) * size);
	return count - 1;
}
