/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/protocol.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/common/base/alloc.h"

#define READ_BYTES 16384

static void _reserve(protocol_buffer_t *buffer, size_t length)
{
	if (buffer->start) {
		buffer->end -= buffer->start;
		memmove(buffer->bytes, buffer->bytes + buffer->start,
			buffer->end);
		buffer->start = 0;
	}
	if (!buffer->bytes || (buffer->end + length > buffer->capacity)) {
		buffer->capacity = 2 * (buffer->end + length);
		buffer->bytes = ht_realloc(buffer->bytes, buffer->capacity, 1);
	}
}

void protocol_append(protocol_buffer_t *buffer, const char *text)
{
	size_t length = strlen(text);

	_reserve(buffer, length + 1);
	memcpy(buffer->bytes + buffer->end, text, length + 1);
	buffer->end += length;
}

bool protocol_receive(protocol_buffer_t *buffer, int fd)
{
	ssize_t length;

	_reserve(buffer, READ_BYTES);
	length = read(fd, buffer->bytes + buffer->end, READ_BYTES);
	if (length < 0)
		return (errno == EAGAIN) || (errno == EINTR);
	buffer->end += length;
	return length > 0;
}

bool protocol_send(protocol_buffer_t *buffer, int fd)
{
	ssize_t length = write(fd, buffer->bytes + buffer->start,
			       buffer->end - buffer->start);

	if (length < 0)
		return (errno == EAGAIN) || (errno == EINTR);
	buffer->start += length;
	return true;
}

char *protocol_line(protocol_buffer_t *buffer)
{
	char *line, *end;

	if (buffer->start == buffer->end)
		return NULL;
	line = buffer->bytes + buffer->start;
	if (!(end = memchr(line, '\n', buffer->end - buffer->start)))
		return NULL;
	*end = '\0';
	buffer->start += end - line + 1;
	return line;
}

void protocol_escape(const char *bytes, size_t length, char *text)
{
	for (size_t i = 0; i < length; i++) {
		unsigned char byte = bytes[i];

		if ((byte < ' ') || (byte == '%')) {
			*text++ = '%';
			*text++ = "0123456789abcdef"[byte / 16];
			*text++ = "0123456789abcdef"[byte % 16];
		} else {
			*text++ = (char) byte;
		}
	}
	*text = '\0';
}

size_t protocol_unescape(char *text)
{
	size_t length = 0;

	for (const char *next = text; *next; length++) {
		if ((*next == '%') && isxdigit((unsigned char) next[1]) &&
		    isxdigit((unsigned char) next[2])) {
			const char digits[] = { next[1], next[2], '\0' };

			text[length] = (char) strtol(digits, NULL, 16);
			next += 3;
		} else {
			text[length] = *next++;
		}
	}
	return length;
}
