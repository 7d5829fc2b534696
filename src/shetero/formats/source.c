/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/source.h"

#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define CHUNK 65536
#define GZIP_WINDOW (MAX_WBITS + 16)

static bool _starts_with(const source_t *source, const char *mark)
{
	return !strncmp(source->text, mark, strlen(mark));
}

static int _too_large(size_t limit, ht_error_t *error)
{
	return HT_FAIL(error, "it is larger than the limit of %zu MiB",
		       limit >> 20);
}

/* Makes room for one more chunk and a NUL. */
static void _make_room(source_t *source, size_t *capacity)
{
	if ((source->size + CHUNK) < *capacity)
		return;
	*capacity = (2 * source->size) + CHUNK + 1;
	source->text = ht_realloc(source->text, *capacity, 1);
}

static int _unpack(source_t *source, size_t limit, ht_error_t *error)
{
	z_stream stream = { .next_in = (Bytef *) source->text,
			    .avail_in = source->size };
	source_t plain = { 0 };
	size_t capacity = 0;
	int status = inflateInit2(&stream, GZIP_WINDOW);

	do {
		_make_room(&plain, &capacity);
		stream.next_out = (Bytef *) plain.text + plain.size;
		stream.avail_out = CHUNK;
		if (status == Z_OK)
			status = inflate(&stream, Z_NO_FLUSH);
		plain.size += CHUNK - stream.avail_out;
		/* Several gzip files joined together are one file. */
		if ((status == Z_STREAM_END) && *stream.next_in)
			status = inflateReset(&stream);
	} while ((status == Z_OK) && (plain.size <= limit));
	inflateEnd(&stream);
	plain.text[plain.size] = '\0';
	free(source->text);
	*source = plain;
	if (plain.size > limit)
		return _too_large(limit, error);
	if (status != Z_STREAM_END)
		return HT_FAIL(error, "its gzip data is damaged or cut short");
	return 0;
}

static int _from_utf16(source_t *source, ht_error_t *error)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t left = source->size, room = 2 * left;
	char *text = ht_alloc(room + 1, 1), *in = source->text, *out = text;

	if ((intptr_t) converter != -1) {
		iconv(converter, &in, &left, &out, &room);
		iconv_close(converter);
	}
	free(source->text);
	*source = (source_t){ text, out - text };
	return left ? HT_FAIL(error, "it is not valid UTF-16") : 0;
}

static int _decode(source_t *source, size_t limit, ht_error_t *error)
{
	if (_starts_with(source, "\x1f\x8b") && _unpack(source, limit, error))
		return -1;
	if ((_starts_with(source, "\xff\xfe") ||
	     _starts_with(source, "\xfe\xff")) &&
	    _from_utf16(source, error))
		return -1;
	if (_starts_with(source, "\xef\xbb\xbf")) {
		source->size -= 3;
		memmove(source->text, source->text + 3, source->size + 1);
	}
	if (strlen(source->text) < source->size)
		return HT_FAIL(error, "it is not text: line %u has a NUL byte",
			       source_line(source, strlen(source->text)));
	return 0;
}

static int _load(source_t *source, FILE *file, size_t limit, ht_error_t *error)
{
	size_t capacity = 0, got;
	struct stat status;

	if (!fstat(fileno(file), &status) && ((size_t) status.st_size > limit))
		return _too_large(limit, error);
	do {
		_make_room(source, &capacity);
		got = fread(source->text + source->size, 1, CHUNK, file);
		source->size += got;
	} while ((got == CHUNK) && (source->size <= limit));
	source->text[source->size] = '\0';
	if (ferror(file))
		return HT_FAIL(error, "%s", strerror(errno));
	if (source->size > limit)
		return _too_large(limit, error);
	return _decode(source, limit, error);
}

static int _refuse(source_t *source, const char *path, ht_error_t *error)
{
	free(source->text);
	*source = (source_t){ 0 };
	return HT_FAIL(error, "cannot read %s: %s", path, error->text);
}

int source_read(source_t *source, const char *path, size_t limit,
		ht_error_t *error)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	int status;

	*source = (source_t){ 0 };
	if (!file)
		return HT_FAIL(error, "cannot read %s: %s", path,
			       strerror(errno));
	status = _load(source, file, limit, error);
	if (file != stdin)
		fclose(file);
	return status ? _refuse(source, path, error) : 0;
}

int source_copy(source_t *source, const char *path, const void *data,
		size_t size, size_t limit, ht_error_t *error)
{
	*source = (source_t){ 0 };
	if (size > limit) {
		_too_large(limit, error);
		return _refuse(source, path, error);
	}
	*source = (source_t){ ht_alloc(size + 1, 1), size };
	if (size)
		memcpy(source->text, data, size);
	return _decode(source, limit, error) ? _refuse(source, path, error) : 0;
}

unsigned source_line(const source_t *source, size_t offset)
{
	unsigned line = 1;

	for (size_t i = 0; i < HT_MIN(offset, source->size); i++)
		line += (source->text[i] == '\n');
	return line;
}
